"""Small things that would stop or mislead someone."""

from datetime import timedelta
from smtplib import SMTPRecipientsRefused

import pytest
from django.test import Client
from django.utils import timezone

from memories.teamwork import feed
from tests.curation.lists import fill
from tests.scim.provider import prove
from tests.support.cast import Team, said
from tests.support.forms import document, words_on
from tests.transfer import files
from workspaces import mail
from workspaces.actions.domains import change_domain, create_domain
from workspaces.actions.groups import create_group, set_group_members, set_group_role
from workspaces.actions.invitations import invite, link_to
from workspaces.actions.members import add_member
from workspaces.actions.seats import impose_seat_limit
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.sso.models import Connection

pytestmark = pytest.mark.usefixtures("no_encoder")


def test_going_back_after_signing_out_is_an_error_that_the_page_answers_by_reloading(team):
    headers = {"HX-Request": "true", "HX-History-Restore-Request": "true"}

    assert Client().get(team.url("memories"), headers=headers).status_code == 401


def test_nobody_is_invited_or_let_in_who_could_not_pass_the_sign_on(team):
    (earlier,) = invite({"early@example.com": Role.MEMBER}, actor=team.owner.actor)
    script = team.admin.with_new_key(is_admin=True)
    prove(team, "acme.example")
    Connection.objects.create(workspace=team.workspace, protocol="oidc", config={}, required_of="everyone")

    assert "cannot sign in" in script.api("POST", "invitations", {"email": "guest@example.com"}).text
    assert script.api("POST", "invitations", {"email": "new@acme.example"}).status_code == 201
    joined = Client().post(link_to(earlier), {"name": "Early", "password": "a long sample password"})
    assert "cannot sign in" in words_on(joined)


def test_an_admin_is_asked_before_changing_the_group_that_makes_them_one(team):
    group = create_group("Leads", actor=team.owner.actor)
    set_group_role(group, Role.ADMIN, actor=team.owner.actor)
    set_group_members(group, [team.member.membership, team.admin.membership], actor=team.owner.actor)

    assert "makes you an admin" in team.member.visit("edit_group", group.pk).text
    assert "makes you an admin" not in team.admin.visit("edit_group", group.pk).text


def test_an_import_or_a_bulk_change_is_one_row_of_the_feed_and_no_row_is_a_bare_id(team, monkeypatch):
    monkeypatch.setattr(feed, "BATCH", 8)
    erased = team.teammate.learn("Soon gone")
    team.teammate.api("DELETE", f"memories/{erased}")
    fill(team.curator, 6)
    files.send(
        team.member, {"notes.md": "".join(f"# Part {n}\n\nThe text of part {n}.\n\n" for n in range(20))}
    )

    page = team.viewer.visit("activity")

    assert [row["count"] for row in page.context["events"]] == [20, 6, 1, 1]
    assert "imported 20 memories" in words_on(page)
    assert erased not in words_on(page)
    monkeypatch.setattr(feed, "ROWS", 2)
    older = team.viewer.visit("activity", before=team.viewer.visit("activity").context["more_before"])
    assert [row["event"].action for row in older.context["events"]] == ["erased", "learned"]


def test_a_renamed_domains_first_name_is_free_unless_that_would_open_what_is_restricted(team):
    owner = team.owner.actor
    for name, is_restricted in (("Ops", False), ("Pay", True)):
        change_domain(
            create_domain(name=name, is_restricted=is_restricted, actor=owner),
            name=f"Old {name}",
            actor=owner,
        )

    create_domain(name="Ops", actor=owner)

    assert [team.member.actor.domain(name).name for name in ("ops", "old-ops")] == ["Ops", "Old Ops"]
    with pytest.raises(Invalid, match="which is restricted"):
        create_domain(name="Pay", actor=owner)
    assert create_domain(name="Pay", is_restricted=True, actor=owner).slug == "pay"


def test_a_workspace_is_deleted_by_its_name_as_shown_and_then_looks_deleted(team):
    other = Team("Two  spaces")
    add_member(team.member.user, Role.MEMBER, actor=other.owner.actor)

    other.owner.submit("delete_workspace", name="Two spaces")

    assert "Two spacesDeleted" in words_on(team.member.visit("memories"))


def test_the_board_finds_a_ticket_by_its_id(team):
    for title in ("First", "Second"):
        team.member.ok("POST", "tickets", {"title": title})

    board = words_on(team.member.visit("board", q="T-2"))

    assert ("First" in board, "Second" in board) == (False, True)


def test_metrics_keep_their_tab_take_a_day_from_further_east_and_count_a_client_once(team):
    team.member.learn("The kiln")
    for client in ("codex", "codex-mcp-client"):
        team.member.send("POST", "/api/v1/search", {"query": "kiln"}, **{"User-Agent": client})
    tomorrow = timezone.localdate() + timedelta(days=1)

    gaps = document(team.member.visit("gaps", show="closed"))

    assert gaps.xpath("//form[@class='filters']/input[@name='show']/@value") == ["closed"]
    assert all("show=closed" in link for link in gaps.xpath("//details[contains(@class, 'period')]//a/@href"))
    usage = team.member.visit("usage", since=tomorrow, until=tomorrow, client="codex")
    assert [rank.text for rank in usage.context["clients"]] == ["2"]


def test_what_is_typed_for_a_repository_has_to_look_like_one(team):
    for route, fields in (("enable_webhook", {}), ("imports", {}), ("write", {"title": "A", "body": "B"})):
        assert "That is not a repository" in words_on(team.admin.submit(route, repo="not a repo!!", **fields))
    assert said(
        team.admin.submit(
            "new_ticket", title="A", type="task", priority="low", repo="git@host.example:a/b.git"
        )
    )


def test_refusals_are_in_plain_and_true_words(team):
    assert "Ask an owner" in team.admin.submit("seat_limit", limit=5).text
    impose_seat_limit(3, actor=team.owner.actor)
    assert "1 is free" in words_on(
        team.admin.submit("invite", pasted="a@example.com b@example.com", role="member")
    )
    assert "has run out" in words_on(Client().get("/accounts/password/reset/1-x/"))
    refused = SMTPRecipientsRefused({"a@example.com": (550, b"no such user")})
    assert mail._in_words(refused) == "The mail server refused the address: no such user (550)."
