"""The official MCP client against the real server, with a person who answers in Chromium."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import AuthorizationCodeResult, OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import OAuthClientMetadata
from playwright.sync_api import expect

from tests.oauth.agent import Agent, query_of
from tests.oauth.listener import Listener
from tests.support.remote import PASSWORD, Remote
from tests.support.server import wait_for

CURSOR = "cursor://anysphere.cursor-mcp/oauth/callback"


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class OfficialClient:
    """It runs in a thread of its own, and hands over each address that it wants a browser to open."""

    def __init__(self, url, callback, pool):
        self.url, self.callback, self.pool = url, callback, pool
        self.storage, self.links = Storage(), Queue()

    def start(self, tool, **arguments):
        return self.pool.submit(asyncio.run, self._call(tool, arguments))

    async def _call(self, tool, arguments):
        metadata = OAuthClientMetadata(
            client_name="Official client", redirect_uris=[f"{self.callback.url}/code"]
        )
        auth = OAuthClientProvider(self.url, metadata, self.storage, self._open, self._collect)
        async with (
            httpx2.AsyncClient(auth=auth, timeout=120) as http,
            Client(streamable_http_client(self.url, http_client=http)) as client,
        ):
            return (await client.call_tool(tool, arguments)).content[0].text

    async def _open(self, link):
        self.callback.paths.clear()
        self.links.put(link)

    async def _collect(self):
        paths = await asyncio.to_thread(wait_for, lambda: self.callback.paths)
        return AuthorizationCodeResult(**query_of(paths[0]))


@pytest.fixture
def official(server):
    with Listener() as callback, Listener("Signed in") as farewell, ThreadPoolExecutor(1) as pool:
        # Some clients send the browser on to a page of their own, which form-action would block.
        callback.redirects = {"/code": farewell.url}
        yield OfficialClient(f"{server.url}/mcp", callback, pool)


def allow(page, access):
    page.get_by_label("Access").select_option(label=access)
    page.get_by_role("button", name="Allow").click()
    expect(page.locator("body")).to_have_text("Signed in")


def test_the_official_client_signs_in_calls_tools_steps_up_refreshes_and_is_revoked(server, page, official):
    person = Remote.provision(server, "oauth", "owner@oauth.example")
    known = person.learn("The staging database needs the VPN")
    person.sign_in(page).context.clear_cookies()

    search = official.start("lore_search", query="staging database VPN")
    page.goto(official.links.get(timeout=60))
    page.locator("[name=login]").fill(person.email)
    page.locator("[name=password]").fill(PASSWORD)
    page.locator("[name=password]").press("Enter")
    expect(page.get_by_role("heading")).to_have_text("Connect Official client?")
    allow(page, "Read only")
    assert f"[{known}]" in search.result()

    learn = official.start("lore_learn", title="Rotate the VPN certificate", body="It lasts a year.")
    page.goto(official.links.get(timeout=60))
    allow(page, "Read and write")
    assert "Stored" in learn.result()

    earlier = official.storage.tokens
    earlier.access_token = "run out"
    assert "Rotate" in official.start("lore_search", query="VPN certificate").result()
    assert official.storage.tokens.refresh_token != earlier.refresh_token

    page.goto(f"{server.url}/w/oauth/connect/")
    page.get_by_role("listitem").filter(has_text="Signed in").first.get_by_role("button").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("is revoked")).to_be_visible()
    token = {"Authorization": f"Bearer {official.storage.tokens.access_token}"}
    assert httpx2.post(official.url, headers=token).status_code == 401


def test_the_browser_is_sent_on_to_an_apps_own_scheme(server, page):
    person = Remote.provision(server, "oauth-app", "owner@oauth-app.example")
    client = httpx2.post(f"{server.url}/oauth/register", json={"redirect_uris": [CURSOR]}).json()
    link = Agent(person, client["client_id"]).link(redirect_uri=CURSOR, resource=None)
    person.sign_in(page).goto(server.url + link)

    with page.expect_request(lambda request: request.url.startswith(f"{CURSOR}?code=")):
        page.get_by_role("button", name="Allow").click(no_wait_after=True)
