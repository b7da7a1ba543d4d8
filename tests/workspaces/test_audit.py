import csv
from datetime import timedelta

from django.test import Client
from django.urls import reverse
from django.utils import timezone

from workspaces.admin import site
from workspaces.models import User, Workspace


def exported(person, **query):
    text = person.visit("audit", format="csv", **query).content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines(keepends=True)))


def as_operator():
    client = Client()
    client.force_login(User.objects.create(email="operator@example.com", is_operator=True))
    return client


def test_administrative_and_curating_acts_are_recorded_with_who_and_through_which_key(team):
    team.admin.submit("change_role", team.member.membership.pk, role="curator")
    lesson = team.teammate.learn("Use pnpm")
    team.member.decide(lesson, "pin")

    [promotion] = exported(team.owner, action="member.role_changed")
    [pinning] = exported(team.owner, trail="memories", q="member")

    assert (promotion["who"], promotion["subject"]) == (
        team.admin.user.email,
        f"{team.member.user.email} from member to curator",
    )
    assert (pinning["action"], pinning["key"], pinning["subject"]) == ("pinned", "Laptop", lesson)
    assert exported(team.owner, since=timezone.localdate() + timedelta(days=1)) == []


def test_a_spreadsheet_gets_text_and_no_formula(team):
    names = ['=HYPERLINK("http://example.com")', "+1", "-1", "@SUM(A1)", 'Ünï, "quoted"']
    for name in names:
        team.admin.submit("groups", name=name)

    subjects = [row["subject"] for row in reversed(exported(team.admin, action="group.created"))]

    assert subjects == [f"'{name}" for name in names[:4]] + names[4:]


def test_the_operator_sees_no_content_and_cannot_enter_a_workspace(team):
    operator = as_operator()

    assert {model._meta.app_label for model in site._registry}.isdisjoint({"memories"})
    assert operator.get(team.url("overview")).status_code == 404
    for model in site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        assert operator.get(listing).status_code == 200
    assert operator.get(reverse("admin:workspaces_membership_add")).status_code == 403
    assert (
        operator.post(reverse("admin:workspaces_user_change", args=[team.owner.user.pk])).status_code == 403
    )
    entry = team.workspace.audit.first()
    assert operator.post(reverse("admin:workspaces_auditentry_delete", args=[entry.pk])).status_code == 403


def test_what_the_operator_does_is_in_the_workspaces_trail(team):
    operator, member = as_operator(), team.member

    operator.post(reverse("admin:workspaces_workspace_change", args=[team.workspace.pk]), {"seat_limit": 5})
    switch_off = {"action": "deactivate", "_selected_action": [member.user.pk]}
    operator.post(reverse("admin:workspaces_user_changelist"), switch_off)

    assert Workspace.objects.get().seat_limit == 5
    assert member.api("GET", "status").status_code == 401
    assert [row["action"] for row in exported(team.owner, q="(operator)")] == [
        "person.deactivated",
        "seats.limited",
    ]
