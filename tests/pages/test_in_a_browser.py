"""A short pass of the tour: the pages of the awkward workspace that show most of people's text."""

from playwright.sync_api import expect

from tests.pages import looking
from tests.support.remote import Remote

DESK, PHONE = looking.AUDITED
ON_A_PHONE = ["memories", "memory", "review", "review_item-conflict", "activity", "ticket", "import-preview"]
VISITS = [*((name, PHONE) for name in ON_A_PHONE), ("overview", DESK), ("board", DESK)]


def test_awkward_content_breaks_no_page(server, page, tmp_path):
    stops = {stop["name"]: stop for stop in looking.set_up(server, ["awkward"], tmp_path)["stops"]}
    visitor = looking.Visitor(page, server.url)

    for name, look in VISITS:
        visitor.visit(stops[f"awkward-{name}"], [look])

    assert visitor.faults == []


def test_the_manual_is_readable_and_its_code_can_be_copied(server, page):
    visitor = looking.Visitor(page, server.url)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    for name, look in (("running", PHONE), ("tutorial", DESK)):
        stop = {"name": name, "address": f"/docs/{name}/", "cookies": {}, "status": 200, "recorded": None}
        visitor.visit(stop, [look])
    page.get_by_role("button", name="Copy").first.click()

    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "bin/start"
    assert visitor.faults + visitor.remarks == []


def test_a_destructive_button_asks_first_in_a_dialog(server, page):
    Remote.provision(server, "asking", "asked@example.com").sign_in(page).goto(
        f"{server.url}/w/asking/connect/"
    )
    revoke, dialog = page.locator("main").get_by_role("button", name="Revoke"), page.get_by_role("dialog")

    revoke.click()
    expect(dialog.get_by_role("heading")).to_have_text("Revoke this key?")
    # Cancel has the focus.
    page.keyboard.press("Enter")
    expect(dialog).to_have_count(0)
    page.reload()
    revoke.click()
    dialog.get_by_role("button", name="Revoke").click()

    expect(page.locator("#toasts")).to_contain_text("is revoked")
    expect(revoke).to_have_count(0)
