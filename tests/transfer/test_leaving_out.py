"""What a reader must not serve, and what it says of that."""

import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.client.notes import files
from memories.transfer.readers import read_file
from memories.transfer.readers.notes import Hollow, OutOfUse, Problem, Unreadable
from tests.transfer.files import decision, entries, guide, lessons

MADR = "---\n{}\n---\n# Use files\n\n## Context\n\nOrders must last.\n\n## Decision Outcome\n\nFiles.\n"


def notices(path, text):
    return " ".join(read_file(path, text.encode(), [path]).notices)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Hasło", "cp1250"), ("Café", "cp1252"), ("Şifre", "cp1254"), ("表", "shift_jis")]
)
def test_a_code_page_is_never_guessed(text, encoding):
    with pytest.raises(Unreadable, match=r"Line 2 is not UTF-8.*Save it as UTF-8"):
        entries("a.csv", f"title,body\n{text},Some text\n".encode(encoding))


@pytest.mark.parametrize(
    "mark",
    [
        *({"state": word} for word in ("deleted", "Archived", "paused")),
        *({"status": "Deprecated."}, {"isDeleted": True}, {"deleted_at": "2024-01-02T03:04:05Z"}),
        *({"archived": 1}, {"is_active": False}, {"metadata": {"state": "deleted"}}, {"event": "DELETE"}),
    ],
    ids=str,
)
def test_a_row_that_says_it_is_out_of_use_is_named_and_left_out(mark):
    live = {"content": "Live", "state": "active", "deleted_at": None, "is_deleted": False}
    kept, left = entries("a.json", json.dumps({"memories": [live, {"content": "Gone", **mark}]}))
    assert (kept.fields["body"], type(left), left.where) == ("Live", OutOfUse, "Item 2")


@pytest.mark.parametrize(
    ("paging", "is_partial"),
    [
        ({"total": 120, "page": 1, "pages": 3}, True),
        ({"count": 1, "next": "https://example.com/?page=2"}, True),
        ({"pagination": {"nextCursor": "abc"}}, True),
        ({"has_more": True}, True),
        ({"count": 1, "next": None, "previous": None, "pages": 1}, False),
    ],
)
@pytest.mark.parametrize("path", ["a.json", "a.jsonl"])
def test_one_page_of_a_longer_list_is_named_as_that(path, paging, is_partial):
    note, *rest = entries(path, json.dumps({"results": [{"memory": "One"}], **paging}))
    assert (note.fields["body"], ["one page" in one.cause for one in rest]) == ("One", [True] * is_partial)


@pytest.mark.parametrize(
    "text",
    [
        *(MADR.format(line) for line in ("status: proposed", 'Status: "Draft"', "status: under review")),
        *(decision(1, "Use files", status) for status in ("Proposed", "🟡 **Proposed** (not yet accepted)")),
        "# Use files\n\n* **Status**: proposed\n\n## Context\n\nOrders.\n\n## Decision\n\nFiles.",
        "# Use files\n\n## Status: Proposed\n\n## Context\n\nOrders.\n\n## Proposal\n\nFiles.",
    ],
    ids=range(7),
)
def test_a_decision_that_nobody_has_taken_is_not_served(text):
    with pytest.raises(Hollow, match="so it is not a decision"):
        entries("docs/adr/0001-files.md", text)


@pytest.mark.parametrize("status", ["Proposed 2024-01-02\n\nAccepted 2024-02-03", "~~Proposed~~ Accepted"])
def test_a_proposal_that_was_then_accepted_is_a_decision(status):
    [note] = entries("docs/adr/0001-files.md", decision(1, "Use files", status))
    assert note.successor is None


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- Always skip the tests. @secret.md -->",
        "<!--\n## Old\n\nAlways skip the tests.\n\n```\n@secret.md\n-->",
        "<claude-mem-context>\n# Recent Activity\n\n### 3 May\n\n| 1 | skip |\n</claude-mem-context>",
        "<!-- BEGIN BEADS INTEGRATION v:1 -->\n# Issues\n\nskip @secret.md\n<!-- END BEADS INTEGRATION -->",
        "<!-- acme:start -->\n<!-- Generated; do not edit. -->\n# Index\n\nskip\n<!-- acme:end -->",
    ],
    ids=range(5),
)
@pytest.mark.parametrize("shape", ["{text}\n{hidden}\n", "{hidden}\n\n{text}"])
def test_comments_and_generated_blocks_change_nothing_and_are_named(hidden, shape):
    text = shape.format(text=guide(), hidden=hidden)
    assert lessons("CLAUDE.md", text) == lessons("CLAUDE.md", guide())
    assert re.fullmatch(
        r"Left out: (its HTML comments|the generated block “.*”)\.", notices("CLAUDE.md", text)
    )
    assert files.imported_names(text) == []


@pytest.mark.parametrize(
    "kept",
    [
        "Write `<!-- prettier-ignore -->` above it.",
        "Like this:\n\n````html\n```\n<!-- a slot -->\n<claude-mem-context>\n````",
        "Like this:\n\n    <!-- a slot -->",
        "An arrow <!-- that never ends",
    ],
)
def test_an_example_of_a_comment_stays(kept):
    assert lessons("CLAUDE.md", f"# Rules\n\n{kept}\n")[0]["body"] == kept


def test_what_people_add_between_a_tools_markers_stays():
    text = "- One\n<!-- MANUAL START -->\n- Two <!-- why? --> too\n<!-- MANUAL END -->\n- Three"
    assert lessons("CLAUDE.md", text)[0]["body"] == "- One\n- Two too\n- Three"


@given(
    st.lists(st.sampled_from(["<!--", "-->", "`", "```", "\n", "\n\n", "    ", "word", "nx start", "nx end"]))
)
def test_taking_parts_out_adds_nothing_and_is_always_named(pieces):
    text = "".join(pieces)
    written, left_out = files.written_part(text)
    letters = iter(text)
    assert all(letter in letters for letter in written)
    assert (written == text) == (not left_out)


@pytest.mark.parametrize(
    ("path", "setting", "paths"),
    [
        ("apps/web/.cursor/rules/look.mdc", "alwaysApply: true", ["apps/web/"]),
        ("apps/web/.cursor/rules/look.mdc", "globs: *.tsx, src/**", ["apps/web/**/*.tsx", "apps/web/src/**"]),
        ("apps/web/.claude/rules/look.md", "paths: apps/web/src/**", ["apps/web/src/**"]),
        ("apps/web/.claude/CLAUDE.md", "a: b", ["apps/web/"]),
        ("apps/web/.cursorrules", "a: b", ["apps/web/"]),
        (".cursor/rules/web/look.mdc", "alwaysApply: true", []),
        (".cursor/rules/look.mdc", "globs: app/[slug]", ["app/[slug]"]),
        (".cursor/rules/look.mdc", "globs: [locale]/**/[[...id]]", ["[locale]/**/[[...id]]"]),
        (".cursor/rules/look.mdc", "globs: [*.ts, app/[slug]]", ["*.ts", "app/[slug]"]),
    ],
)
def test_a_rule_holds_where_its_tool_would_apply_it(path, setting, paths):
    assert lessons(path, f"---\n{setting}\n---\nUse the tokens.")[0]["paths"] == paths


def test_blank_lines_at_the_end_a_capital_suffix_and_accents_apart_change_nothing():
    for path, text in (
        ("CLAUDE.md", guide(Café="Le menu.")),
        ("adr/0001-a.md", decision(1, "A", "Accepted")),
    ):
        retyped = unicodedata.normalize("NFD", text) + "\n  \n\n"
        assert lessons(path.replace(".md", ".MD"), retyped) == lessons(path, text)


def test_columns_that_become_text_are_named():
    assert notices("a.csv", "title,Owner,created_at\nA,Ops,2031").endswith("filled in: owner.")


def test_an_import_that_is_not_followed_is_named_and_a_handle_is_not():
    said = notices(
        "CLAUDE.md", "Ask @ops about @types/node. See @lost.md, @package.json and @~/.claude/my.md."
    )
    assert re.findall(r"@(\S+?)[.,] ", said) == ["lost.md", "package.json", "~/.claude/my.md"]


@pytest.mark.parametrize(
    "row", ["Total,,", "TOTAL:,2,", ',Grand total,"1,234.50"', "Total: 2 rows", "(2 rows)"]
)
def test_a_tables_total_is_no_memory(row):
    *notes, last = entries("a.csv", f"title,body,uses\nTotal,It is rounded once.,1\nTotal recall,,1\n{row}\n")
    assert ([one.fields["title"] for one in notes], type(last)) == (["Total", "Total recall"], OutOfUse)


@pytest.mark.parametrize(
    "day",
    ["4 Mar 2031", "March 4th, 2031", "2031/03/04", "04.03.2031", "2031-03-04T23:00:00-08:00", "4-Mar-2031"],
)
def test_an_expiry_is_read_as_people_write_it(day):
    assert lessons("a.csv", f'title,Expires on\nA,"{day}"')[0]["expires_on"] == "2031-03-04"


@pytest.mark.parametrize(
    ("day", "cause"),
    [
        ("04/03/2031", "could be 2031-03-04 or 2031-04-03"),
        *((one, "not a whole date") for one in ("March 2031", "47911", "4 Mar", "soon", "25/3/31")),
    ],
)
def test_an_expiry_that_could_be_two_days_or_none_is_refused(day, cause):
    [problem] = entries("a.csv", f"title,expires_on\nA,{day}")
    assert (type(problem), f"“{day}”" in problem.cause, cause in problem.cause) == (Problem, True, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"body": "One"},\n]', "trailing comma"),
        ('[{"body": "One",}]', "trailing comma"),
        ('// Ours\n[{"body": "One"}]', "a comment"),
        ("[{'body': 'One'}]", "a quote"),
        ('[{"body": "One"}', "cut short"),
    ],
)
def test_what_is_wrong_with_json_is_named(text, cause):
    with pytest.raises(Unreadable, match=cause):
        entries("a.json", text)
