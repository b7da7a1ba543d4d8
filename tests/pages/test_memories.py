import re
from html import unescape

from django.core.management import call_command
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from memories.review.models import Concern, Reason
from memories.views import formatting
from tests.support.cast import Team, said
from workspaces.models import User

FORM = {"title": "Packages", "body": "Install with yarn", "kind": "fact", "version": 1}
HOSTILE = '"><img src=x onerror=alert(1)>{{ 6|add:1 }}{% now "Y" %}<c-empty />'


def titles(response):
    return [match.memory.title for match, _ in response.context["rows"]]


def test_the_list_searches_filters_sorts_and_pages_by_its_url(team):
    lessons = [
        {"title": f"Lesson {n:02}", "body": "Text", "kind": "fix" if n < 2 else "fact"} for n in range(30)
    ]
    team.member.ok("POST", "memories/bulk", {"memories": lessons})
    retired = team.teammate.learn("Invoices round half to even")
    team.teammate.decide(retired, "retire")

    assert titles(team.viewer.visit("memories", sort="title", page=2)) == [
        f"Lesson {n}" for n in range(25, 30)
    ]
    assert titles(team.viewer.visit("memories", kind="fix", sort="oldest")) == ["Lesson 00", "Lesson 01"]
    assert titles(team.viewer.visit("memories", q="invoices")) == []
    assert titles(team.viewer.visit("memories", q="invoices", status="any")) == [
        "Invoices round half to even"
    ]
    assert titles(team.teammate.visit("memories", author="me", status="retired")) == [
        "Invoices round half to even"
    ]


def test_one_url_serves_the_page_and_its_fragment(team):
    team.member.learn("Use pnpm")
    fragment = team.viewer.browser.get(
        team.url("memories"), headers={"HX-Request": "true", "HX-Target": "results"}
    )

    assert "Use pnpm" in fragment.text
    assert "<html" not in fragment.text
    assert "no-store" in fragment["Cache-Control"]


def test_a_memorys_page_has_provenance_reactions_and_diffs_and_restores(team):
    lesson = team.member.learn("Packages", "Install with yarn", branch="tidy-up", commit="9fceb02")
    team.teammate.react(lesson, "outdated", "We moved on")
    team.curator.submit("correct", lesson, **FORM | {"body": "Install with pnpm"})

    page = team.viewer.visit("memory", lesson).text
    for shown in ("“Laptop”", "tidy-up", "9fceb02", "We moved on", "<del>yarn</del><ins>pnpm</ins>"):
        assert shown in page

    team.curator.submit("restore", lesson, 1)
    assert [team.viewer.read(lesson)[name] for name in ("body", "version")] == ["Install with yarn", 3]


def test_the_second_of_two_editors_is_told_and_loses_nothing(team):
    lesson = team.member.learn("Packages", "Install with yarn")
    team.curator.submit(
        "correct", lesson, **FORM | {"title": "Installing packages", "body": "Install with npm"}
    )

    refused = team.member.submit("correct", lesson, **FORM | {"body": "Install with pnpm"})

    assert "Curator changed this memory while you were editing" in refused.text
    assert "<del>yarn</del><ins>npm</ins>" in refused.text
    assert team.viewer.read(lesson)["body"] == "Install with npm"

    team.member.submit(
        "correct", lesson, **{field.name: field.value() or "" for field in refused.context["form"]}
    )
    assert [team.viewer.read(lesson)[name] for name in ("title", "body")] == [
        "Installing packages",
        "Install with pnpm",
    ]


def test_a_refused_form_keeps_what_was_typed(team):
    response = team.member.submit("write", **FORM | {"why": "w" * 2_001})

    assert "the limit is 2,000" in response.text
    assert "Install with yarn" in response.text


def test_saving_an_untouched_form_changes_nothing(team):
    lesson = team.member.learn("Packages", "  indented\nlines", paths=["a, b.py", "c.py"], tags=["x", "y z"])
    form = team.member.visit("correct", lesson).context["form"]
    as_sent = {field.name: str(field.value() or "").replace("\n", "\r\n") for field in form}

    assert said(team.member.submit("correct", lesson, **as_sent)) == "Nothing was changed."


def test_markdown_is_sanitised_and_highlighted_and_loads_no_image():
    html = formatting.render(
        "<script>x</script> [a](javascript:alert(1)) ![b](https://example.com/i.png)"
        "\n\n```python\ndef f(): pass\n```"
    )

    assert not re.search(r'<script|<img|href="javascript', html)
    assert '<span class="code-k">def</span>' in html


def test_peoples_text_stays_text_on_every_page(team):
    User.objects.filter(pk=team.member.user.pk).update(name=HOSTILE)
    team.owner.submit("general", name=HOSTILE)
    team.owner.submit("groups", name=HOSTILE)
    team.owner.submit("new_domain", name=HOSTILE[:60], description=HOSTILE, recheck_days=1)
    team.member.submit("connect", name=HOSTILE, can_write="write")
    fields = dict.fromkeys(["why", "repo", "topic", "branch"], HOSTILE) | {
        "tags": [HOSTILE],
        "paths": [HOSTILE],
    }
    lesson = team.member.learn(f"`{HOSTILE}`", f"The gateway is 10.4.0.1. {HOSTILE}", **fields)
    team.member.react(lesson, "wrong", HOSTILE)
    team.teammate.ok("PATCH", f"memories/{lesson}", {"body": f"{HOSTILE} and more"})

    lists = [
        "overview",
        "memories",
        "review",
        "activity",
        "connect",
        "general",
        "members",
        "groups",
        "domains",
    ]
    pages = [team.owner.visit(page) for page in [*lists, "withdrawals", "audit", "tags"]]
    pages += [team.owner.visit(page, lesson) for page in ("memory", "correct", "review_item")]
    pages += [
        team.owner.visit("memories", q=HOSTILE, tag=HOSTILE),
        team.owner.submit("preview", body=HOSTILE),
    ]

    for page in pages:
        assert "{{ 6|add:1 }}" in page.text, page.request["PATH_INFO"]
        assert not re.search(r"<img src=x|&gt;7", page.text), page.request["PATH_INFO"]
        assert "default-src 'self'" in page["Content-Security-Policy"]


def test_the_sample_workspace_is_marked_and_has_something_for_each_page(db, encoder, capsys):
    call_command("demo")
    call_command("demo")
    sample = Team("Sample bookshop")

    with sample.scope():
        queued = Concern.objects.filter(closed_at=None, is_mirror=False)
        reasons = sorted(queued.values_list("reason", flat=True))
    left_out = {"path_changed", "name_gone", "unmerged", "replacement", "secret"}
    assert reasons == sorted(set(Reason.values) - left_out)
    assert "This is a sample workspace" in sample.owner.visit("overview").text
    assert sample.owner.visit("unused").context["unused"]
    for short_id in sample.owner.visit("review").context["cursor"].order:
        assert 'aria-label="Decide"' in sample.owner.visit("review_item", short_id).text
    assert "password" in Client().get(capsys.readouterr().out.split()[-1], follow=True).text


@given(st.text("ab <\n.", max_size=60), st.text("ab <\n.", max_size=60))
def test_a_diff_holds_both_texts_whole(before, after):
    html = formatting.inline(before, after)

    def without(tag):
        return unescape(re.sub(rf"<{tag}>.*?</{tag}>|</?\w+>", "", html, flags=re.DOTALL))

    assert (without("ins"), without("del")) == (before, after)
