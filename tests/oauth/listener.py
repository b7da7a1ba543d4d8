"""A small web server on loopback: a client's callback, or the host of its document."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlsplit


class Listener(ThreadingHTTPServer):
    def __init__(self, body=""):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.body, self.paths, self.redirects, self.status = body, [], {}, 200
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        location = self.server.redirects.get(urlsplit(self.path).path)
        self.send_response(302 if location else self.server.status)
        self.send_header(*(("Location", location) if location else ("Content-Type", "text/plain")))
        self.end_headers()
        self.wfile.write(self.server.body.encode())

    def log_message(self, *arguments):
        pass
