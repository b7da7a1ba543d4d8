"""Each kind of break is caught, shown by changing the first release's own surface."""

import argparse
import json

import pytest

from tests.release.breaks import FINDERS, in_commands
from tests.release.record import FOLDER
from tests.release.surface import described

GONE = object()
SCHEMAS = "openapi > components > schemas"
QUERY, MEMORY = f"{SCHEMAS} > QueryRequest", f"{SCHEMAS} > Memory"
PATHS = "openapi > paths > /api/v1/"
LEARN = "tools > default > lore_learn"
TEXT = {"type": "string"}
BREAKING = [
    (f"{PATHS}status", GONE, "GET /api/v1/status is gone"),
    (f"{PATHS}presence > delete", GONE, "DELETE /api/v1/presence is gone"),
    (f"{PATHS}status > get > operationId", "state", "has another operationId"),
    (f"{PATHS}status > get > x-least-role", "admin", "now takes a higher role"),
    (f"{PATHS}brief > get > parameters", [], "query repo is gone"),
    (f"{PATHS}brief > get > parameters > 1 > required", True, "now requires query repo"),
    (f"{PATHS}presence > post > requestBody > required", True, "now requires a body"),
    (f"{PATHS}memories > post > responses > 202", GONE, "POST /api/v1/memories 202 is gone"),
    (f"{PATHS}export > get > responses > 200 > content > text/csv", GONE, "text/csv is gone"),
    (f"{QUERY} > properties > repo", GONE, "repo is gone"),
    (f"{QUERY} > required", ["query", "repo"], "now requires repo"),
    (f"{QUERY} > additionalProperties", False, "now refuses other fields"),
    (f"{QUERY} > properties > limit > maximum", 10, "limit has a narrower maximum"),
    (f"{QUERY} > properties > limit > minimum", 2, "limit has a narrower minimum"),
    (f"{QUERY} > properties > limit > default", 9, "limit has another default"),
    (f"{QUERY} > properties > query > maxLength", 999, "query has a narrower maxLength"),
    (f"{QUERY} > properties > query > pattern", "^a", "query has a narrower pattern"),
    (f"{QUERY} > properties > paths > items > type", "integer", "paths [] no longer takes string"),
    (f"{SCHEMAS} > LessonRequest > properties > expires_on > type", "string", "no longer takes null"),
    (f"{SCHEMAS} > RatesRequest > properties > input > type", "integer", "* input no longer takes number"),
    (f"{SCHEMAS} > VerdictEnum > enum", ["helped"], "verdict has lost the value wrong"),
    (f"{SCHEMAS} > StatusEnum > enum", ["active"], "status has lost the value retired"),
    (f"{MEMORY} > properties > why", GONE, "results [] why is gone"),
    (f"{MEMORY} > properties > version", TEXT, "version may now be string"),
    (f"{MEMORY} > properties > title > type", ["string", "null"], "title may now be null"),
    (f"{MEMORY} > properties > created_at > format", GONE, "is no longer a date-time"),
    (f"{MEMORY} > required", [], "may now lack title"),
    (f"{SCHEMAS} > Revision > properties > number", GONE, "revision number is gone"),
    (f"{SCHEMAS} > Error > properties > field", GONE, "400 application/json field is gone"),
    ("tools > default > lore_react", GONE, "default lore_react is gone"),
    ("tools > full > lore_board", GONE, "full lore_board is gone"),
    (f"{LEARN} > properties > why", GONE, "lore_learn why is gone"),
    (f"{LEARN} > properties > kind > enum", ["fix"], "kind has lost the value fact"),
    (f"{LEARN} > properties > topic > enum", ["a"], "topic now takes only some values"),
    (f"{LEARN} > properties > tags", TEXT, "tags no longer takes array"),
    (f"{LEARN} > required", ["title", "body", "why"], "now requires why"),
    ("commands > lore sync", GONE, "lore sync is gone"),
    ("commands > teamlore serve > properties > --port", GONE, "teamlore serve --port is gone"),
    ("settings", ["TEAMLORE_URL"], "TEAMLORE_HOME is gone"),
]
HARMLESS = [
    (f"{PATHS}status > get > description", "Other words."),
    (f"{PATHS}status > get > responses > 418", {}),
    (f"{PATHS}report > get > x-least-role", "viewer"),
    (f"{QUERY} > properties > since", TEXT),
    (f"{QUERY} > properties > limit > maximum", 10_000),
    (f"{QUERY} > properties > limit > type", "number"),
    (f"{QUERY} > required", []),
    (f"{SCHEMAS} > VerdictEnum > enum", ["helped", "irrelevant", "outdated", "wrong", "unclear"]),
    (f"{MEMORY} > properties > language", TEXT),
    (f"{MEMORY} > properties > supersedes", TEXT),
    ("tools > default > lore_more", {}),
    (f"{LEARN} > properties > kind > enum", GONE),
    ("commands > lore more", {}),
]


def breaks_by(place, value):
    part, *_ = names = place.split(" > ")
    text = (FOLDER / "0.1.0" / f"{part}.json").read_text()
    changed = holder = {part: json.loads(text)}
    for name in names[:-1]:
        holder = holder[int(name) if isinstance(holder, list) else name]
    if value is GONE:
        del holder[names[-1]]
    else:
        holder[names[-1]] = value
    return list(FINDERS[part](json.loads(text), changed[part]))


@pytest.mark.parametrize(("place", "value", "sentence"), BREAKING)
def test_a_break_is_named(place, value, sentence):
    assert any(sentence in one for one in breaks_by(place, value))


@pytest.mark.parametrize(("place", "value"), HARMLESS)
def test_an_addition_or_a_loosening_passes(place, value):
    assert breaks_by(place, value) == []


def command(arguments):
    parser = argparse.ArgumentParser()
    for names, options in arguments.items():
        parser.add_argument(*names.split(), **options)
    return described("run", parser)


@pytest.mark.parametrize(
    ("before", "after", "sentences"),
    [
        ({"-o --output": {}}, {"--output": {}}, ["run -o is gone"]),
        ({"--to": {}}, {"--to": {"required": True}}, ["run now requires --to"]),
        ({"--to": {}}, {"--to": {"type": int}}, ["run --to no longer takes number, string"]),
        (
            {"--all": {"action": "store_true"}},
            {"--all": {"nargs": "+"}},
            ["run --all no longer takes boolean"],
        ),
        ({"--as": {"choices": "ab"}}, {"--as": {"choices": "ac"}}, ["run --as has lost the value b"]),
        ({"file": {}}, {}, ["run argument 1 is gone"]),
        ({"file": {"nargs": "?"}}, {"file": {}}, ["run now requires argument 1"]),
        ({"file": {"nargs": "+"}}, {"file": {}}, ["run argument 1 has a narrower maxItems"]),
        ({"file": {}}, {"path": {"nargs": "*"}, "--new": {}}, []),
        ({"--to": {"type": int}}, {"--to": {}}, []),
    ],
)
def test_changes_to_a_command(before, after, sentences):
    assert list(in_commands(command(before), command(after))) == sentences
