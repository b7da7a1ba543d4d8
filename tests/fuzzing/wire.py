"""Requests that an HTTP library would not send, or would not stop sending once they are refused."""

import http.client
import select
import socket
from contextlib import suppress
from dataclasses import dataclass

MEGABYTE = 2**20
PIECE = 2**16
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    # How much of the body had left when the answer came.
    megabytes_sent: float


def post(port, path, body, *, key="", chunked=False, headers=None):
    pieces = (body[start : start + PIECE] for start in range(0, len(body), PIECE))
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": len(body)}
    return send(port, path, _chunks(pieces) if chunked else pieces, key, framing | (headers or {}))


def send(port, path, pieces, key, headers):
    headers = {"Host": "127.0.0.1", "Authorization": f"Bearer {key}"} | headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    sent = 0
    with socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS) as link:
        link.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode())
        with suppress(ConnectionError):
            for piece in pieces:
                if select.select([link], [link], [], PATIENCE_SECONDS)[0]:
                    break
                link.sendall(piece)
                sent += len(piece)
        response = http.client.HTTPResponse(link)
        response.begin()
        return Answer(response.status, response.read().decode(), sent / MEGABYTE)


def _chunks(pieces):
    for piece in pieces:
        yield b"%x\r\n%b\r\n" % (len(piece), piece)
    yield b"0\r\n\r\n"
