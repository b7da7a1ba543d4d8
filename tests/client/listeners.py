"""Servers on loopback that record what they are sent, and answer as a test tells them to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append(self)
        with suppress(ConnectionError):
            self.server.answer(self)

    do_GET = do_POST = do_HEAD = handle_any

    @property
    def json(self):
        return json.loads(self.body)

    def reply(self, body, status=200, kind="application/json"):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def listening(answer):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.heard, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def trickle(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n")
    for _ in range(100_000):
        request.wfile.write(b" ")
        time.sleep(0.1)


def say_nothing(request):
    request.rfile.read()
