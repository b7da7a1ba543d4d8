"""Calls to Teamlore's REST API."""

from __future__ import annotations

import gzip
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPRedirectHandler, Request, build_opener

from .errors import Away, Failure, Outrun

TIMEOUT = 180
# Beyond this a server hangs up unread, which would look like a broken network.
LARGEST_BODY = 20 * 2**20
ADDRESS = re.compile(r"https?://[^\s/?#@]+(?:/[^\s?#]*)?")
# People paste the address that they gave their agent.
DOOR = re.compile(r"(?:/mcp|/api/v1)?/*$")


class _NoRedirects(HTTPRedirectHandler):
    """urllib would send the key on to wherever a redirect points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Server:
    url: str
    key: str = field(repr=False)

    @classmethod
    def configured(cls) -> Server:
        url, key = (os.environ.get(name, "").strip() for name in ("LORE_URL", "LORE_KEY"))
        if not ADDRESS.fullmatch(url):
            raise Failure("Set LORE_URL to Teamlore's address, such as https://lore.example.com.")
        if not re.fullmatch(r"[!-~]+", key):
            raise Failure("Set LORE_KEY to a read-write key from Teamlore's Connect page.")
        return cls(DOOR.sub("", url, count=1), key)

    def get(self, route: str, **query: str) -> dict[str, Any]:
        return self._call(f"{route}?{urlencode(query, errors='replace')}", None, {})

    def post(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        return self._call(route, json.dumps(body).encode(), {"Content-Type": "application/json"})

    def post_packed(self, route: str, body: dict[str, Any]) -> dict[str, Any]:
        packed = gzip.compress(json.dumps(body, separators=(",", ":")).encode(), compresslevel=5)
        if len(packed) > LARGEST_BODY:
            raise Failure(f"The request is over the limit of {LARGEST_BODY // 2**20} MB, even compressed.")
        return self._call(route, packed, {"Content-Type": "application/json", "Content-Encoding": "gzip"})

    def download(self, route: str, **query: str) -> Iterator[bytes]:
        """The answer in pieces, as they come. It raises if the answer breaks off."""
        return self._pieces(f"{route}?{urlencode(query, errors='replace')}", None, {})

    def _call(self, route: str, body: bytes | None, headers: dict[str, str]) -> dict[str, Any]:
        answer = _as_object(b"".join(self._pieces(route, body, headers)))
        if not answer:
            raise Failure(f"{self.url} answers, but not as Teamlore does. Check LORE_URL.")
        return answer

    def _pieces(self, route: str, body: bytes | None, headers: dict[str, str]) -> Iterator[bytes]:
        headers = {"Authorization": f"Bearer {self.key}", "User-Agent": "lore", **headers}
        try:
            request = Request(f"{self.url}/api/v1/{route}", body, headers)
            with build_opener(_NoRedirects).open(request, timeout=TIMEOUT) as response:
                while piece := response.read(2**16):
                    yield piece
                if response.length:
                    raise Away(f"The answer of {self.url} broke off.")
        except HTTPError as error:
            raise self._refusal(error) from None
        except (OSError, HTTPException, ValueError) as error:
            raise Away(f"{self.url} cannot be reached: {getattr(error, 'reason', error)}.") from None

    def _refusal(self, error: HTTPError) -> Failure:
        if error.headers.get("Location"):
            target = error.headers["Location"].split("/api/v1/")[0]
            return Failure(f"{self.url} redirects to {target}. If that is your Teamlore, set LORE_URL to it.")
        detail = _as_object(error.read()).get("detail") or f"{self.url} answered {error.code} {error.reason}."
        return Outrun(detail) if error.code == HTTPStatus.CONFLICT else Failure(detail)


def _as_object(body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
