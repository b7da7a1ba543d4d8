"""A save changes only what its user changed, or says what has moved on."""

import pytest
from django.urls import reverse

from tests.support.cast import said
from tests.support.forms import OpenForm, open_form, words_on
from workspaces.actions import domains, groups, members
from workspaces.actions.invitations import invite
from workspaces.models import Role
from workspaces.scim import tokens
from workspaces.sso.models import Connection


@pytest.fixture
def domain(team):
    return domains.create_domain(actor=team.owner.actor, name="Payroll")


@pytest.fixture
def ticket(team):
    return team.member.ok("POST", "tickets", {"title": "Rotate the keys", "body": "All\nof them"})["id"]


def test_a_new_description_does_not_lift_a_restriction(team, domain):
    form = open_form(team.admin, "Save", "edit_domain", domain.pk)
    domains.change_domain(domain, actor=team.owner.actor, is_restricted=True, members=[team.owner.membership])

    form.send(description="Salaries")

    domain.refresh_from_db()
    assert (domain.description, domain.is_restricted) == ("Salaries", True)
    assert list(domain.members.all()) == [team.owner.membership]


def test_ticks_are_added_to_a_list_that_someone_else_changed(team, domain):
    stays, removed, unticked, ticked = (team.add(name).membership for name in "ABCD")
    domains.change_domain(domain, actor=team.owner.actor, members=[stays, removed, unticked])
    form = open_form(team.admin, "Save", "edit_domain", domain.pk)
    domains.change_domain(domain, actor=team.owner.actor, members=[stays, unticked])

    form.send(members=[stays.pk, removed.pk, ticked.pk])

    assert set(domain.members.all()) == {stays, ticked}


def test_a_field_that_both_changed_is_shown_again_and_can_then_be_saved(team, domain):
    form = open_form(team.admin, "Save", "edit_domain", domain.pk)
    domains.change_domain(domain, actor=team.owner.actor, description="Theirs", is_restricted=True)

    again = form.send(description="Mine")

    domain.refresh_from_db()
    assert domain.description == "Theirs"
    assert "was changed to “Theirs”" in words_on(again)
    OpenForm(team.admin, again, "Save").send()
    domain.refresh_from_db()
    assert (domain.description, domain.is_restricted) == ("Mine", True)


@pytest.mark.parametrize("seen", ["{", "7", "[1]", "null"])
def test_a_form_that_cannot_tell_what_it_showed_saves_nothing(team, domain, seen):
    open_form(team.admin, "Save", "edit_domain", domain.pk).send(description="Mine", seen=seen)

    domain.refresh_from_db()
    assert domain.description == ""


def test_renaming_a_group_does_not_make_a_removed_person_an_admin_again(team):
    group = groups.create_group("Leads", actor=team.owner.actor)
    groups.set_group_role(group, Role.ADMIN, actor=team.owner.actor)
    groups.set_group_members(group, [team.member.membership], actor=team.owner.actor)
    form = open_form(team.admin, "Save", "edit_group", group.pk)
    delete = open_form(team.admin, "Delete the group", "edit_group", group.pk)
    groups.set_group_members(group, [], actor=team.owner.actor)

    form.send(name="Tech leads")

    assert team.member.actor.role == Role.MEMBER
    assert "Nothing was changed" in said(delete.send())
    assert team.workspace.groups.get().name == "Tech leads"


def test_a_new_title_keeps_the_body_that_an_agent_wrote_meanwhile(team, ticket):
    form = open_form(team.teammate, "Save", "edit_ticket", ticket)
    team.member.ok("PATCH", f"tickets/{ticket}", {"body": "Only the old ones"})

    form.send(title="Rotate keys")

    now = team.member.ok("GET", f"tickets/{ticket}")
    assert (now["title"], now["body"]) == ("Rotate keys", "Only the old ones")


def test_closing_a_ticket_saves_its_comment_and_its_menus(team, ticket):
    open_form(team.member, "Close", "ticket", ticket).send(comment="Done by hand", priority="high")

    now = team.member.ok("GET", f"tickets/{ticket}")
    assert (now["state"], now["priority"]) == ("done", "high")
    assert "Done by hand" in words_on(team.member.visit("ticket", ticket))


def test_a_comment_or_a_stale_card_does_not_take_back_a_claim(team, ticket):
    form = open_form(team.teammate, "Comment", "ticket", ticket)
    card = open_form(team.teammate, "Review", "board")
    team.member.submit("claim_ticket", ticket)

    form.send(comment="Careful")

    assert "is now in progress, with Member" in said(card.send())
    assert team.member.ok("GET", f"tickets/{ticket}")["state"] == "in_progress"


def test_a_new_retention_does_not_turn_kept_text_on_again(team):
    form = open_form(team.admin, "Save", "privacy")
    open_form(team.owner, "Save", "privacy").send(keeps_queries=[])

    form.send(retention_days=30)

    team.workspace.refresh_from_db()
    assert (team.workspace.keeps_queries, team.workspace.retention_days) == (False, 30)


def test_an_untouched_name_or_seat_limit_undoes_nothing(team):
    rename, limit = (open_form(team.owner, button, "general") for button in ("Rename", "Save"))
    team.owner.submit("general", name="Acme Ltd")
    team.owner.submit("seat_limit", limit=5)

    rename.send()
    limit.send()

    assert "was changed to “5”" in said(limit.send(limit=9))
    team.workspace.refresh_from_db()
    assert (team.workspace.name, team.workspace.seat_limit) == ("Acme Ltd", 5)


def test_two_tabs_of_a_profile_keep_both_changes(team):
    first, second = (OpenForm(team.member, team.member.browser.get(reverse("profile")), "Save") for _ in "12")

    first.send(wants_digest=[])
    second.send(name="Mel")

    team.member.user.refresh_from_db()
    assert (team.member.user.name, team.member.user.wants_digest) == ("Mel", False)


def test_prices_that_two_admins_set_are_both_kept(team):
    def row(place, model, price):
        values = {"model": model, "input": price, "cached": price, "output": price}
        return {f"form-{place}-{name}": value for name, value in values.items()}

    first, second = (open_form(person, "Save", "prices") for person in (team.owner, team.admin))

    first.send(currency="EUR", **row(1, "small", 1))
    second.send(**row(0, "*", 2))

    shown = open_form(team.owner, "Save", "prices").values
    assert [shown[name] for name in ("currency", "form-0-model", "form-0-input", "form-1-input")] == [
        "EUR",
        "small",
        "1.0",
        "2.0",
    ]


def test_a_role_is_not_set_over_one_that_its_page_did_not_show(team):
    member, admin = team.member, team.admin
    form = open_form(admin, "Save", "members", q="member@")
    members.change_role(member.membership, Role.VIEWER, actor=team.owner.actor)

    assert "was made viewer" in said(form.send(role="curator"))
    assert member.actor.role == Role.VIEWER


def test_the_operators_form_keeps_what_changed_meanwhile(team):
    team.owner.user.is_operator = True
    team.owner.user.save()
    page = team.owner.browser.get(f"/admin/workspaces/workspace/{team.workspace.pk}/change/")
    team.owner.submit("seat_limit", limit=5)

    sent = {"seen": page.context["adminform"].form["seen"].value(), "seat_limit": ""}
    assert 'name="seen"' in page.text
    assert team.owner.browser.post(page.wsgi_request.path, sent).status_code == 302

    team.workspace.refresh_from_db()
    assert team.workspace.seat_limit == 5


def test_removing_an_admin_names_them_and_does_what_it_says(team):
    tokens.issue_token(actor=team.admin.actor)
    early = open_form(team.owner, "Remove", "members")
    invite({"new@example.com": Role.MEMBER}, actor=team.admin.actor)
    assert "Nothing was changed" in said(early.send())

    form = open_form(team.owner, "Remove", "members")
    question = form.form.get("hx-confirm")
    form.send()

    assert question.startswith("Remove Admin?")
    assert "1 open invitation is revoked" in question
    assert "SCIM token that they made is revoked" in question
    assert not team.workspace.invitations.exists()
    assert tokens.connection_of(team.workspace).digest == ""


def test_a_scim_token_that_the_page_did_not_show_is_not_revoked(team):
    tokens.issue_token(actor=team.owner.actor)
    form = open_form(team.admin, "Revoke", "scim")
    tokens.issue_token(actor=team.owner.actor)

    assert "a new token was made" in said(form.send())
    assert tokens.connection_of(team.workspace).digest


def test_sign_on_forms_do_not_undo_another_admins_provider_or_rules(team):
    config = {"issuer": "https://one.example", "client_id": "a"}
    connection = Connection.objects.create(workspace=team.workspace, protocol="oidc", config=config)
    provider = open_form(team.admin, "Save", "set_up_oidc")
    rules, remove = (open_form(team.admin, button, "signon") for button in ("Save the rules", "Remove"))
    newer = config | {"issuer": "https://two.example"}
    Connection.objects.update(config=newer, revision=connection.revision + 1, role=Role.VIEWER)

    assert "It is now https://two.example" in words_on(provider.send(secret="another"))
    assert "Nothing was changed" in said(remove.send())
    rules.send()

    connection.refresh_from_db()
    assert (connection.config, connection.role) == (newer, Role.VIEWER)
