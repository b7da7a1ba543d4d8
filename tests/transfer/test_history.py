"""Memories from commits: which commits, what is kept of each, and how they live beside the rest."""

import json
import random

import pytest

from memories.client.git import Git
from memories.client.notes import history, messages
from memories.conflicts import detect
from tests.drift.checkouts import ADDRESS, Checkout, code
from tests.drift.listings import Lister
from tests.support.cast import later
from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY, Agent
from tests.transfer.files import REPO, counts, imported, listed, send, undo

WHY = "Totals were wrong by a cent because each line was rounded by itself."
FIX = f"Round the total once\n\n{WHY}\nNow only the sum is rounded, since the tax office requires it."


def fix(title):
    return FIX.replace("Round the total once", title)


def test_an_explanation_is_kept_without_its_paperwork():
    said = messages.explain(
        f"fix(cart): round once (#12)\n\n## Summary\n\n{WHY}\n<!-- Describe it -->"
        "\nThe tax office\nrequires it, so we do.\n\n- Change total()\n- Change line()\n\n"
        "## Test plan\n\nRan it, and nothing failed.\n\n"
        "## Notes\n\n- [x] I have read the guide\n\nFixes #11\nCo-authored-by: Ada Byron\n <ada@example.com>"
    )
    assert said == ("fix(cart): round once", f"{WHY}\n\nThe tax office requires it, so we do.", WHY, "fix")


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (FIX, "fix"),
        (f"Merge pull request #3 from ada/cents\n\n{FIX}", "fix"),
        (
            'Revert "Cache prices"\n\nThis reverts commit 0123abc.\n\nIt showed old prices for a day.',
            "gotcha",
        ),
        (
            "Poll\n\nWe poll the bank because its webhooks cannot reach us, so we must keep a cursor.",
            "decision",
        ),
        ('Revert "Cache prices"\n\nThis reverts commit 0123abc.', None),
        ("Fix the total", None),
        (
            "Fix the IDs\n\nThey were wrong because they came from another account, and are now all right.",
            None,
        ),
        (fix("Release 2.1.0"), None),
        (fix("chore(deps): bump left-pad"), None),
        (fix("docs: explain rounding"), None),
        ("Add coupons\n\n" + "The cart takes a coupon, and shows an error if it is invalid. " * 5, None),
    ],
)
def test_only_a_commit_that_explains_something_is_taken(message, kind):
    said = messages.explain(message)
    assert (said and said.kind) == kind


def test_whatever_a_message_holds_what_is_kept_fits_a_memory():
    chance = random.Random(1)
    pieces = [WHY, "\n", "\n\n", "```", "- ", "## Testing", "<!--", "-->", "    ", "x" * 900, "Fix ", "因为"]
    found = [messages.explain("".join(chance.choices(pieces, k=30))) for _ in range(300)]
    assert len(kept := list(filter(None, found))) > 20
    assert all(
        0 < len(one.title) <= 200 and 0 < len(one.body) < 3_200 and len(one.why) <= 400 for one in kept
    )


def test_people_stay_out_and_code_stays_in():
    text = "As Ada Byron's test shows (ada@example.com), found by @ada, Ada Lang fails with @scope/name."
    assert messages.without_people(text, {"Ada Byron"}) == (
        "As a contributor's test shows ((an address)), found by a contributor, "
        "Ada Lang fails with @scope/name."
    )


def test_what_later_history_undid_is_skipped_and_moved_code_is_followed(tmp_path):
    checkout, made = Checkout.create(tmp_path), {}
    checkout.commit({"rewritten.py": "", "start.py": code("start")})
    for name in ("kept", "moved", "deleted", "rewritten", "reverted", "restored", "prose"):
        path = "notes.md" if name == "prose" else f"{name}.py"
        made[name] = checkout.commit({path: code(name)}, message=fix(name), push=False)
    (checkout.folder / "bot.py").write_text(code("bot"))
    checkout.git("add", "bot.py")
    checkout.git("commit", "--author=renovate[bot] <bot@example.com>", "--message", fix("bot"))
    # Their code stays, so only the messages tell.
    for name in ("reverted", "restored"):
        revert = checkout.commit(message=f"Undo\n\nThis reverts commit {made[name]}.", push=False)
    checkout.commit(message=f"Redo\n\nThis reverts commit {revert}.", push=False)
    checkout.commit({"rewritten.py": code("other")}, {"moved.py": "lib/new.py"}, ["deleted.py"])

    found, ended = history.read(Git(str(checkout.folder)), "HEAD", ADDRESS)

    paths = {one["title"]: one["paths"] for one in found.values()}
    assert paths == {"kept": ["kept.py"], "moved": ["lib/new.py"], "restored": ["restored.py"]}
    assert ended >= {f"commit:{made[name][:12]}" for name in ("deleted", "rewritten", "reverted")}
    shallow = checkout.clone("shallow", "--depth=1")
    assert history.read(Git(str(shallow.folder)), "HEAD", ADDRESS) == ({}, set())


@pytest.mark.committed
def test_history_is_imported_kept_current_by_anyone_and_undone(team, checkout):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    first = checkout.commit({"src/tax.py": code("tax")}, message=f"{FIX} The token {secret} still works.")
    checkout.git("switch", "--create", "side")
    checkout.commit({"side.py": code("side")}, message=fix("Not merged"), push=False)
    job = imported(checkout, "--history")
    [memory] = listed(team.member).values()
    assert (memory["why"], memory["paths"], memory["source_date"][:4]) == (WHY, ["src/tax.py"], "2023")
    assert (memory["commit"], memory["evidence_url"]) == (
        first,
        f"https://forge.invalid/acme/shop/commit/{first}",
    )
    assert secret not in json.dumps(memory)
    assert "No new commit" in checkout.lore("import", "--history").stdout
    # The released client would report whatever this lists as gone.
    assert team.member.ok("GET", f"imports/sources?repo={REPO}&checkout=true")["paths"] == []

    checkout.git("switch", "main")
    checkout.commit({"src/fee.py": code("fee")}, message=fix("Round fees"))
    checkout.commit(message=f"Undo\n\nThis reverts commit {first}.")
    synced = checkout.sync("--notes", LORE_KEY=team.teammate.secret)["notes"]
    assert (counts(synced), team.curator.queue()) == ({"added": 6, "retired": 1}, [])
    undo(team.teammate, synced)
    undo(team.member, job)
    assert listed(team.member) == {}


@pytest.mark.committed
def test_where_writes_are_held_commits_wait_in_a_preview_and_not_in_the_queue(team, checkout):
    team.set_policy(holds_writes=True)
    checkout.commit({"src/tax.py": code("tax")}, message=FIX)
    assert "left out" in checkout.sync("--history")["notices"][-1]
    job = imported(checkout, "--history")
    assert (job["state"], team.curator.queue()) == ("preview", [])


def of_commits(person, *memories):
    files = {f"commit:{place:012x}": json.dumps([one]) for place, one in enumerate(memories)}
    assert counts(send(person, files)) == {"added": len(memories)}
    found = listed(person)
    return [found[one["title"]]["id"] for one in memories]


def test_it_retires_with_its_code_and_never_asks_for_a_person(team, no_encoder):
    shop = Lister(team.member, ["src/a.py", "src/b.py", "src/c.py"])
    shop.sync()
    goes, stays = of_commits(
        team.member,
        {"title": "Goes", "body": WHY, "paths": ["src/a.py", "src/b.py"]},
        {"title": "Stays", "body": POOL_BODY, "paths": ["src/c.py", "src/a.py"]},
    )
    team.work()
    shop.sync(delete=["src/a.py"])
    team.work()
    assert (team.member.read(goes)["status"], team.member.read(stays)["paths"]) == ("retired", ["src/c.py"])
    with later(400):
        assert (team.member.warnings(stays), team.curator.queue()) == ([], [])
        assert team.member.ok("GET", "memories?warning=overdue")["results"] == []


def test_it_comes_after_a_written_memory_and_disputes_nothing(team, monkeypatch):
    written = team.member.learn(POOL, POOL_BODY, repo=REPO, paths=["db/pool.py"])
    said = {"body": POOL_BODY.replace("None", "5"), "paths": ["db/pool.py"], "kind": "decision"}
    commits = of_commits(team.member, *({"title": f"{POOL} ({n})", **said} for n in range(3)))
    monkeypatch.setattr(detect, "_find", None)
    team.work()
    assert (team.member.warnings(written), team.curator.queue()) == ([], [])
    assert team.member.search(ABOUT_POOL, repo=REPO)[0] == written
    for told, expected in [(Agent(team.member).prompt(), 0), (Agent(team.member).read("db/pool.py"), 1)]:
        assert (written in told, sum(one in told for one in commits)) == (True, expected)


def test_a_prompt_gets_the_commits_about_its_code_and_a_bare_brief_a_few(team):
    other = {"body": WHY, "paths": ["cart/total.py"]}
    pool, *_ = of_commits(
        team.member,
        {"title": POOL, "body": POOL_BODY, "paths": ["db/pool.py"]},
        *({"title": f"Round total {n}", **other} for n in range(5)),
    )
    team.work()
    assert pool in Agent(team.member).prompt()
    assert Agent(team.member).prompt("Translate the landing page into French") == ""
    assert Agent(team.member, repo="acme/other").prompt() == ""
    assert Agent(team.member).start().count("from commit:") == 3
