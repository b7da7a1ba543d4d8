"""One agent's connection to the running server."""

import re
import time
import uuid
from typing import Any

import urllib3
from django.conf import settings

from workspaces.errors import Refusal

HIT = re.compile(r"^\[(\w+)\] ", re.MULTILINE)
PATIENCE = 300


class Caller:
    def __init__(self, key: str) -> None:
        self.key = key
        # Seconds that the last request took, leaving out any wait for the rate limit.
        self.took = 0.0
        self.was_throttled = False
        headers = {"Authorization": f"Bearer {key}", "User-Agent": "bench"}
        self._pool = urllib3.PoolManager(headers=headers, timeout=PATIENCE, retries=False)

    def api(self, route: str, body: Any = None) -> Any:
        return self._send(f"/api/v1/{route}", body)

    def tool(self, name: str, **arguments: Any) -> str:
        call = {"name": name, "arguments": arguments}
        result = self._send("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})[
            "result"
        ]
        if result["isError"]:
            raise Refusal(f"{name} failed: {result['content'][0]['text']}")
        return result["content"][0]["text"]

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        return self.api("search", {"query": query, "limit": limit})["results"]

    def prompt(self, text: str) -> list[str]:
        """The ids that a hook would be given unasked, at the first prompt of a run."""
        event = {"client": "claude", "session": uuid.uuid4().hex, "event": "prompt", "text": text}
        return HIT.findall(self.api("hooks", event)["context"])

    def _send(self, path: str, body: Any) -> Any:
        while (response := self._exchange(path, body)).status == 429:
            self.was_throttled = True
            time.sleep(int(response.headers["Retry-After"]))
        if response.status >= 300:
            raise Refusal(
                f"{path} answered {response.status}: {response.data[:300].decode(errors='replace')}"
            )
        return response.json()

    def _exchange(self, path: str, body: Any) -> urllib3.BaseHTTPResponse:
        started = time.perf_counter()
        try:
            response = self._pool.request(
                "GET" if body is None else "POST", settings.SITE_URL + path, json=body
            )
        except urllib3.exceptions.HTTPError as error:
            advice = "The benchmark runs beside `teamlore serve`."
            raise Refusal(f"{settings.SITE_URL} does not answer ({error}). {advice}") from None
        self.took = time.perf_counter() - started
        return response
