"""Servers on loopback, in threads. None of them looks up a name."""

import contextlib
import socketserver
import threading
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import dns.message
import dns.rcode
import dns.rrset

# To a browser this is another site than Teamlore's 127.0.0.1, as a real provider is.
OTHER_SITE = "127.0.0.2"


class _WebServer(socketserver.ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def server_bind(self):
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = self.server_address
        self.setup_environ()

    def handle_error(self, request, client_address):
        """Clients that hang up early are part of what is tested."""


class _Quiet(WSGIRequestHandler):
    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def _running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def web_server(application, host="127.0.0.1", tls=None):
    """Yields its URL."""
    server = _WebServer((host, 0), _Quiet)
    server.set_app(application)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    with _running(server):
        yield f"{'https' if tls else 'http'}://{host}:{server.server_port}"


class _Zone(socketserver.BaseRequestHandler):
    def handle(self):
        packet, sender = self.request
        query = dns.message.from_wire(packet)
        response, name = dns.message.make_response(query), query.question[0].name
        if self.server.is_broken:
            response.set_rcode(dns.rcode.SERVFAIL)
        elif texts := self.server.records.get(name.to_text(omit_final_dot=True)):
            response.answer.append(dns.rrset.from_text(name, 60, "IN", "TXT", *texts))
        else:
            response.set_rcode(dns.rcode.NXDOMAIN)
        sender.sendto(response.to_wire(), self.client_address)


def dns_server():
    """Its `records` map a name to TXT records, as a zone file writes them."""
    server = socketserver.UDPServer(("127.0.0.1", 0), _Zone)
    server.records, server.is_broken = {}, False
    return _running(server)
