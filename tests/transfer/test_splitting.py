import re

from hypothesis import given, settings
from hypothesis import strategies as st

from memories.transfer.readers.notes import Hollow, Unreadable
from memories.transfer.readers.sections import WALL
from memories.validation.drafts import BODY_LIMIT, TITLE_LIMIT
from tests.transfer.files import entries, lessons

# Each W becomes a word of its own, so that the loss of any one shows.
SHAPES = {
    "heading": lambda size: "#" * (size % 5 + 1) + " W W",
    "long heading": lambda size: "## " + "W " * (size % 40 + 1),
    "linked heading": lambda size: "### [W](https://example.com/W)",
    "underlined": lambda size: "W W\n---",
    "prose": lambda size: "W W. " * size,
    "lead-in": lambda size: "**W**:",
    "list": lambda size: "- W W\n  - W\n" * size,
    "table": lambda size: "| W | W |\n|---|---|\n" + "| W | W |\n" * size,
    "code": lambda size: "```sh\n" + "# W\n\nW\n" * size + "```",
    "code in a list": lambda size: "1. W\n\n   ~~~\n" + "   ## W\n" * size + "   ~~~\n2. W",
    "definition": lambda size: "[W]: https://example.com/W",
    "comment": lambda size: "`<!-- W -->`",
    "rule": lambda size: "---",
}
WORD = re.compile(r"w\d+x")
FENCED = re.compile(r"```sh\n.*?```|~~~\n.*?~~~", re.DOTALL)
sizes = st.sampled_from([1, 2, 3, 4, 5, 20, 60, 300])


@st.composite
def documents(draw):
    blocks = draw(st.lists(st.tuples(st.sampled_from([*SHAPES, "heading", "heading"]), sizes), max_size=25))
    numbers = iter(range(10**6))
    text = "\n\n".join(
        ["W", *(SHAPES[shape](size) for shape, size in blocks)][:: draw(st.sampled_from([1, -1]))]
    )
    return re.sub("W", lambda _: f"w{next(numbers)}x", text)


@given(documents())
@settings(max_examples=50)
def test_no_text_is_lost_and_no_code_block_is_cut(text):
    found = lessons("notes.md", text)
    assert set(WORD.findall(" ".join(one["title"] + " " + one["body"] for one in found))) == set(
        WORD.findall(text)
    )
    assert all(any(code in one["body"] for one in found) for code in FENCED.findall(text))
    assert all(0 < len(one["title"]) <= TITLE_LIMIT and 0 < len(one["body"]) <= BODY_LIMIT for one in found)


@given(documents(), st.sampled_from(["utf-8-sig", "utf-16", "utf-16-le"]))
@settings(max_examples=15)
def test_the_encoding_makes_no_difference(text, encoding):
    assert entries("a.md", text.replace("\n", "\r\n").encode(encoding)) == entries("a.md", text)


@given(
    st.sampled_from(["a.md", "a.mdc", "a.csv", "a.json", "a.jsonl", ".cursorrules", "0001-a.md"]),
    st.binary(max_size=40)
    | st.lists(
        st.sampled_from(
            [*'{}[]",:\n#-`\0 1', "---\n", "title", "body", '"name"', '"observations"', "## Decision\n"]
        )
    ).map(lambda parts: "".join(parts).encode()),
)
@settings(max_examples=250)
def test_any_bytes_are_read_or_refused_with_a_reason(path, data):
    try:
        outcome = entries(path, data)
    except (Hollow, Unreadable) as refusal:
        outcome = [str(refusal)]
    assert all(outcome)


def test_a_long_list_is_cut_between_its_items_and_each_part_is_named():
    items = [f"- **Rule {number}**: {'Keep it plain. ' * 10}".strip() for number in range(40)]
    found = lessons("a.md", "# Style\n\n" + "\n".join(items))
    assert [line for one in found for line in one["body"].split("\n")] == items
    assert all(WALL / 2 < len(one["body"]) < WALL + 100 for one in found)
    assert [one["title"] for one in found] == ["Style", "Style › Rule 14", "Style › Rule 28"]


def test_code_that_no_memory_can_hold_is_fenced_again_in_each_part():
    lines = [f"print({number})" for number in range(3_000)]
    found = [one["body"].split("\n") for one in lessons("a.md", "\n".join(["# Big", "```py", *lines, "```"]))]
    assert {(part[0], part[-1]) for part in found} == {("```py", "```")}
    assert [line for part in found for line in part[1:-1]] == lines


def test_a_table_of_contents_or_an_empty_section_is_no_memory_of_its_own():
    text = "# Shop\n\n## Contents\n\n- [Tax](#tax)\n\n## Tax\n\nRound once.\n\n## Later\n\nTBD\n"
    assert [one["title"] for one in lessons("a.md", text)] == ["Shop: Tax"]
