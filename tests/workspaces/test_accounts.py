import re
import time

import pytest
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.core import mail
from django.test import Client
from django.urls import reverse

from tests.support.cast import later, said
from workspaces.actions import people, workspaces
from workspaces.models import User

PASSWORD = "a long sample password"
FIRST_OWNER = {
    "name": "Owner",
    "email": "owner@example.com",
    "password": PASSWORD,
    "workspace_name": "Команда",
}


@pytest.fixture
def member(team):
    team.member.user.set_password(PASSWORD)
    team.member.user.save()
    return team.member


def sign_in(browser, person, password=PASSWORD):
    return browser.post(
        reverse("account_login"), {"login": person.user.email.upper(), "password": password}, follow=True
    )


def is_in(browser, team):
    return browser.get(team.url("overview")).status_code == 200


def code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def set_up_authenticator(browser):
    browser.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    secret = browser.get(reverse("mfa_activate_totp")).context["form"].secret
    browser.post(reverse("mfa_activate_totp"), {"code": code(secret)})
    return secret


def test_the_first_owners_link_works_once_and_for_a_day(db):
    link, browser = workspaces.first_owner_link(), Client()
    assert Client().get(link.replace("owner.", "owner.x")).status_code == 404
    with later(days=2):
        assert Client().get(link).status_code == 404
    assert "too common" in browser.post(link, FIRST_OWNER | {"password": "password"}).text

    assert "Connect an agent" in browser.post(link, FIRST_OWNER, follow=True).text
    assert Client().post(link, FIRST_OWNER | {"email": "second@example.com"}).status_code == 404
    assert workspaces.first_owner_link() is None


def test_signing_in_is_rate_limited(team, member):
    assert is_in(sign_in(Client(), member).client, team)
    for _ in range(5):
        sign_in(Client(), member, "wrong")

    refused = sign_in(Client(), member)

    assert "Too many failed" in refused.text
    assert not is_in(refused.client, team)


def test_sign_up_is_closed_unless_the_operator_opens_it(db, settings):
    form = {"name": "Guest", "email": "guest@example.com", "password1": PASSWORD}
    Client().post(reverse("account_signup"), form)
    assert not User.objects.exists()

    settings.OPEN_SIGNUP = True
    assert "New workspace" in Client().post(reverse("account_signup"), form, follow=True).text
    assert User.objects.get().name == "Guest"


def test_a_password_is_reset_by_mail_and_ends_other_sign_ins(team, member):
    earlier, browser = sign_in(Client(), member).client, Client()
    browser.post(reverse("account_reset_password"), {"email": member.user.email})

    form = browser.get(re.search(r"http://\S+", mail.outbox[0].body)[0])["Location"]
    browser.post(form, {"password1": "another long password", "password2": "another long password"})

    assert (is_in(browser, team), is_in(earlier, team)) == (True, False)


def test_an_address_is_verified_by_mail(team, member, settings):
    settings.SENDS_MAIL = True
    member.browser.post(reverse("account_email"))

    link = re.search(r"http://\S+", mail.outbox[0].body)[0]

    for someone_else in (Client(), team.owner.browser):
        someone_else.post(link)
    assert not people.is_verified(member.user)

    member.browser.post(link)
    assert people.is_verified(member.user)


def test_the_profiles_time_zone_beats_the_browsers(team):
    lesson = team.member.learn("Use pnpm")
    team.member.browser.cookies["teamlore_zone"] = "Europe%2FParis"
    team.member.browser.post(reverse("profile"), {"name": "Member", "time_zone": "Asia/Kolkata"})

    assert "+05:30" in team.member.visit("memory", lesson).text


def test_an_authenticator_is_asked_for_at_sign_in_and_its_secret_is_encrypted(team, member):
    secret = set_up_authenticator(sign_in(Client(), member).client)
    browser = sign_in(Client(), member).client
    assert not is_in(browser, team)

    browser.post(reverse("mfa_authenticate"), {"code": code(secret, steps_ahead=1)})

    assert is_in(browser, team)
    assert secret not in str(Authenticator.objects.get(type="totp").data)


def test_a_workspace_can_require_a_second_factor(team, member):
    assert "of your own first" in said(team.admin.submit("second_factor", required="yes"))
    Authenticator.objects.create(user=team.admin.user, type="totp", data={})
    team.admin.submit("second_factor", required="yes")
    browser = sign_in(Client(), member).client

    assert "Set up a second factor" in browser.get(team.url("connect")).text
    assert not is_in(browser, team)
    set_up_authenticator(browser)
    assert is_in(browser, team)
