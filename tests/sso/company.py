"""A workspace that has proved acme.example, and the steps that its people take."""

import html
import re

from django.test import Client
from django.urls import reverse

from tests.support.cast import Person
from tests.support.remote import PASSWORD
from workspaces.actions import members, people
from workspaces.models import Role
from workspaces.sso.actions.domains import vouch_for_domain
from workspaces.sso.models import Connection
from workspaces.sso.providers import Addresses
from workspaces.tenancy.actors import Actor

NEWCOMER = "newcomer@acme.example"


def text_of(response):
    return html.unescape(response.content.decode())


def destination(response):
    """Where the page that leaves for a provider goes."""
    return html.unescape(re.search(r'content="0; url=([^"]+)"', response.content.decode())[1])


def signed_in_as(browser):
    user = browser.get(reverse("home")).wsgi_request.user
    return user.email if user.is_authenticated else None


def account(email, *, verified=False):
    user = people.ensure_person(email)
    user.set_password(PASSWORD)
    user.save()
    if verified:
        people.mark_verified(user)
    return user


def with_password(email):
    browser = Client()
    browser.post(reverse("account_login"), {"login": email, "password": PASSWORD})
    return browser


class Company:
    def __init__(self, team, domain="acme.example"):
        self.team, self.workspace = team, team.workspace
        self.system = Actor.system(self.workspace)
        self.domain = vouch_for_domain(domain, actor=self.system)
        self.own = Addresses.of(self.workspace)
        self.provider = None

    @property
    def connection(self):
        return Connection.objects.get(workspace=self.workspace)

    def hire(self, name, role=Role.MEMBER):
        """A member with a password and an address in the domain."""
        user = account(f"{name}@{self.domain.name}")
        return Person(self.team, members.add_member(user, role, actor=self.system))

    def role_of(self, email):
        return self.workspace.memberships.filter(user__email=email).values_list("role", flat=True).first()

    def audited(self, prefix):
        entries = self.workspace.audit.filter(action__startswith=prefix).order_by("created_at")
        return [entry.action for entry in entries]

    def opens_for(self, browser):
        return browser.get(self.team.url("members")).status_code == 200

    def leave(self, browser, **query):
        return destination(browser.get(self.own.start, query))

    # With OpenID Connect

    def connect(self, provider, admin=None, **changes):
        self.provider = provider
        self.terms = {"issuer": provider.url, **provider.register(self.own.redirect_uri)} | changes
        return (admin or self.team.owner).submit("set_up_oidc", **self.terms)

    def come_back(self, browser, url, email, **claims):
        return browser.get(self.provider.authorize(url, "someone", {"email": email, **claims}), follow=True)

    def sign_on(self, email, browser=None, **claims):
        """The last page of the trip. Its `client` is the browser."""
        browser = browser or Client()
        return self.come_back(browser, self.leave(browser), email, **claims)

    def run_test(self, admin, email=NEWCOMER, **claims):
        return self.come_back(admin.browser, destination(admin.submit("test_signon")), email, **claims)

    def require(self, of="colleagues"):
        self.run_test(self.team.owner)
        self.team.owner.submit("signon_policy", required_of=of, role="member")
        assert self.connection.required_of == of
