"""What was typed is not lost, in a real browser."""

from playwright.sync_api import expect

from tests.support.remote import PASSWORD, Remote


def test_the_editor_keeps_its_text_through_a_link_and_the_end_of_the_session(server, page):
    writer = Remote.provision(server, "typing", "typist@example.com")
    writer.sign_in(page).goto(f"{server.url}/w/typing/memories/")
    page.get_by_role("link", name="New memory").click()
    page.get_by_label("Title").fill("Deploys")
    page.get_by_label("Body").fill("On Tuesdays")

    page.get_by_role("link", name="Board").click()
    page.get_by_role("dialog").get_by_role("button", name="Leave").click()
    expect(page.get_by_role("heading", name="Board")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Body")).to_have_value("On Tuesdays")

    page.context.clear_cookies(name="teamlore_session")
    page.get_by_role("button", name="Save").click()
    with page.context.expect_page() as opening:
        page.locator("#toasts").get_by_role("link", name="Sign in").click()
    tab = opening.value
    tab.locator("[name=login]").fill(writer.email)
    tab.locator("[name=password]").fill(PASSWORD)
    tab.locator("[name=password]").press("Enter")
    tab.wait_for_url(lambda url: "/login/" not in url)
    page.get_by_role("button", name="Save").click()

    expect(page.locator("#toasts")).to_contain_text("Saved")
    assert writer.api("GET", "memories")["results"][0]["body"] == "On Tuesdays"
    page.get_by_role("link", name="Memories").first.click()
    page.get_by_role("link", name="New memory").click()
    expect(page.get_by_label("Body")).to_have_value("")


def test_a_ticket_keeps_its_comment_and_menus_whichever_button_is_pressed(server, page):
    worker = Remote.provision(server, "menus", "menus@example.com")
    worker.api("POST", "tickets", {"title": "Rotate the keys"})
    worker.sign_in(page).goto(f"{server.url}/w/menus/board/T-1/")

    page.get_by_label("Comment").fill("Half done")
    page.get_by_role("button", name="Claim").click()
    expect(page.locator("#toasts")).to_contain_text("is yours")
    expect(page.get_by_label("Comment")).to_have_value("Half done")
    page.get_by_label("Priority").select_option("high")
    page.get_by_label("State").select_option("review")
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator("#toasts")).to_contain_text("is saved")
    expect(page.get_by_label("Comment")).to_have_value("")
    page.get_by_label("Comment").fill("All done")
    page.get_by_role("button", name="Close").click()
    page.wait_for_url("**/record/")

    ticket = worker.api("GET", "tickets/T-1")
    assert (ticket["state"], ticket["priority"]) == ("done", "high")
    assert [one["comment"] for one in ticket["history"][-2:]] == ["Half done", "All done"]
