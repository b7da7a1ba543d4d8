"""People on a running server, who reach it only as users can: by commands, HTTP and a browser."""

import asyncio
import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.server import wait_for

PASSWORD = "a long sample password"


@cache
def _http(authorities):
    """Making a client reads all the root certificates, which takes longer than most requests.

    `authorities` is the file that it reads them from, which a test may change.
    """
    return httpx2.Client(limits=httpx2.Limits(max_keepalive_connections=0))


def run_async(coroutine):
    """In a thread of its own, since Playwright keeps an event loop running in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


class Remote:
    def __init__(self, server, key, email=""):
        self.server, self.key, self.email = server, key, email
        self.headers = {"Authorization": f"Bearer {key}"}
        self._cookies = []

    @classmethod
    def provision(cls, server, workspace, email, *options):
        # The server has run the checks, which take half of a command's time.
        named = "--workspace", workspace, "--email", email
        result = server.run("provision", "--skip-checks", *named, *options)
        assert result.returncode == 0, result.stderr
        return cls(server, json.loads(result.stdout)["key"], email)

    def api(self, method, path, body=None):
        url = f"{self.server.url}/api/v1/{path}"
        response = _http(os.environ.get("SSL_CERT_FILE")).request(
            method, url, json=body, headers=self.headers, timeout=120
        )
        assert response.is_success, response.text
        return response.json() if response.content else None

    def learn(self, title, body=None, **fields):
        return self.api("POST", "memories", {"title": title, "body": body or title, **fields})["id"]

    def wait_until_indexed(self):
        wait_for(lambda: self.api("GET", "status")["indexing"] == 0, seconds=600)

    def tool(self, name, mode="auto", **arguments):
        """One call through the official MCP client."""

        async def call():
            async with httpx2.AsyncClient(headers=self.headers, timeout=120) as http:
                transport = streamable_http_client(f"{self.server.url}/mcp", http_client=http)
                async with Client(transport, mode=mode) as client:
                    return await client.call_tool(name, arguments)

        result = run_async(call())
        assert not result.is_error, result
        return result.content[0].text

    def sign_in(self, page):
        """Chooses a password with the operator's link, which also signs in. Later pages reuse the session."""
        if self._cookies:
            page.context.add_cookies(self._cookies)
            page.goto(self.server.url)
            if "/login/" not in page.url:
                return page
        page.goto(self.server.run("password_link", self.email).stdout.strip())
        page.locator("[name=password1]").fill(PASSWORD)
        page.locator("[name=password2]").fill(PASSWORD)
        page.get_by_role("button", name="Change Password").click()
        page.wait_for_url(lambda url: "/password/" not in url)
        self._cookies = page.context.cookies()
        return page
