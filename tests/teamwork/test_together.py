"""Against the real server: six agents at once through the official MCP client, and the board in a browser."""

import asyncio
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.support.remote import Remote, run_async

REPO = "acme/shop"
ARCHITECTURE = {
    "shop/api": "Handlers are thin, and call one service function each.",
    "shop/data": "Money is an integer number of minor units.",
    "shop/events": "Order events go through an outbox table.",
}
WORKERS = 5


@pytest.fixture(scope="module")
def lead(server):
    return Remote.provision(server, "together", "lead@example.com")


class Session:
    """One agent: its hooks announce each tool call, as a real client's do."""

    def __init__(self, name, http, client):
        self.name, self.http, self.client = name, http, client

    async def hook(self, event, **fields):
        usual = {"client": "claude", "session": self.name, "repo": REPO, "branch": self.name}
        response = await self.http.post("/api/v1/hooks", json=usual | {"event": event} | fields)
        return response.raise_for_status().json()

    async def tool(self, name, **arguments):
        await self.hook("tool", tool=name, arguments=arguments)
        return (await self.client.call_tool(name, arguments)).content[0].text


@asynccontextmanager
async def session(person, name):
    url = person.server.url
    async with (
        httpx2.AsyncClient(base_url=url, headers=person.headers, timeout=120) as http,
        Client(streamable_http_client(f"{url}/mcp?tools=full", http_client=http)) as client,
    ):
        yield Session(name, http, client)


async def lead_the_work(person, together):
    async with session(person, "lead") as agent:
        await agent.hook("start", fresh=True)
        for topic, body in ARCHITECTURE.items():
            await agent.tool("lore_learn", title=topic, body=body, topic=topic, kind="decision", repo=REPO)
        for number in range(WORKERS):
            await agent.tool("lore_ticket", action="create", title=f"Part {number}")
        for _ in range(3):
            await together.wait()
        watched = await agent.tool("lore_presence", repo=REPO)
        await together.wait()
        return watched


async def work(person, name, together):
    async with session(person, name) as agent:
        await together.wait()
        seen = {"brief": (await agent.hook("start", fresh=True))["context"]}
        seen["recalled"] = await agent.tool("lore_recall", ids=list(ARCHITECTURE))
        await together.wait()
        seen["first"] = await agent.tool("lore_ticket", action="claim", id="T-1")
        claimed = (
            seen["first"] if "is yours" in seen["first"] else await agent.tool("lore_ticket", action="claim")
        )
        seen["ticket"] = claimed.split()[0]
        seen["own file"] = (await agent.hook("edit", paths=[f"{name}.py"]))["context"]
        seen["warnings"] = (await agent.hook("edit", paths=["shared.py"]))["context"]
        await together.wait()
        seen["warnings"] += (await agent.hook("edit", paths=["shared.py"]))["context"]
        await together.wait()
        seen["closed"] = await agent.tool("lore_ticket", action="update", id=seen["ticket"], state="done")
        return seen


def test_a_lead_and_five_workers_share_knowledge_and_never_collide(server, lead):
    people = [lead, Remote.provision(server, "together", "worker@example.com")]
    names = [f"worker-{number}" for number in range(WORKERS)]

    async def play():
        together = asyncio.Barrier(WORKERS + 1)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(lead_the_work(lead, together))]
            tasks += [group.create_task(work(people[n % 2], name, together)) for n, name in enumerate(names)]
        return [task.result() for task in tasks]

    watched, *workers = run_async(play())

    assert sum("is yours" in seen["first"] for seen in workers) == 1
    assert sorted(seen["ticket"] for seen in workers) == [f"T-{number + 1}" for number in range(WORKERS)]
    for name, seen in zip(names, workers, strict=True):
        assert all(body in seen["recalled"] and body in seen["brief"] for body in ARCHITECTURE.values())
        assert seen["own file"] == ""
        assert sorted(re.findall(r"worker-\d", seen["warnings"])) == [one for one in names if one != name]
        assert "lore_learn" in seen["closed"]
        assert f"shared.py {name}.py" in watched
    assert len(lead.api("GET", "tickets?state=done&repo=acme/shop")["results"]) == WORKERS
    usages = [run["usage"] for run in lead.api("GET", "runs")["results"] if run["usage"]]
    assert sum(one["calls_tied"] for one in usages) == sum(one["calls_announced"] for one in usages) > 15


def test_the_board_is_live_and_moves_by_key_drag_and_on_a_phone(server, lead, page):
    def lane(state):
        return page.locator(f".lane[data-state={state}]")

    lead.sign_in(page).goto(f"{server.url}/w/together/board/?repo=acme/board")
    ticket = lead.api("POST", "tickets", {"title": "Round the tax", "repo": "acme/board"})["id"]
    page.get_by_role("link", name="Round the tax").wait_for()

    page.keyboard.press("j")
    page.keyboard.press("l")
    expect(lane("in_progress").get_by_role("link")).to_be_focused()
    lane("in_progress").locator(".ticket").drag_to(lane("review"))
    expect(lane("review")).to_contain_text("Round the tax")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_label(f"Move {ticket}").click()
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"What did {ticket} teach?")
