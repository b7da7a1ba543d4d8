"""One HTTP request. No redirect is followed, since the key would go wherever it points."""

from __future__ import annotations

import os
import sys
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from urllib.parse import urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def send(url: str, body: bytes | None, headers: dict[str, str], timeout: float) -> HTTPResponse:
    address = urlsplit(url)
    has_proxy = sys.platform != "linux" or any(name.lower().endswith("_proxy") for name in os.environ)
    if has_proxy and address.hostname not in LOOPBACK:
        return _with_urllib(url, body, headers, timeout)
    kind = HTTPSConnection if address.scheme == "https" else HTTPConnection
    connection = kind(address.netloc, timeout=timeout)
    target = f"{address.path}?{address.query}".rstrip("?")
    try:
        connection.request(
            "GET" if body is None else "POST", target, body, {**headers, "Connection": "close"}
        )
        return connection.getresponse()
    except BaseException:
        connection.close()
        raise


def _with_urllib(url: str, body: bytes | None, headers: dict[str, str], timeout: float) -> HTTPResponse:
    """It knows the platform's proxies, but importing it takes a good part of a hook's time."""
    from urllib import request

    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    return opener.open(request.Request(url, body, headers), timeout=timeout)
