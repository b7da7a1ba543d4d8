"""One request of a hook within a run. `http.client` takes longer to import than the server to answer."""

from __future__ import annotations

from ..errors import Failure, LoggedOut, Unreachable
from ..quick import as_json, as_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_ANSWER = 32 * 2**20


def call(address: dict[str, Any], route: str, body: Any, headers: dict[str, str], timeout: float) -> Any:
    """Straight to the server, at an address that `survey` has taken apart. Without a body it is a GET."""
    content = b"" if body is None else as_json(body).encode()
    usual = {"Host": address["site"], "User-Agent": "lore", "Connection": "close"}
    if content:
        usual |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
    lines = [f"{'POST' if content else 'GET'} {address['path']}/api/v1/{route} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in {**usual, **headers}.items()]
    if not all(line.isascii() and line.isprintable() for line in lines):
        raise Failure("The key or the address has characters that no request can hold.")
    try:
        connection = _connect(address, timeout)
        try:
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + content)
            status, answer = _receive(connection)
        finally:
            connection.close()
    except (OSError, ValueError, IndexError) as error:
        raise Unreachable(f"{address['site']} cannot be reached: {error}.") from None
    found = as_object(answer)
    if status == 401:
        raise LoggedOut(found.get("detail") or "The key is not known.")
    if status != 200 or not found:
        raise Unreachable(found.get("detail") or f"{address['site']} answered {status}, and not as Teamlore.")
    return found


def _connect(address: dict[str, Any], timeout: float) -> Any:
    host, port = address["host"], address["port"]
    if address["is_secure"]:
        import socket
        import ssl

        plain = socket.create_connection((host, port), timeout)
        return ssl.create_default_context().wrap_socket(plain, server_hostname=host)
    import _socket

    failure = OSError("it has no address")
    # As bytes, which spares importing the codec for international names.
    for family, kind, protocol, _, where in _socket.getaddrinfo(host.encode(), port, 0, _socket.SOCK_STREAM):
        try:
            connection = _socket.socket(family, kind, protocol)
            connection.settimeout(timeout)
            connection.connect(where)
        except OSError as error:
            failure = error
        else:
            return connection
    raise failure


def _receive(connection: Any) -> tuple[int, bytes]:
    received = b""
    while len(received) < LONGEST_ANSWER:
        piece = connection.recv(2**20)
        received += piece
        head, is_whole, body = received.partition(b"\r\n\r\n")
        first, *lines = head.lower().split(b"\r\n")
        fields = {name: value.strip() for name, _, value in (line.partition(b":") for line in lines)}
        if fields.get(b"transfer-encoding") == b"chunked":
            if not piece or body.endswith(b"\r\n0\r\n\r\n"):
                return int(first.split()[1]), _unchunked(body)
        elif not piece or (is_whole and len(body) >= int(fields.get(b"content-length", LONGEST_ANSWER))):
            return int(first.split()[1]), body
    raise ValueError("its answer is too long")


def _unchunked(body: bytes) -> bytes:
    chunks: list[bytes] = []
    while True:
        line, _, body = body.partition(b"\r\n")
        if (size := int(line.partition(b";")[0], 16)) <= 0:
            return b"".join(chunks)
        chunks.append(body[:size])
        body = body[size + 2 :]
