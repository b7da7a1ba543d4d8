"""Curating in Chromium, with no mouse."""

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from playwright.sync_api import expect

from memories.models import Memory
from tests.curation.lists import fill
from tests.pages.stops import cookies_of
from tests.sso.loopback import web_server

pytestmark = pytest.mark.committed
LONG_WORK_MS = 300_000


@pytest.fixture
def curator(team, new_page, settings, monkeypatch):
    """A page on which the curator is signed in. There is no worker, so the page does all of the work."""
    # Playwright keeps an event loop running in this thread.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    cookies = cookies_of(team.curator.browser)
    with web_server(WSGIHandler()) as settings.SITE_URL:
        page = new_page(base_url=settings.SITE_URL)
        page.context.add_cookies(
            [{"name": n, "value": v, "url": settings.SITE_URL} for n, v in cookies.items()]
        )
        yield page
        page.close()
    connections.close_all()


def choose(page, *answers):
    """As quickly as a person who knows the menu: Enter does not wait for the options."""
    for answer in answers:
        page.keyboard.type(answer)
        page.keyboard.press("Enter")
        if answer != answers[-1]:
            expect(page.locator(".picker[open] .badge").first).to_be_visible()


def test_300_of_2000_memories_are_narrowed_to_retagged_retired_and_brought_back(team, curator):
    def state():
        with team.scope():
            return {row[0]: row[1:] for row in Memory.objects.values_list("short_id", "status", "tags")}

    def wait_for(words):
        expect(curator.locator("#toasts")).to_contain_text(words, timeout=LONG_WORK_MS)

    chosen = fill(team.member, 300, tags=["Legacy", "kept"])
    fill(team.teammate, 200, "By another", tags=["legacy"])
    for batch in range(3):
        fill(team.member, 500, f"Batch {batch}", tags=["kept"])
    before, keyboard, count = state(), curator.keyboard, curator.locator("#count")
    curator.goto(team.url("inbox"))

    keyboard.press("Control+k")
    choose(curator, "memo")
    expect(count).to_have_text("2,000 memories")
    for field, value, left in (("tag", "legacy", 500), ("auth", "member", 300)):
        keyboard.press("f")
        choose(curator, field, value)
        expect(count).to_have_text(f"{left} memories")
    keyboard.press("a")
    keyboard.press("t")
    keyboard.type("archive")
    keyboard.press("Tab")
    keyboard.type("kept")
    keyboard.press("Enter")
    wait_for("Retagged 300 memories.")
    retagged = state()
    keyboard.press("a")
    keyboard.press("r")
    wait_for("Retired 300 memories.")
    retired = state()
    keyboard.press("u")
    wait_for("Undone.")

    expect(count).to_have_text("300 memories")
    assert retagged == before | dict.fromkeys(chosen, ("active", ["Legacy", "archive"]))
    assert retired == before | dict.fromkeys(chosen, ("retired", ["Legacy", "archive"]))
    assert state() == retagged


def test_ticks_outlast_the_page_a_mention_is_completed_and_back_after_signing_out_works(team, curator):
    ids, keyboard = fill(team.member, 27), curator.keyboard
    curator.goto(team.url("memories"))

    keyboard.type("jxjx")
    curator.get_by_role("link", name="Next").press("Enter")
    expect(curator.locator(".item")).to_have_count(2)
    keyboard.press("*")
    expect(curator.locator(".bulk")).to_contain_text("4 selected")
    keyboard.press("p")
    expect(curator.locator("#toasts")).to_contain_text("Pinned 4 memories.")

    keyboard.press("Control+k")
    choose(curator, ids[0])
    expect(curator.get_by_role("heading", level=1)).to_have_text("Memory 0")
    keyboard.press("c")
    keyboard.type("Still so, @mem")
    expect(curator.locator(".people")).to_contain_text("Member")
    keyboard.press("Enter")
    keyboard.press("Control+Enter")
    expect(curator.locator(".mention")).to_have_text("@Member")

    curator.locator(".account summary").press("Enter")
    curator.get_by_role("button", name="Sign out").press("Enter")
    expect(curator.get_by_role("heading", name="Sign in")).to_be_visible()
    curator.wait_for_load_state()
    curator.get_by_role("button", name="passkey").click()
    expect(curator.locator("#toasts")).to_contain_text("no passkeys at an IP address")
    curator.go_back()
    curator.wait_for_url(lambda url: "/login/?next=" in url)
