from hypothesis import given
from hypothesis import strategies as st

from memories.agent_text import tokens
from memories.teamwork.brief import Section, fit
from tests.support.cast import later
from tests.teamwork.agents import REPO, Agent


def brief(person, budget=1200):
    return person.ok("GET", f"brief?repo={REPO}&budget={budget}")


def ids(listed):
    return [one["id"] for one in listed]


def rule(team, title, **fields):
    short_id = team.curator.learn(title, **fields)
    team.curator.decide(short_id, "pin")
    return short_id


def test_an_empty_workspace_has_nothing_to_say(team, agent):
    assert brief(team.viewer)["text"] == ""
    assert "no house rules" in team.viewer.full_tool("lore_brief")
    assert agent.start() == ""


def test_it_holds_what_bears_on_this_repository_and_this_person(team, agent):
    everywhere, here = rule(team, "Never force-push"), rule(team, "Money is an integer", repo=REPO)
    rule(team, "Use tabs", repo="acme/other")
    decision = team.teammate.learn("Events use an outbox", kind="decision", repo=REPO, why="No lost events")
    news = team.teammate.learn("The feed is Latin-1", repo=REPO)
    team.teammate.learn("Imported long ago", repo=REPO, source="notes.md")
    team.teammate.learn("News elsewhere", repo="acme/other")
    for fields in ({"repo": REPO}, {"assignee": "Member"}, {"assignee": "me", "repo": REPO}, {"repo": "a/b"}):
        team.teammate.ok("POST", "tickets", {"title": "Work", **fields})
    Agent(team.teammate, branch="theirs").edit("a.py")

    given = brief(team.member)

    sections = [ids(given[name]) for name in ("rules", "decisions", "recent", "tickets")]
    assert sections == [[here, everywhere], [decision], [news], ["T-2", "T-1"]]
    assert all(part in given["text"] for part in (f"\n[{here}] ", "> Why: No lost events", "theirs,,a.py"))
    assert agent.start() == given["text"]


def test_a_long_import_buries_neither_what_was_decided_here_nor_another_file(team):
    decided = team.member.learn("Events use an outbox", kind="decision", repo=REPO)
    record = team.member.learn("One zone for each stack", kind="decision", repo=REPO, source="adr/1.md")
    rules = [
        {
            "title": f"Rule {number}",
            "body": "Mind it",
            "kind": "convention",
            "repo": REPO,
            "source": "rust.mdc",
        }
        for number in range(30)
    ]
    first, second, *_ = team.member.ok("POST", "memories/bulk", {"memories": rules})["ids"]

    assert ids(brief(team.member)["decisions"])[:4] == [decided, first, record, second]


def test_it_holds_what_is_most_used_and_true_everywhere_and_leaves_a_folders_memories_for_later(team, agent):
    helped, sought = (team.teammate.learn(title, repo=REPO) for title in ("Money is in cents", "Use pnpm"))
    team.owner.react(helped, "helped")
    local = [
        {"paths": ["src/feed/"]},
        {"paths": ["**/*.sql"]},
        {"source": "src/feed/CLAUDE.md"},
        {"source": "docs/feed.md"},
        {"title": "Keep src/feed/parse.py pure"},
    ]
    for number, fields in enumerate(local):
        team.teammate.learn(**{"title": f"Feed {number}", "kind": "convention", "repo": REPO} | fields)
    top = team.teammate.learn("Versions are pinned", kind="convention", repo=REPO, paths=["package.json"])
    team.work()
    for person in (team.member, team.owner):
        person.search("Use pnpm", repo=REPO)

    with later(30):
        given = brief(team.member)

    assert [ids(given[name]) for name in ("used", "decisions", "recent")] == [[helped, sought], [top], []]


def test_one_subject_does_not_crowd_out_the_others(team, no_encoder):
    titles = ["Events use an outbox", "Money is in cents", *(f"Paywell needs header X{n}" for n in range(9))]
    outbox, money, *_, newest = (team.teammate.learn(title, kind="decision", repo=REPO) for title in titles)

    assert ids(brief(team.member)["decisions"])[:3] == [newest, money, outbox]


def test_old_news_drops_out_and_warnings_are_shown(team):
    rule(team, "Never force-push")
    team.teammate.learn("The feed is Latin-1", repo=REPO)

    with later(100):
        given = brief(team.member)

    assert given["recent"] == []
    assert "WARNING overdue" in given["text"]


def test_many_long_rules_keep_to_the_budget_and_leave_room_for_the_rest(team):
    for number in range(12):
        rule(team, f"Rule {number}", body=f"Rule {number} is long. " * 100)
    decision = team.teammate.learn("Events use an outbox", kind="decision", repo=REPO)

    small, large = brief(team.member, 600), brief(team.member, 3000)

    assert (small["tokens"] <= 600, len(large["rules"])) == (True, 12)
    assert f"({12 - len(small['rules'])} more left out)" in small["text"]
    assert ids(small["decisions"]) == [decision]
    assert team.member.api("GET", "brief?budget=5").json()["field"] == "budget"


@given(st.lists(st.lists(st.text(min_size=1, max_size=300), max_size=6), max_size=4), st.integers(0, 400))
def test_fitting_never_passes_the_budget_nor_leaves_out_what_would_fit(entries, budget):
    sections = [Section("Heading", 0.25, some) for some in entries]
    roomy = [Section("Heading", 0.25, some) for some in entries]

    assert tokens(fit("Preamble", sections, budget)) <= budget
    fit("Preamble", roomy, 10_000)
    assert [len(one.shown) for one in roomy] == list(map(len, entries))
