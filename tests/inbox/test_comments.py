import json
from importlib import import_module

import pytest

from memories.inbox.models import Comment, Notification
from memories.review.models import Concern
from memories.search import sql
from tests.support.cast import said
from tests.support.forms import open_form, words_on
from tests.teamwork.agents import Agent
from tests.transfer import files
from workspaces.actions.domains import create_domain
from workspaces.models import User
from workspaces.tenancy import scope


def comment(person, memory, text):
    return person.ok("POST", f"memories/{memory}/comments", {"text": text})


def inbox(person, **query):
    return [one.kind for one, *_ in person.visit("inbox", **query).context["rows"]]


def test_a_comment_is_on_both_pages_and_no_agent_is_served_it(team, memory):
    team.curator.react(memory, "wrong")
    team.teammate.submit("comment", memory, text="**Ask** the quokka <script>x</script>")
    kept = comment(team.curator, memory, "The key is ghp_" + "a1B2" * 9)

    for page in ("memory", "review_item"):
        assert "<strong>Ask</strong> the quokka &lt;script" in team.viewer.visit(page, memory).text
    assert "[redacted" in kept["text"]
    assert [one["author"] for one in team.viewer.ok("GET", f"memories/{memory}/comments")["results"]] == [
        *("Curator", "Teammate")
    ]
    told = [team.member.tool("lore_search", query=query) for query in (memory, "zanzibar")]
    assert "quokka" not in str([told, Agent(team.member).start(), team.member.read(memory)])
    assert team.member.search("quokka") == []
    assert team.member.api("POST", f"memories/{memory}/comments", {"text": " "}).json()["field"] == "text"


def test_mentions_go_by_name_or_address_and_not_by_guesswork(team, memory):
    people = {name: team.add(name) for name in ("Ann Lee", "Ann Roy", "Bo", "Zoe Unal")}
    User.objects.filter(name="Zoe Unal").update(name="Zoë Ünal")
    expected = {
        "@Ann Lee, look": {"Ann Lee"},
        "(@ann roy) and @BO.": {"Ann Roy", "Bo"},
        f"@{people['Bo'].user.email}!": {"Bo"},
        "@zoë?": {"Zoe Unal"},
        "@Ann is either": set(),
        "`@Bo` and ```\n@Bo\n``` are code": set(),
        "me@bo.example, @bo/pkg and @Bob are others": set(),
    }

    for text, names in expected.items():
        made = comment(team.teammate, memory, text)["id"]
        with team.scope():
            told = set(
                Notification.objects.filter(comment=made, kind="mention").values_list(
                    "recipient_id", flat=True
                )
            )
        assert told == {people[name].user.pk for name in names}, text
    assert '<span class="mention">@Ann Lee</span>, look' in team.viewer.visit("memory", memory).text
    assert words_on(team.member.visit("mentionable", memory, find="ro")).count("Ann") == 1


def test_the_inbox_holds_what_concerns_me_until_i_have_read_it(team, memory):
    team.teammate.react(memory, "wrong", "It moved")
    team.curator.decide(memory, "assign", assignee=team.teammate.user.email)
    comment(team.curator, memory, "@Teammate, please")

    assert (inbox(team.member), inbox(team.teammate), inbox(team.curator)) == (
        *(["comment", "flag"], ["mention", "assignment"], []),
    )
    assert "flagged it as wrong: It moved" in words_on(team.member.visit("inbox"))
    team.teammate.visit("review_item", memory)
    assert inbox(team.teammate, show="unread") == []
    form = open_form(team.member, "Mark all read", "inbox")
    comment(team.teammate, memory, "Later")
    form.send()
    assert inbox(team.member, show="unread") == ["comment"]


def test_an_author_sees_what_became_of_a_proposal_and_why(team, memory):
    def propose(body):
        return team.teammate.api("PATCH", f"memories/{memory}", {"body": body}).status_code

    def states():
        return [one.state for one in team.teammate.visit("inbox", show="proposals").context["proposals"]]

    propose("Use sh")
    assert states() == ["Waiting"]
    open_form(team.curator, "Decline it", "review_item", memory).send(reason="Not on Windows")
    assert "Curator said why: Not on Windows" in words_on(team.teammate.visit("memory", memory))
    assert propose("Use sh") == 409

    propose("Use zsh")
    for decision in ("retire", "revive"):
        team.curator.decide(memory, decision)
    assert propose("Use zsh") == 202
    approved = team.curator.submit("decide", memory, choice="approve")

    assert states() == ["Approved", "Lapsed", "Declined"]
    assert inbox(team.teammate) == ["approved", "lapsed", "declined"]
    team.curator.browser.post(next(iter(approved.context["messages"])).extra_tags)
    assert (states()[0], inbox(team.teammate)) == ("Waiting", ["lapsed", "declined"])


def test_what_an_earlier_version_declined_stays_declined(team, memory):
    team.teammate.ok("PATCH", f"memories/{memory}", {"body": "Use sh"})
    team.curator.decide(memory, "decline")
    with team.scope(), scope.writing():
        Concern.objects.update(is_dismissed=False)
        sql.rows(import_module("memories.inbox.migrations.0002_declined_proposals").MARK)

    assert team.teammate.api("PATCH", f"memories/{memory}", {"body": "Use sh"}).status_code == 409


def test_comments_and_news_follow_their_memory_into_a_restricted_domain(team, memory):
    create_domain(
        name="Secret", is_restricted=True, members=[team.curator.membership], actor=team.owner.actor
    )
    comment(team.curator, memory, "Before, @Teammate")

    team.curator.submit("move_one", memory, target="secret")

    assert "Teammate cannot read" in comment(team.curator, memory, "After, @Teammate")["notices"][0]
    for person in (team.member, team.teammate):
        assert inbox(person) == []
        assert "inbox-count" not in person.visit("memories").text
    assert len(team.curator.ok("GET", f"memories/{memory}/comments")["results"]) == 2
    assert "Teammate" not in team.curator.visit("mentionable", memory).text


@pytest.mark.parametrize(("who", "status"), [("teammate", 204), ("curator", 204), ("member", 403)])
def test_a_comment_is_deleted_by_its_author_or_a_curator(team, memory, who, status):
    made = comment(team.teammate, memory, "Oops")["id"]

    assert getattr(team, who).api("DELETE", f"memories/{memory}/comments/{made}").status_code == status
    assert inbox(team.member) == ["comment"] * (status == 403)


def test_comments_are_exported_imported_and_erased_with_their_memory(team, rivals, memory):
    comment(team.teammate, memory, "Look, @Member")
    exported = files.export(team.owner)

    files.send(rivals.owner, {"export.jsonl": exported})

    def comments_in(export):
        return [line["comments"] for line in map(json.loads, export.splitlines()) if "comments" in line]

    assert comments_in(files.export(rivals.owner)) == comments_in(exported)
    assert comments_in(exported)[0][0]["text"] == "Look, @Member"
    assert "comments" in said(team.member.submit("erase", memory))
    with team.scope():
        assert Comment.objects.count() == Notification.objects.count() == 0
