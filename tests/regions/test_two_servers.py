"""Three real PostgreSQL servers, and a second node that has only the control database and Europe's."""

import base64
import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from playwright.sync_api import expect

from tests.ops.services.observing import sql
from tests.regions.places import dump, files_in, holding, overheard
from tests.regions.relocation.everything import fill_remotely
from tests.support.remote import Remote
from tests.support.server import Server

MARKER = "quokkazephyr"
QUERIES = [f"{MARKER} gateway", "sockets close when nothing is sent", "who insures the ferry", "kiln budget"]
SHARED = {"TEAMLORE_REGIONS": "eu,us", "TEAMLORE_RATE_LIMIT": "0", "TEAMLORE_LOG_LEVEL": "debug"}


@pytest.fixture
def main(tmp_path, encoder):
    with Server(tmp_path / "main", env=SHARED) as running:
        yield running


@pytest.fixture
def european(main, tmp_path):
    settings = {
        "TEAMLORE_SECRET_KEY": main.home.secret_key(),
        "TEAMLORE_URL": main.url,
        "DATABASE_URL": main.home.database_url(),
        "CELERY_BROKER_URL": main.home.broker_url(),
        "TEAMLORE_REGION_EU_DATABASE_URL": main.home.region("eu").database_url(),
        "TEAMLORE_REGION_US_URL": main.url,
        "WEB_CONCURRENCY": "1",
    }
    with Server(tmp_path / "european", env=SHARED | settings, arguments=["--only", "web"]) as running:
        yield running


def use_the_pages(page, workspace):
    """A form, whose CSRF check, cookie and redirect must all survive being passed on."""
    page.goto(f"{workspace}/memories/new/")
    page.get_by_label("Title").fill(f"Typed about the {MARKER} lantern")
    page.get_by_label("Body").fill(f"The {MARKER} lantern needs oil.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(MARKER)
    page.goto(f"{workspace}/memories/?q={MARKER}+lantern")
    expect(page.locator("#results")).to_contain_text("Typed about")
    # The load goes here, since new memories in the same domain would rightly change the answers.
    page.goto(f"{workspace}/settings/domains/new/")
    page.get_by_label("Name", exact=True).fill("Load")
    page.keyboard.press("Enter")
    page.wait_for_url(f"{workspace}/settings/domains/")


def use_the_rest(agent):
    """What `fill_remotely` leaves out: the official client, refusals, chunks and the export."""
    url, ask = f"{agent.server.url}/api/v1", {"headers": agent.headers, "timeout": 120}
    assert "lantern" in agent.tool("lore_search", query=f"{MARKER} lantern")
    chunks = [b'{"memories": [{"title": "In chunks", "body": "', MARKER.encode(), b'"}]', b" " * 2**21, b"}"]
    assert httpx2.post(f"{url}/memories/bulk", content=iter(chunks), **ask).is_success
    assert httpx2.post(f"{url}/memories", json={"title": MARKER * 99}, **ask).status_code == 400
    assert httpx2.get(f"{url}/memories/{MARKER}?tag={MARKER}", **ask).status_code == 404
    assert MARKER in httpx2.get(f"{url}/export", **ask).text


def answers(agent):
    found = (agent.api("POST", "search", {"query": query, "domain": "engineering"}) for query in QUERIES)
    return [[hit["id"] for hit in hits["results"]] for hits in found]


def move_under_load(main, agent):
    """Returns the ids of the writes that were acknowledged, and how many were told to come back."""
    is_over, written, refused = threading.Event(), [], []

    def write():
        for number in itertools.count():
            lesson = {"title": f"Load {number}", "body": f"Entry {number}.", "domain": "load"}
            url = f"{agent.server.url}/api/v1/memories"
            response = httpx2.post(url, json=lesson, headers=agent.headers, timeout=120)
            if response.is_success:
                written.append(response.json()["id"])
            else:
                refused.append((response.status_code, "Retry-After" in response.headers))
            if is_over.wait(0.05 if response.is_error else 0.25):
                return

    def read():
        while not is_over.wait(0.25):
            assert MARKER in str(agent.api("POST", "search", {"query": QUERIES[0]}))

    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(write), pool.submit(read)]
        try:
            moved = main.run("move", "--workspace", "shop", "--region", "eu")
        finally:
            is_over.set()
    assert moved.returncode == 0, moved.stderr
    assert [load.result() for load in loads] == [None, None]
    return written, refused


def tasks_in(heard):
    """Celery writes a task's arguments in base 64."""
    return b" ".join(map(base64.b64decode, re.findall(rb'\\"body\\": \\"([\w+/=]+)', bytes(heard))))


def test_a_marker_stays_in_its_region_and_after_a_move_is_only_in_the_new_one(main, european, page):
    eu, us = main.home.region("eu"), main.home.region("us")
    owner = Remote.provision(main, "shop", "owner@example.com", "--region", "us")
    through_europe = Remote(european, owner.key, owner.email)

    def holders(heard, region):
        for home in (main.home, eu):
            sql(home.database_url(), "CHECKPOINT")
        dumps = {"control": dump(main.home), "eu": dump(eu), "us": dump(us)}
        logs = {"log": main.output().encode(), "European log": european.output().encode()}
        broker = {"broker": bytes(heard), "tasks": tasks_in(heard)}
        assert b"callbacks" in broker["tasks"]
        assert all(b"request_id" in log for log in logs.values())
        files = [*files_in(main.home.path, but=region), *files_in(european.home.path)]
        return holding(MARKER, [*(dumps | logs | broker).items(), *files])

    with overheard(main.home) as heard:
        fill_remotely(owner, "shop", MARKER)
        use_the_pages(owner.sign_in(page), f"{european.url}/w/shop")
        use_the_rest(through_europe)
        owner.wait_until_indexed()
        assert holders(heard, us.path / "postgres") == ["us"]
        before = answers(through_europe)

        written, refused = move_under_load(main, through_europe)

        # PostgreSQL keeps deleted rows in its files until it uses their space again.
        assert holders(heard, main.home.path / "regions") == ["eu"]
    assert all(before)
    assert answers(through_europe) == before
    assert set(refused) == {(503, True)}
    stored = sql(eu.database_url(), "SELECT short_id FROM memories_memory WHERE title LIKE 'Load %'")
    assert sorted(short_id for (short_id,) in stored) == sorted(written)
