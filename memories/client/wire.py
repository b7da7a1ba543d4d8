"""One HTTP request. No redirect is followed, since the key would go wherever it points."""

from __future__ import annotations

import os
import sys
from base64 import b64encode
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from urllib.parse import SplitResult, unquote, urlsplit

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def send(url: str, body: bytes | None, headers: dict[str, str], timeout: float) -> HTTPResponse:
    address = urlsplit(url)
    target = f"{address.path}?{address.query}".rstrip("?")
    proxy_scheme, _, proxy = _proxy_for(address).rpartition("://")
    login, _, proxy_host = proxy.rpartition("@")
    kind = HTTPSConnection if "https" in (address.scheme, proxy_scheme) else HTTPConnection
    connection = kind(proxy_host.partition("/")[0] or address.netloc, timeout=timeout)
    to_proxy = (
        {"Proxy-Authorization": f"Basic {b64encode(unquote(login).encode()).decode()}"} if login else {}
    )
    if proxy and address.scheme == "https":
        connection.set_tunnel(address.netloc, headers=to_proxy)
    elif proxy:
        target, headers = url, {**headers, **to_proxy}
    try:
        connection.request(
            "GET" if body is None else "POST", target, body, {**headers, "Connection": "close"}
        )
        return connection.getresponse()
    except BaseException:
        connection.close()
        raise


def _proxy_for(address: SplitResult) -> str:
    may_have_one = sys.platform != "linux" or any(name.lower().endswith("_proxy") for name in os.environ)
    if not may_have_one or address.hostname in LOOPBACK:
        return ""
    # It knows the platform's proxies, but is slow to import for a hook.
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(address.scheme, "")
    return "" if proxy and proxy_bypass(address.netloc) else proxy
