"""One agent's connection to the running server."""

import http.client
import json
import re
import time
import uuid
from typing import Any
from urllib.parse import urlsplit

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
        site = urlsplit(settings.SITE_URL)
        kind = http.client.HTTPSConnection if site.scheme == "https" else http.client.HTTPConnection
        self._connection = kind(site.netloc, timeout=PATIENCE)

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
        data = None if body is None else json.dumps(body).encode()
        while True:
            response, answer = self._exchange(path, data)
            if response.status != 429:
                break
            self.was_throttled = True
            time.sleep(int(response.headers["Retry-After"]))
        if response.status >= 300:
            raise Refusal(f"{path} answered {response.status}: {answer[:300].decode(errors='replace')}")
        return json.loads(answer)

    def _exchange(self, path: str, data: bytes | None) -> tuple[http.client.HTTPResponse, bytes]:
        headers = {
            "Authorization": f"Bearer {self.key}",
            "Content-Type": "application/json",
            "User-Agent": "bench",
        }
        # The server closes a connection that has been idle, which shows only on the next use.
        for is_last_try in (self._connection.sock is None, True):
            try:
                started = time.perf_counter()
                self._connection.request("GET" if data is None else "POST", path, data, headers)
                response = self._connection.getresponse()
                answer = response.read()
                self.took = time.perf_counter() - started
                break
            except (OSError, http.client.HTTPException) as error:
                self._connection.close()
                if is_last_try:
                    advice = "The benchmark runs beside `teamlore serve`."
                    raise Refusal(f"{settings.SITE_URL} does not answer ({error}). {advice}") from None
        return response, answer
