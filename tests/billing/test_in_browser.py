"""The whole way in Chromium, where the security policy and htmx apply to leaving for Stripe."""

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from playwright.sync_api import expect

from billing import tasks
from tests.sso.loopback import web_server
from tests.support.remote import PASSWORD

pytestmark = pytest.mark.committed


@pytest.fixture
def site(shop, new_page, settings, monkeypatch):
    # Playwright keeps an event loop running in this thread.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with web_server(WSGIHandler()) as settings.SITE_URL:
        yield settings.SITE_URL
    # Under that loop Django opened connections of its own, which nothing else would close.
    connections.close_all()


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def invite(page, address, emails):
    page.goto(address)
    page.locator("main textarea").fill(emails)
    page.locator("main button.primary").click()


def test_an_owner_buys_seats_fills_them_fails_a_payment_and_recovers(site, shop, team, new_page, settings):
    page, billing = new_page(), site + team.url("billing")
    session = team.owner.browser.cookies[settings.SESSION_COOKIE_NAME]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": site}])
    page.goto(site + team.url("general"))
    page.get_by_role("link", name="Billing").click()
    plan, offer = page.locator("#plan"), page.get_by_role("region", name="Team")
    expect(plan).to_contain_text("Free")

    offer.get_by_label("Seats").fill("3")
    press(offer, "Subscribe")
    press(page, "Pay")
    expect(plan).to_contain_text("3 seats at $10.00")
    shop.send_events()

    invite(page, site + team.url("invite"), "one@example.com two@example.com")
    expect(page.get_by_text("Every seat is taken")).to_be_visible()
    for link in page.locator("[data-link]").all_text_contents():
        guest = new_page()
        guest.goto(link)
        guest.get_by_label("Your name").fill("Sample Guest")
        guest.get_by_label("Password").fill(PASSWORD)
        press(guest, "Join")
        expect(guest.get_by_role("navigation", name="Main")).to_be_visible()
        guest.close()
    invite(page, site + team.url("invite"), "three@example.com")
    expect(page.get_by_text("Nobody was invited")).to_be_visible()

    page.goto(billing)
    expect(page.locator("#seats")).to_contain_text("3 of 3")
    offer.get_by_label("Seats").fill("4")
    press(offer, "See the cost")
    expect(page.locator("#today")).to_contain_text("$10.00")
    press(page, "Pay and change")
    expect(page.locator("#seats")).to_contain_text("3 of 4")

    shop.fail_payment()
    page.reload()
    expect(page.get_by_text("A payment failed")).to_be_visible()
    expect(page.locator("#seats")).to_contain_text("3 of 4")
    settings.BILLING_GRACE_DAYS = 0
    tasks.apply_plans()
    page.reload()
    expect(page.get_by_text("The plan has lapsed")).to_be_visible()
    expect(page.locator("#seats")).to_contain_text("3 of 2")

    with page.expect_popup() as invoice:
        page.get_by_role("link", name="Pay the open invoice").click()
    press(invoice.value, "Pay")
    expect(invoice.value.get_by_text("Paid")).to_be_visible()
    shop.send_events()
    assert shop.limits == ("Team", 4, 1000)
    press(page, "Manage billing")
    press(page, "Return")
    expect(plan).to_contain_text("Active")
    expect(page.locator("#seats")).to_contain_text("3 of 4")
    expect(page.locator(".notice")).to_have_count(0)
    expect(page.locator("#invoices .badge")).to_have_text(["Paid"] * 3)
