"""`lore review`, `lore edit` and `lore retire`, against the running server."""

import pytest

from tests.support.remote import Remote

AGENTS_SHELL = {"CLAUDE_CODE_SESSION_ID": "a-session"}


@pytest.fixture(scope="module")
def people(server):
    return [Remote.provision(server, "curating", f"{name}@example.com") for name in ("owner", "colleague")]


@pytest.fixture
def curator(machine, people):
    return machine.log_in(people[0].server.url, people[0].key, "curating")


def test_review_lists_shows_and_decides(curator, people):
    owner, colleague = people
    memory = owner.learn("Packages", "Install with yarn")
    colleague.api("PATCH", f"memories/{memory}", {"body": "Install with pnpm"})

    assert f"[{memory}] Packages\n  proposal:" in curator.lore("review")
    assert "- body: Install with yarn\n    + body: Install with pnpm" in curator.lore("review", memory)
    assert "your own terminal" in curator.lore("review", memory, "approve", code=1, **AGENTS_SHELL)
    curator.lore("review", memory, "decline", "--reason", "Not yet")

    assert colleague.api("GET", f"memories/{memory}/comments")["results"][0]["text"] == "Not yet"
    assert "The review queue is empty" in curator.lore("review")


def test_edit_takes_options_or_an_editor_and_keeps_what_was_refused(curator, people):
    memory = people[1].learn("Deploys", "  On Tuesdays\n\nOnly.", why="Support is in", tags=["ops"])

    assert "Nothing was changed" in curator.lore("edit", memory, EDITOR="true")
    edited = curator.answer("edit", memory, EDITOR="sed -i 's/Tuesdays/Mondays/'")
    assert [edited[name] for name in ("title", "body", "why", "tags")] == [
        *("Deploys", "  On Mondays\n\nOnly.", "Support is in", ["ops"])
    ]
    assert curator.answer("edit", memory, "--tag", "", "--why", "Less traffic")["tags"] == []
    assert "Proposed" in curator.lore("edit", memory, "--title", "By an agent", **AGENTS_SHELL)
    overtaken = f"sh -c 'lore edit {memory} --kind fix; echo Mine >> $0'"
    complaint = curator.lore("edit", memory, code=1, EDITOR=overtaken, TMPDIR=str(curator.home))
    (draft,) = curator.home.glob("lore-*.md")
    assert ("changed this memory meanwhile" in complaint, draft.read_text().endswith("Mine\n")) == (
        True,
        True,
    )


def test_retire_takes_several_and_says_which_it_left(curator, people):
    first, second = (people[1].learn(title, topic=f"shop/{title}") for title in ("kiln", "ferry"))

    said = curator.lore("retire", first, "shop/ferry", "nosuchid", code=1)

    assert said == "Retired 2 memories.\nLeft [nosuchid]: There is no memory with that id.\n"
    assert curator.lore("retire", "--undo", second) == "Brought back 1 memory.\n"
