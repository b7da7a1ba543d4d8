"""What the answer to a write points out."""

import pytest

from memories.validation.status_reports import is_status_report
from tests.drift.listings import FILES, REPO, Lister


def notices(person, title="Round on each line", **fields):
    return " ".join(person.ok("POST", "memories", {"title": title, "body": title, **fields})["notices"])


def test_a_path_that_the_repository_lacks_is_pointed_out_with_the_likely_one(team, no_encoder):
    assert notices(team.member, "Before any sync", repo=REPO, paths=["nowhere.py"]) == ""
    lister = Lister(team.member, FILES)
    lister.sync()
    lister.sync(move={"src/cart.py": "src/basket.py"})
    likely = {
        "lib/tax.py": "src/billing/tax.py",
        "src/billing/invoce.py": "src/billing/invoice.py",
        "src/billing/tax.ts": "src/billing/tax.py",
        "src/cart.py": "src/basket.py",
    }

    for given, meant in likely.items():
        assert f"no `{given}`. Did you mean `{meant}`?" in notices(
            team.member, given, repo=REPO, paths=[given]
        )
    assert "unless it is new" in team.member.tool(
        "lore_learn", title="a", body="b", repo=REPO, paths=["x/y.go"]
    )
    present = ["src/billing", "src/", "tax.py:12", "**/*.sql", "/home/me/shop/docs/deploy.md", "."]
    assert notices(team.member, repo=REPO, paths=present) == ""


def test_a_missing_or_misspelled_repository_is_pointed_out(team, no_encoder):
    assert "names no repository" in notices(team.member)
    assert (
        notices(team.member, "For all of us", repo="") == notices(team.member, repo="acme/storefront") == ""
    )
    assert "Did you mean acme/storefront?" in notices(team.member, repo="acme/storefrnt")


def test_a_status_report_is_stored_and_pointed_out_and_reaches_no_brief(team, no_encoder):
    said = notices(team.member, "Task complete, all tests pass", repo=REPO, kind="decision")

    assert "status report" in said
    assert team.member.ok("GET", f"brief?repo={REPO}")["text"] == ""
    assert len(team.member.search("task complete")) == 1


@pytest.mark.parametrize(
    ("title", "body", "is_report"),
    [
        ("✅ Done!", "", True),
        ("Refund feature implemented successfully", "", True),
        ("Phase 2 complete - 42/42 tests passing", "", True),
        ("Session summary 2030-01-31", "Worked on the cart.", True),
        ("WIP: cart totals", "", True),
        ("Finished the checkout refactor", "", True),
        ("Added the export button", "It is on the list page. All tests pass.", True),
        ("Added a retry to the feed", "It drops connections because of the proxy. All tests pass.", False),
        ("Tests pass locally but fail in CI", "", False),
        ("Merge only when all tests pass", "", False),
        ("Completed orders are immutable", "", False),
        ("Status update webhooks arrive out of order", "", False),
        ("The build passes without the lock file", "", False),
        ("Task completion events are sent twice", "", False),
    ],
)
def test_a_report_is_told_from_a_memory(title, body, is_report):
    assert is_status_report(title, body) == is_report
