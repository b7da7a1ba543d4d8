"""What the operator can do about accounts from the server's shell, with no sign-in."""

import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from workspaces.auth.access import has_second_factor
from workspaces.models import User


def opens_the_operators_pages(email):
    browser = Client()
    browser.force_login(User.objects.get(email=email))
    return browser.get(reverse("admin:index")).status_code == 200


def trail(team):
    return list(team.workspace.audit.filter(actor_name="The operator").values_list("action", flat=True))


def test_a_lost_second_factor_is_removed_and_the_workspace_is_told(team):
    owner = team.owner
    TOTP.activate(owner.user, generate_totp_secret())
    assert owner.visit("overview").status_code == 200

    call_command("reset_second_factor", f" {owner.user.email.upper()}")

    assert not has_second_factor(owner.user)
    assert owner.visit("overview").status_code == 302
    assert trail(team) == ["person.second_factor_reset"]


def test_the_operators_role_is_handed_over_and_never_left_empty(team):
    first, second = team.owner.user.email, team.admin.user.email
    assert team.admin.visit("overview").status_code == 200
    call_command("operator", first)
    with pytest.raises(CommandError, match="only operator"):
        call_command("operator", first, "--remove")

    for arguments in ([second], [second], [first, "--remove"]):
        call_command("operator", *arguments)

    assert (opens_the_operators_pages(first), opens_the_operators_pages(second)) == (False, True)
    assert team.admin.visit("overview").status_code == 302
    assert sorted(trail(team)) == [*["person.operator_added"] * 2, "person.operator_removed"]


def test_an_unknown_or_switched_off_account_is_refused(team):
    User.objects.update(is_active=False)

    with pytest.raises(CommandError, match="Nobody has the address"):
        call_command("operator", "nobody@example.com")
    with pytest.raises(CommandError, match="switched off"):
        call_command("operator", team.owner.user.email)


def test_djangos_createsuperuser_makes_an_operator(db):
    call_command("createsuperuser", "--noinput", "--email", "Second@example.com")

    assert opens_the_operators_pages("second@example.com")
    assert not User.objects.get().has_usable_password()
