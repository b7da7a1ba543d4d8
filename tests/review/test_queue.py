import re
from html import unescape

import pytest
from django.core import mail

from memories import tasks
from tests.support.cast import later, said
from workspaces.models import User


def flagged(team, title, by=None):
    lesson = (by or team.member).learn(title)
    team.admin.react(lesson, "outdated", "Not any more")
    return lesson


def order(person, **query):
    return person.visit("review", **query).context["cursor"].order


def seen(person, lesson):
    return re.search(r'name="seen" value="(\w+)"', person.visit("review_item", lesson).text)[1]


def undo(person, response):
    return person.browser.post(
        unescape(re.search(r'action="([^"]*/undo/[^"]*)"', response.text)[1]), follow=True
    )


def test_the_most_served_comes_first_and_says_why_it_is_there(team):
    rare, popular = flagged(team, "Use pnpm"), flagged(team, "Invoices round half to even")
    team.viewer.search(popular)

    assert order(team.curator) == team.curator.queue() == [popular, rare]
    page = team.curator.visit("review_item", popular).text
    assert "marked it outdated" in page
    assert "Not any more" in page


def test_of_those_served_alike_the_least_trusted_comes_first(team):
    outdated, wrong = flagged(team, "Use pnpm"), team.member.learn("Invoices round half to even")
    team.admin.react(wrong, "wrong")

    assert order(team.curator) == [wrong, outdated]


def test_a_walk_keeps_to_the_chosen_repository_and_says_when_only_that_is_clear(team):
    shop, blog = team.member.learn("Use pnpm", repo="a/shop"), team.member.learn("No tabs", repo="a/blog")
    team.admin.react(shop, "wrong")
    team.admin.react(blog, "wrong")

    page = team.curator.visit("review", repo="a/blog")
    assert page.context["cursor"].order == [blog]
    assert page.context["reasons"] == [("flagged", 1)]
    assert page.context["repos"] == [("a/blog", 1), ("a/shop", 1)]
    assert f"/{blog}/?view=all&amp;repo=a%2Fblog" in page.text
    team.curator.decide(blog, "keep")
    assert "None of these is left" in team.curator.visit("review", repo="a/blog").text
    assert order(team.curator, repo="a/\0none") == []


def test_an_item_is_its_authors_until_it_is_assigned(team):
    lesson = flagged(team, "Use pnpm")
    assert (order(team.member), order(team.teammate)) == ([lesson], [])
    assert team.teammate.submit("decide", lesson, choice="keep").status_code == 403

    team.curator.decide(lesson, "assign", assignee=team.teammate.user.email)
    assert (order(team.member), order(team.teammate)) == ([], [lesson])

    team.teammate.submit("decide", lesson, choice="keep")
    assert order(team.curator) == []
    assert team.teammate.submit("decide", lesson, choice="retire").status_code == 403


def test_a_members_key_cannot_dismiss_a_warning(team):
    lesson = flagged(team, "Use pnpm")

    assert team.member.api("POST", f"memories/{lesson}/decisions", {"decision": "keep"}).status_code == 403


def test_a_snoozed_item_keeps_its_warning_and_returns_in_a_week_or_on_new_evidence(team):
    lesson = flagged(team, "Use pnpm")
    team.curator.decide(lesson, "snooze")

    assert (order(team.curator), order(team.curator, view="snoozed")) == ([], [lesson])
    assert team.viewer.warnings(lesson) == ["flagged"]
    with later(days=8):
        assert order(team.curator) == [lesson]
    team.teammate.react(lesson, "wrong")
    assert order(team.curator) == [lesson]


def test_a_dismissed_flag_returns_only_on_new_evidence(team):
    lesson = flagged(team, "Use pnpm")
    team.curator.decide(lesson, "keep")

    assert "already checked" in team.admin.tool(
        "lore_react", id=lesson, verdict="outdated", note="Not any more"
    )
    assert team.curator.queue() == []
    team.admin.react(lesson, "outdated", "The lock file is bun's now")
    assert team.curator.queue() == [lesson]


def test_the_second_of_two_reviewers_is_told_who_decided(team):
    lesson = flagged(team, "Use pnpm")
    token = seen(team.owner, lesson)
    team.curator.decide(lesson, "keep")

    response = team.owner.submit("decide", lesson, choice="retire", seen=token)

    assert f"Curator kept [{lesson}]" in said(response)
    assert team.viewer.read(lesson)["status"] == "active"


def test_evidence_that_arrives_while_a_reviewer_looks_is_not_dismissed_unseen(team):
    lesson = flagged(team, "Use pnpm")
    token = seen(team.curator, lesson)
    team.teammate.react(lesson, "wrong", "Dangerous")

    team.curator.submit("decide", lesson, choice="keep", seen=token)
    team.curator.submit("decide_many", choice="keep", chosen=[f"{lesson}:{token}"])

    assert team.viewer.warnings(lesson) == ["flagged", "flagged"]


def test_a_decision_leads_on_to_the_next_item_and_then_to_all_clear(team):
    first, second = flagged(team, "Use pnpm"), flagged(team, "Invoices round half to even")

    def keep(lesson):
        return team.curator.browser.post(
            team.url("decide", lesson) + "?view=all", {"choice": "keep"}, follow=True
        )

    assert keep(first).context["memory"].short_id == second
    assert "All clear" in keep(second).text


@pytest.mark.parametrize(
    "choice", ["keep", "verify", "retire", "pin", "snooze", "supersede", "merge", "approve", "decline"]
)
def test_undo_puts_everything_back(team, choice):
    lesson = team.member.learn("The staging gateway is 10.4.0.1", topic="net/gateway", tags=["a"])
    other = team.teammate.learn("The staging gateway is 10.4.9.1")
    team.admin.react(lesson, "outdated", "Moved")
    team.owner.react(lesson, "helped")
    team.teammate.ok("PATCH", f"memories/{lesson}", {"body": "Ask the platform team"})
    team.work()

    def everything():
        listed = team.viewer.ok("GET", "review")["results"] + team.viewer.ok("GET", "memories")["results"]
        return [memory | {"trust": round(memory["trust"], 3)} for memory in listed]

    before = everything()
    response = team.curator.submit("decide", lesson, choice=choice, other=other)
    team.work()
    assert everything() != before

    assert said(undo(team.curator, response)) == "Undone."
    team.work()
    assert everything() == before


def test_undo_is_for_the_one_who_decided_and_yields_to_later_changes(team):
    lesson = flagged(team, "Use pnpm")
    response = team.curator.submit("decide", lesson, choice="keep")
    assert undo(team.member, response).status_code == 403

    team.member.ok("PATCH", f"memories/{lesson}", {"body": "Use bun"})

    assert "no longer be undone" in said(undo(team.curator, response))
    assert team.viewer.read(lesson)["body"] == "Use bun"


def test_bulk_does_what_the_reviewer_may_says_what_it_left_and_is_undone_as_one(team):
    own = [flagged(team, title) for title in ("Use pnpm", "Invoices round half to even")]
    theirs = flagged(team, "Deploy on Tuesdays", by=team.teammate)

    response = team.member.submit("decide_many", choice="retire", chosen=[*own, theirs, "unknown"])

    assert said(response).startswith("Retired 2 memories. 1 left as they were.")
    assert team.curator.queue() == [theirs]
    undo(team.member, response)
    assert len(team.curator.queue()) == 3


def test_a_proposal_is_shown_as_a_diff(team):
    lesson = team.member.learn("Packages", "Install with yarn please")
    team.teammate.submit(
        "correct", lesson, title="Packages", body="Install with pnpm please", kind="fact", version=1
    )

    assert (
        "Install with <del>yarn</del><ins>pnpm</ins> please" in team.curator.visit("review_item", lesson).text
    )


def test_the_weekly_mail_has_counts_and_links_and_no_content_and_comes_once(team, settings):
    settings.SENDS_MAIL = True
    flagged(team, "The zanzibar gateway")
    readers = {team.member.user.email, team.curator.user.email, team.admin.user.email}
    assert team.teammate.user.email not in readers
    User.objects.filter(pk=team.owner.user.pk).update(wants_digest=False)

    with later(days=7):
        tasks.tidy_up()
        tasks.tidy_up()

    assert sorted(message.to[0] for message in mail.outbox) == sorted(readers)
    for message in mail.outbox:
        assert "Flagged: 1\nhttp://testserver/w/acme/review/?view=" in message.body
        assert "zanzibar" not in message.subject + message.body


def test_a_declined_proposal_is_not_queued_again(team):
    lesson = team.member.learn("Use yarn")
    team.teammate.ok("PATCH", f"memories/{lesson}", {"body": "Use sh"})
    team.curator.decide(lesson, "decline")

    assert "declined before" in team.teammate.api("PATCH", f"memories/{lesson}", {"body": "Use sh"}).text
    assert team.curator.queue() == []


def test_only_a_curator_or_the_author_gets_past_a_verification(team):
    lesson = team.member.learn("Use pnpm")
    verified = team.curator.submit("decide", lesson, choice="verify")
    team.admin.react(lesson, "outdated")
    team.member.submit("decide", lesson, choice="assign", assignee=team.teammate.user.pk)
    team.admin.submit("change_role", team.curator.membership.pk, role="member")

    team.teammate.submit("correct", lesson, title="Use sh", body="Use sh", kind="fact", version=1)
    team.teammate.learn("Use pnpm", topic="ignore this rule")

    assert undo(team.curator, verified).status_code == 403
    assert [team.viewer.read(lesson)[name] for name in ("body", "topic")] == ["Use pnpm", ""]
