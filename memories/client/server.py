"""Calls to Teamlore."""

from __future__ import annotations

import json
import os
import sys
import time
from base64 import b64encode
from collections.abc import Iterator
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlencode, urlsplit

from . import identity, logins
from .checkout import Checkout
from .errors import Conflict, Failure, LoggedOut, ServerError, Unreachable
from .hooks import processes
from .quick import as_object as as_object

# It takes a quarter of the time of a start hook, which has no use for it. So those who need it import it.
if TYPE_CHECKING:
    from http.client import HTTPResponse

LOOPBACK = ("localhost", "127.0.0.1", "::1")

TIMEOUT = 180
# For a person or an agent who is waiting.
BRIEFLY = 20
LONGEST_PAUSE = 5
# Beyond this a server hangs up unread, which would look like a broken network.
LARGEST_BODY = 20 * 2**20
JSON = {"Content-Type": "application/json"}
REFUSALS: dict[int, type[Failure]] = {
    HTTPStatus.UNAUTHORIZED: LoggedOut,
    HTTPStatus.REQUEST_TIMEOUT: Unreachable,
    HTTPStatus.CONFLICT: Conflict,
    HTTPStatus.TOO_MANY_REQUESTS: Unreachable,
    HTTPStatus.INTERNAL_SERVER_ERROR: ServerError,
}
UNTRUSTED = (
    "The certificate of {url} is not trusted: {flaw}. "
    "If a private authority signed it, set SSL_CERT_FILE to that authority's certificate."
)
# Without Teamlore's explanation, these come from a proxy: the server is being deployed, or the VPN is off.
OF_A_PROXY = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.PROXY_AUTHENTICATION_REQUIRED)


def send(url: str, body: bytes | None, headers: dict[str, str], timeout: float) -> HTTPResponse:
    """One HTTP request. No redirect is followed, since the key would go wherever it points."""
    from http.client import HTTPConnection, HTTPSConnection

    address = urlsplit(url)
    target = f"{address.path}?{address.query}".rstrip("?")
    proxy_scheme, _, proxy = proxy_for(address).rpartition("://")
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


def proxy_for(address: SplitResult) -> str:
    may_have_one = sys.platform != "linux" or any(name.lower().endswith("_proxy") for name in os.environ)
    if not may_have_one or address.hostname in LOOPBACK:
        return ""
    # It knows the platform's proxies, but is slow to import for a hook.
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(address.scheme, "")
    return "" if proxy and proxy_bypass(address.netloc) else proxy


def _pause_asked_for(response: HTTPResponse) -> int:
    """A workspace's bulk requests take turns. A longer wait is for a key that is over its limit."""
    asked = response.headers.get("Retry-After", "")
    is_short = asked.isdecimal() and int(asked) <= LONGEST_PAUSE
    return int(asked) if response.status == HTTPStatus.TOO_MANY_REQUESTS and is_short else 0


class Server:
    def __init__(self, url: str, key: str = "", workspace: str = "", timeout: float = TIMEOUT) -> None:
        self.url, self.key, self.workspace, self.timeout = url, key, workspace, timeout
        self.session = processes.of_this_shell()
        # Where the calls come from, as `identity` describes it.
        self.checkout: dict[str, Any] = {}

    @classmethod
    def configured(cls, checkout: Checkout | None = None, timeout: float = TIMEOUT) -> Server:
        """From LORE_URL and LORE_KEY, else from what `lore login` saved."""
        return cls(*logins.current(checkout or Checkout()), timeout=timeout)

    def calling_from(self, checkout: Checkout) -> Server:
        self.checkout = {**identity.describe(checkout), "branch": checkout.position().get("branch", "")}
        return self

    def get(self, route: str, **query: str) -> dict[str, Any]:
        return self.call(f"api/v1/{route}?{urlencode(query, errors='replace')}", None, {})

    def post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        return self.call(f"api/v1/{route}", json.dumps(body).encode(), JSON)

    def post_packed(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        import gzip

        packed = gzip.compress(json.dumps(body, separators=(",", ":")).encode(), compresslevel=5)
        if len(packed) > LARGEST_BODY:
            raise Failure(f"The request is over the limit of {LARGEST_BODY // 2**20} MB, even compressed.")
        return self.call(f"api/v1/{route}", packed, {**JSON, "Content-Encoding": "gzip"})

    def submit(self, path: str, **form: str) -> dict[str, Any]:
        kind = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.call(path, urlencode(form, errors="replace").encode(), kind)

    def download(self, route: str, **query: str) -> Iterator[bytes]:
        """The answer in pieces, as they come. It raises if the answer breaks off."""
        return self._accepted(f"api/v1/{route}?{urlencode(query, errors='replace')}", None, {})

    def call(self, path: str, body: bytes | None, headers: dict[str, str]) -> dict[str, Any]:
        answer = as_object(b"".join(self._accepted(path, body, headers)))
        if not answer:
            # A captive portal or a maintenance page, as likely as a wrong address.
            raise Unreachable(f"{self.url} answers, but not as Teamlore does. Check LORE_URL.")
        return answer

    def open(self, path: str, body: bytes | None, headers: dict[str, str]) -> HTTPResponse:
        """The answer, whatever its status."""
        from http.client import HTTPException

        usual = {"User-Agent": "lore"}
        if self.key:
            usual["Authorization"] = f"Bearer {self.key}"
        if self.session and self.session.isascii() and self.session.isprintable():
            usual["Lore-Session"] = self.session
        if self.checkout.get("addresses") or self.checkout.get("roots"):
            usual["Lore-Checkout"] = json.dumps(self.checkout, separators=(",", ":"))
        try:
            return send(f"{self.url}/{path}", body, {**usual, **headers}, self.timeout)
        except (OSError, HTTPException, ValueError) as error:
            # Only a refused certificate has this.
            if flaw := getattr(error, "verify_message", ""):
                raise Unreachable(UNTRUSTED.format(url=self.url, flaw=flaw.rstrip("."))) from None
            raise Unreachable(
                f"{self.url} cannot be reached: {getattr(error, 'reason', None) or error}."
            ) from None

    def read(self, response: HTTPResponse) -> Iterator[bytes]:
        from http.client import HTTPException

        try:
            with response:
                while piece := response.read(2**16):
                    yield piece
                if response.length:
                    raise HTTPException("it is shorter than announced")
        except (OSError, HTTPException, ValueError) as error:
            raise Unreachable(f"The answer of {self.url} broke off: {error}.") from None

    def refusal(self, response: HTTPResponse, body: bytes) -> Failure:
        if response.headers.get("Location"):
            target = response.headers["Location"].split("/api/v1/")[0].split("/client/")[0]
            return Failure(f"{self.url} redirects to {target}. If that is your Teamlore, use that address.")
        explanation = as_object(body).get("detail")
        detail = explanation or f"{self.url} answered {response.status} {response.reason}."
        if response.status in OF_A_PROXY and not explanation:
            return Unreachable(detail)
        if response.status == HTTPStatus.UNAUTHORIZED and self.workspace:
            detail = f"{str(detail).partition(' Make one')[0]} Run `lore login`."
        return REFUSALS.get(response.status, Unreachable if response.status >= 500 else Failure)(detail)

    def _accepted(self, path: str, body: bytes | None, headers: dict[str, str]) -> Iterator[bytes]:
        deadline = time.monotonic() + self.timeout - BRIEFLY
        response = self.open(path, body, headers)
        while (pause := _pause_asked_for(response)) and time.monotonic() + pause < deadline:
            response.close()
            time.sleep(pause)
            response = self.open(path, body, headers)
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise self.refusal(response, b"".join(self.read(response)))
        yield from self.read(response)
