import csv
import io
import json

import pytest

from memories.transfer.readers import read_file
from memories.transfer.readers.notes import Foreign, Hollow, Problem, Unreadable
from tests.transfer.files import SECTIONS, decision, entries, guide, lessons

ROWS = [
    ["Title", "Body", "Tags"],
    ["Café orders", 'Say "no", then retry;\ntwice | at most.', "orders, retries"],
    ["Tax", "It is rounded once.", ""],
]
CLAUDE = """---
name: Wrap writes in a transaction
description: For any change of several rows
type: feedback
---

Use `db.transaction()`.

**Why:** A sync once lost rows.
**How to apply:** On each delete and insert.
"""
GRAPH = [
    {"type": "entity", "name": "Billing_service", "entityType": "service", "observations": ["Owns invoices"]},
    {"type": "relation", "from": "Billing_service", "to": "Ledger", "relationType": "writes_to"},
]
MEM0 = {
    "results": [{"id": "1", "memory": "Prefers tabs", "user_id": "a", "categories": ["style"], "hash": "f"}]
}


def table(rows=ROWS, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


SAMPLES = {
    "AGENTS.md": guide(Café="Le menu est à jour. 数据库连接池"),
    "memory/feedback.md": CLAUDE,
    "a.mdc": "---\nglobs: *.rs\n---\n# Rust\n\nNever unwrap.\n",
    "adr/0001-queue.md": decision(1, "Use a queue", "Accepted"),
    ".cursorrules": json.dumps({"rules": [{"name": "No guesses", "message": "Check first."}]}, indent=1),
    "memory.json": "\n".join(map(json.dumps, GRAPH)),
    "mem0.json": json.dumps(MEM0, indent=1),
    "notes.csv": table(),
    "notes.jsonl": '{"title": "Café", "body": "One"}\n{"text": "Two"}\n',
}


@pytest.mark.parametrize("path", SAMPLES)
def test_any_encoding_and_line_end_gives_the_same_memories(path):
    usual = lessons(path, SAMPLES[path])
    assert usual
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        for end in ("\n", "\r\n", "\r"):
            assert lessons(path, SAMPLES[path].replace("\n", end).encode(encoding)) == usual


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("above", [[], [["Our notes, 2024"], []], [["Notes", "", ""]], [["sep=;"]]])
def test_a_table_is_read_whatever_its_separator_and_title(separator, above):
    assert lessons("a.csv", table(above + ROWS + [["", "", ""]], separator)) == [
        {"title": "Café orders", "body": ROWS[1][1], "tags": "orders, retries"},
        {"title": "Tax", "body": "It is rounded once."},
    ]


def test_a_tables_other_columns_are_kept_and_its_bad_rows_are_named():
    first, ragged, unclosed = entries("a.csv", 'title,body,Owner,type\nA,B,Ops,tip\nC,D,E,F,G\nH,"I\nJ,K\n')
    assert first.fields == {"title": "A", "body": "B\n\n- Kind: tip\n- Owner: Ops"}
    assert (ragged.where, unclosed.where) == ("Row 3", "Row 4")
    assert "more cells" in ragged.cause
    assert "quote" in unclosed.cause


def test_each_main_section_is_a_memory_named_by_its_headings():
    found = lessons("services/cart/AGENTS.md", guide())
    assert {one["title"]: one["body"] for one in found} == {f"Shop: {a}": b for a, b in SECTIONS.items()}
    assert {(one["kind"], *one["paths"]) for one in found} == {("convention", "services/cart/")}


@pytest.mark.parametrize(
    "setting",
    ["globs: *.{ts,tsx}, src/**", 'applyTo: "*.{ts,tsx},src/**"', 'paths:\n  - "*.{ts,tsx}"\n  - src/**'],
)
def test_a_rules_patterns_become_paths_though_they_are_not_yaml(setting):
    [rule] = lessons("a.mdc", f"---\ndescription: Typing\n{setting}\n---\nNo `any`.")
    assert (rule["title"], rule["body"], rule["paths"]) == ("Typing", "No `any`.", ["*.{ts,tsx}", "src/**"])


def test_a_claude_code_memory_gives_its_why():
    [memory] = lessons("feedback_db.md", CLAUDE)
    assert (memory["title"], memory["why"]) == ("Wrap writes in a transaction", "A sync once lost rows.")
    assert memory["body"].split("\n\n") == [
        "For any change of several rows",
        "Use `db.transaction()`.",
        "**How to apply:** On each delete and insert.",
    ]


def test_a_basic_memory_note_stays_whole_with_its_tags():
    text = "---\ntitle: Tea\npermalink: tea\ntags:\n- drinks\n---\n# Tea\n\n## Observations\n\n- [fact] Hot\n\n## Relations\n\n- part_of [[Break]]"  # noqa: E501
    [note] = lessons("Tea.md", text)
    assert (note["title"], note["tags"]) == ("Tea", ["drinks"])
    assert note["body"] == text.partition("# Tea\n\n")[2]


@pytest.mark.parametrize(
    ("status", "successor"),
    [
        ("Accepted", None),
        ("Partly superseded", None),
        ("Rejected", ""),
        ("Superseded by [the next](0002-next.md)", "adr/0002-next.md"),
        ("Superseded by ADR-2", "adr/0002-next.md"),
    ],
)
def test_a_decision_has_its_context_as_the_why_and_knows_its_successor(status, successor):
    text = decision(1, "Use a queue", status) + "\n## Example\n\nStatus: rejected\n"
    [note] = read_file("adr/0001-queue.md", text.encode(), ["adr/0002-next.md", "adr/0020-other.md"]).entries
    assert (note.fields["title"], note.fields["why"]) == ("Use a queue", "Orders must survive a restart.")
    assert note.fields["body"].startswith("We will use a queue.")
    assert status in note.fields["body"]
    assert note.successor == successor


def test_other_memory_products_files_are_known_by_their_shape():
    body = "- Owns invoices\n- Billing_service writes to Ledger"
    entity = {"title": "Billing service", "body": body, "tags": ["service"]}
    assert lessons("memory.json", SAMPLES["memory.json"]) == [entity]
    assert lessons("a.json", json.dumps({"entities": GRAPH[:1], "relations": GRAPH[1:]})) == [entity]
    assert lessons("a.json", json.dumps(MEM0)) == [
        {"title": "Prefers tabs", "body": "Prefers tabs", "tags": ["style"]}
    ]


def test_a_bad_line_is_named_and_the_others_are_read():
    found = entries("a.jsonl", '{"body": "One"}\n{"body": \n\n7\n{"body": "Two"}')
    assert [one.where if isinstance(one, Problem) else one.fields["body"] for one in found] == [
        *("One", "Line 2", "Line 4", "Two")
    ]


@pytest.mark.parametrize(
    ("path", "text", "kind", "reason"),
    [
        ("a.md", " \n", Hollow, "empty"),
        ("CLAUDE.md", "@AGENTS.md", Hollow, "imports AGENTS.md, which is not among"),
        ("MEMORY.md", "# Index\n- [A](a.md) — one\n- [B](b.md)", Hollow, "index of 2 other files"),
        (".cursorrules", "See AGENTS.md for the rules.", Hollow, "points to another"),
        ("package.json", '{"name": "shop", "type": "module", "dependencies": {}}', Foreign, "not a list"),
        ("a.csv", "day,total\n1,2", Foreign, "No column"),
        ("a.json", '{"results": [\n1,,]}', Unreadable, "line 2, column 3"),
        ("a.json", "[" * 100_000, Unreadable, "too deeply"),
        ("a.json", "[" * 50 + "]" * 50, Unreadable, "nested more than"),
        ("a.md", "Привет".encode("cp1251"), Unreadable, "not UTF-8"),
        ("a.md", b"%PDF-1.7", Unreadable, "a PDF"),
        ("a.md", b"word " * 300_000, Unreadable, "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_without_notes_says_why(path, text, kind, reason):
    with pytest.raises(kind, match=reason):
        entries(path, text)


def test_a_pointer_that_also_says_something_is_kept():
    assert lessons(".cursorrules", "See AGENTS.md for the rules. Never push to main.")


@pytest.mark.parametrize(
    "head",
    [
        "a0: &a0 [x, x]\n"
        + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
        + "tags: *a59",
        "tags: " + "[" * 20_000,
        "tags:\n" + "- " * 5_000 + "x",
        "tags: !!python/object/apply:os.getcwd []",
    ],
    ids=["aliases", "brackets", "dashes", "objects"],
)
def test_front_matter_can_neither_blow_up_nor_run(head):
    [note] = lessons("a.md", f"---\n{head}\n---\nThe text.")
    assert note["body"] == "The text."
    assert len(str(note["tags"])) <= len(head)


@pytest.mark.parametrize(
    ("setting", "description"),
    [
        ("Use when: a test fails", "Use when: a test fails"),
        ('C# rules, as in #12, say "no"', 'C# rules, as in #12, say "no"'),
        (">\n  Folded: over\n  two lines", "Folded: over two lines"),
        ("'It's quoted'", "It's quoted"),
        ("Typing # for now", "Typing"),
    ],
)
@pytest.mark.parametrize("globs", ["*.ts, a/**", "[*.ts, a/**] # why", "\n\t- *.ts\n# why\n\t- a/** # why"])
def test_each_setting_is_read_whatever_the_others_look_like(setting, description, globs):
    [rule] = lessons("a.mdc", f"---\ndescription: {setting}\nglobs: {globs}\n---\n# Types\n\nNo `any`.")

    assert rule["body"].startswith(f"{description}\n")
    assert rule["paths"] == ["*.ts", "a/**"]


def test_front_matter_that_quotes_cannot_mend_is_refused():
    with pytest.raises(Unreadable, match="front matter cannot be read"):
        lessons("a.md", "---\nmetadata:\n    type: user\n  name: time\n---\nUse UTC.")


def test_a_comment_may_open_the_front_matter_as_in_madrs_template():
    head = "---\n# Optional settings.\nstatus: superseded by [2](0002-queue.md)\n---\n"
    record = "# Use files\n\n## Context\n\nOrders must last.\n\n## Decision Outcome\n\nFiles.\n"
    [note] = entries("0001-files.md", head + record)
    assert (note.fields["title"], note.successor) == ("Use files", "0002-queue.md")
    assert "Keep this" in str(lessons("a.md", "---\n# Rules\nNote: Keep this.\n\n---\nAnd this."))
