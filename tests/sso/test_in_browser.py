"""The whole way in Chromium, where the security policy, htmx and the rules for cookies all apply."""

import pytest
from django.core.handlers.wsgi import WSGIHandler
from playwright.sync_api import expect

from tests.sso.company import NEWCOMER, Company, account
from tests.sso.loopback import web_server
from tests.support.remote import PASSWORD
from workspaces.actions.members import add_member
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

pytestmark = pytest.mark.committed

FOUNDER = "founder@acme.example"


@pytest.fixture
def site(team, providers_allowed, settings, monkeypatch):
    # Playwright keeps an event loop running in this thread.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    add_member(account(FOUNDER), Role.OWNER, actor=Actor.system(team.workspace))
    with web_server(WSGIHandler()) as settings.SITE_URL:
        yield settings.SITE_URL


@pytest.fixture
def visit(site, team, new_page):
    """Opens a page in a new browser, and sends the sign-in form that comes first."""

    def sign_in(route, email, password=""):
        page = new_page()
        # The provider's page names a stylesheet on the internet.
        page.route("https://**/*", lambda request: request.abort())
        page.goto(site + team.url(route))
        page.get_by_label("E-mail").fill(email)
        page.get_by_label("Password").fill(password)
        page.get_by_label("E-mail").press("Enter")
        return page

    return sign_in


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def authorize(page, field, email):
    page.locator(f"input[name={field}]").fill(email)
    press(page, "Authorize")


def test_from_a_dns_record_to_required_openid_connect(visit, site, team, zone, oidc_provider):
    page = visit("signon", FOUNDER, PASSWORD)
    page.get_by_label("Add a domain").fill("acme.example")
    press(page, "Add")
    expect(page.locator(".copy pre")).to_have_count(2)
    name, value = page.locator(".copy pre").all_inner_texts()
    zone.records[name] = [f'"{value}"']
    press(page, "Check the record")
    expect(page.get_by_text("acme.example is proved")).to_be_visible()

    page.get_by_role("link", name="Set up OpenID Connect").click()
    client = oidc_provider.register(page.locator("#redirect-uri").inner_text())
    page.get_by_label("Issuer").fill(oidc_provider.url)
    page.get_by_label("Client ID").fill(client["client_id"])
    page.get_by_label("Client secret").fill(client["secret"])
    press(page, "Save")
    press(page, "Test the connection")
    authorize(page, "sub", FOUNDER)
    expect(page.get_by_text("The test passed")).to_be_visible()

    page.get_by_label("Required of").select_option("colleagues")
    press(page, "Save the rules")
    press(page, "Go in as an owner without it")
    expect(page.locator("#provider .badge")).to_have_text("Required")

    colleague = visit("connect", NEWCOMER)
    authorize(colleague, "sub", NEWCOMER)
    expect(colleague.get_by_role("heading", name="Connect an agent")).to_be_visible()
    colleague.locator("summary", has_text="Member").click()
    colleague.get_by_role("link", name="Profile").click()
    colleague.get_by_role("link", name="Password").click()
    expect(colleague.get_by_role("heading", name="This needs your own password")).to_be_visible()


def test_saml_signs_in_but_not_unsigned_or_replayed(visit, team, saml_provider):
    Company(team)
    page = visit("set_up_saml", FOUNDER, PASSWORD)
    saml_provider.trust(page.request.get(page.locator("#entity-id").inner_text()).text())
    page.get_by_label("Metadata URL").fill(f"{saml_provider.url}/metadata")
    press(page, "Save")
    press(page, "Test the connection")
    authorize(page, "email", FOUNDER)
    press(page, "Return")
    expect(page.get_by_text("The test passed")).to_be_visible()

    def come_back(swap):
        """A new browser brings back what `swap` makes of the provider's page."""
        browser = visit("connect", NEWCOMER)
        authorize(browser, "email", NEWCOMER)
        field = browser.locator("[name=SAMLResponse]")
        response = swap(browser, field.get_attribute("value"))
        field.evaluate("(field, value) => field.value = value", response)
        press(browser, "Return")
        return browser, response

    colleague, used = come_back(lambda browser, response: response)
    expect(colleague.get_by_role("heading", name="Connect an agent")).to_be_visible()

    thief, _ = come_back(lambda browser, response: used)
    expect(thief.get_by_role("alert")).to_contain_text("does not match the ID of the AuthNRequest")

    forger, _ = come_back(
        lambda browser, response: saml_provider.answer(browser.url, FOUNDER, sign_assertion=False)[
            "SAMLResponse"
        ]
    )
    expect(forger.get_by_role("alert")).to_contain_text("No Signature found")
