"""What only a browser shows."""

import pytest
from playwright.sync_api import expect

from tests.support.remote import PASSWORD, Remote


@pytest.fixture(scope="module")
def sample(server):
    visitor = Remote(server, "", "visitor@example.com")
    made = server.run("demo", "--email", visitor.email)
    assert made.returncode == 0, made.stderr
    return visitor, f"{server.url}/w/sample-bookshop"


def count_loads(page):
    loads = []
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request.url))
    return loads


def test_live_search_keeps_its_place_in_the_url_and_back_works(sample, page):
    visitor, workspace = sample
    visitor.sign_in(page).goto(f"{workspace}/memories/")
    first_row, loads = page.locator("#results .item-title").first, count_loads(page)

    page.keyboard.press("/")
    page.keyboard.type("cents or floats")
    expect(first_row).to_contain_text("Money is an integer")
    expect(page).to_have_url(f"{workspace}/memories/?q=cents%20or%20floats")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Money is an integer")
    page.go_back()

    expect(page.get_by_label("Search memories")).to_have_value("cents or floats")
    expect(first_row).to_contain_text("Money is an integer")
    assert loads == []


def test_a_chart_is_filtered_read_by_keyboard_and_followed_to_its_rows(sample, page):
    visitor, workspace = sample
    visitor.sign_in(page).goto(f"{workspace}/")
    loads, tip = count_loads(page), page.locator(".tip:visible")

    page.get_by_label("Period: Last 30 days").click()
    page.get_by_role("link", name="Last 90 days").click()
    expect(page.get_by_role("radio")).to_have_count(90)
    page.get_by_label("Agent", exact=True).select_option("codex")
    expect(page).to_have_url(f"{workspace}/?period=90d&client=codex")
    page.get_by_role("link", name="Usage").click()
    page.get_by_role("link", name="Median latency", exact=True).click()
    expect(page.get_by_role("heading", name="Median latency by day")).to_be_visible()

    page.get_by_role("radio").nth(60).focus()
    first = tip.locator("b").inner_text()
    page.keyboard.press("ArrowRight")
    expect(tip.locator("b")).not_to_have_text(first)
    page.get_by_label("The rows behind Answered searches").click()
    expect(page.locator(".metric-rows tbody tr", has_text="codex")).to_have_count(50)
    assert loads == []


def test_a_mixed_queue_is_cleared_by_keyboard_alone_with_no_full_page_load(sample, page):
    visitor, workspace = sample
    visitor.sign_in(page).goto(f"{workspace}/review/")
    keyboard, loads, count = page.keyboard, count_loads(page), page.locator("#review-count")
    expect(count).to_have_text("8")

    def correct():
        keyboard.press("e")
        expect(page.get_by_label("Title")).to_be_focused()
        keyboard.press("Control+a")
        keyboard.type("Seed a local database with ./manage.py seed")
        keyboard.press("Control+Enter")

    def retire_undo_and_verify():
        keyboard.press("r")
        expect(page.locator("#toasts")).to_contain_text("Retired")
        keyboard.press("u")
        expect(page.locator("#toasts")).to_contain_text("Undone")
        expect(page.locator(".exhibit")).to_contain_text("Overdue")
        keyboard.press("v")

    answers = {
        "Flagged": correct,
        "Overdue": retire_undo_and_verify,
        "Conflict": "1",
        "Duplicate": "m",
        "Path moved": "f",
        "Path deleted": "r",
        "Proposed change": "y",
        "Awaits approval": "n",
    }
    keyboard.press("j")
    keyboard.press("Enter")
    for left in range(8, 0, -1):
        expect(page.locator("#position")).to_have_text(f"1 of {left}")
        answer = answers.pop(page.locator(".exhibit .badge").first.inner_text())
        answer() if callable(answer) else keyboard.press(answer)

    expect(page.get_by_role("heading", name="All clear")).to_be_visible()
    expect(count).to_have_count(0)
    assert (answers, loads) == ({}, [])


def test_a_passkey_is_added_and_signs_in(server, page):
    # A passkey belongs to a host name, which an IP address is not.
    site = server.url.replace("127.0.0.1", "localhost")
    person = Remote.provision(server, "passkeys", "passkey@example.com")
    person.sign_in(page)
    devtools = page.context.new_cdp_session(page)
    devtools.send("WebAuthn.enable")
    abilities = dict.fromkeys(["hasResidentKey", "hasUserVerification", "isUserVerified"], True)
    devtools.send(
        "WebAuthn.addVirtualAuthenticator",
        {"options": {"protocol": "ctap2", "transport": "internal", **abilities}},
    )

    page.goto(f"{site}/accounts/2fa/webauthn/add/")
    page.locator("[name=login]").fill(person.email)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Confirm Access")).to_be_visible()
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Passwordless").check()
    page.get_by_role("button", name="Add").click()
    expect(page.locator("#toasts")).to_contain_text("Security key added")

    page.context.clear_cookies()
    page.goto(f"{site}/accounts/login/")
    page.get_by_role("button", name="Sign in with a passkey").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
