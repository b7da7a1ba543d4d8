"""The settings at the head of a Markdown file. Cursor's are often not YAML until they are quoted."""

import json
import re
from itertools import accumulate
from typing import Any

import yaml

from memories.transfer.readers.notes import Unreadable

# MADR's template has one above its first setting. Above anything else, such a line is a heading.
COMMENTS = r"(?:#[^\n]*\n){1,5}(?=[a-z])"
FENCED = re.compile(
    rf"\s*---[ \t]*\n(?:(?:{COMMENTS})?([\w-]+ ?:.*?)\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
SETTING = re.compile(r"^(\w[\w .-]{0,100}):(?!//)", re.MULTILINE)
COMMENT = re.compile(r"^#.*\n?", re.MULTILINE)
REMARK = re.compile(r"(?<!\S)# .*")
NESTED = re.compile(r"^( *- +(?:[\w-]+: +)?| +[\w-]+: +)(\S.*)", re.MULTILINE)
QUOTED = r"""(?:"(?:[^"\\]|\\["\\/bfnrt \n]|\\x[0-9A-F]{2}|\\u[0-9a-fA-F]{4})*+"|'(?:[^']|'')*+')"""
SCALAR = rf"(?:{QUOTED}|\w(?:[\w./*-]|:\w| +(?=\w))*+)"
# What YAML reads as its writer means it: a scalar, a flat list or mapping, or a block of text.
YAML_VALUE = re.compile(
    rf"(?:{SCALAR}|[\[{{](?:\s*+{SCALAR}(?:: +{SCALAR})?\s*+(?:,|(?=[\]}}])))*+\s*[\]}}])(?: +# .*)?"
    r"|[|>][+-]?\d? *(?:\n+ .*)+|#.*"
)
# A comma inside braces belongs to its pattern, as in *.{ts,tsx}.
ITEM = re.compile(r"(?:\{[^{}]{0,200}\}|[^,\n])+")
LONGEST = 50_000


def separate(text: str) -> tuple[dict[str, Any], str]:
    match = FENCED.match(text[:LONGEST])
    return (_settings(match[1] or ""), text[match.end() :]) if match else ({}, text)


def word(settings: dict[str, Any], name: str) -> str:
    value = settings.get(name, settings.get(name.capitalize()))
    return value.strip() if isinstance(value, str) else ""


def words(settings: dict[str, Any], *names: str) -> list[str]:
    """A list, or text with commas."""
    value: Any = next((settings[name] for name in names if settings.get(name)), [])
    items = ITEM.findall(_unbracketed(value.strip())) if isinstance(value, str) else value
    bare = (item.strip().removeprefix("- ").strip("\"' ") for item in items if isinstance(item, str))
    return [item for item in bare if item]


def _unbracketed(value: str) -> str:
    """The brackets of a list go. Those of a route, as in `app/[slug]` or `[locale]/[id]`, stay."""
    depths = list(accumulate({"[": 1, "]": -1}.get(sign, 0) for sign in value))
    return value[1:-1] if value[:1] == "[" and all(depths[:-1]) and not depths[-1] else value


def _settings(head: str) -> dict[str, Any]:
    _, *parts = SETTING.split(COMMENT.sub("", head).expandtabs(2))
    strict = "\n".join(
        f"{name}: {_strict(value)}" for name, value in zip(parts[::2], parts[1::2], strict=True)
    )
    try:
        return yaml.load(strict, yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable("Its front matter cannot be read as YAML.") from error


def _strict(value: str) -> str:
    first, _, below = REMARK.sub("", value).partition("\n")
    if not first.strip() and NESTED.match(below.lstrip("\n")):
        return NESTED.sub(lambda line: line[1] + _quoted(line[2]), value)
    return _quoted(value.strip())


def _quoted(value: str) -> str:
    """This also makes text of aliases, a few lines of which can stand for gigabytes."""
    if YAML_VALUE.fullmatch(value):
        return value
    text = " ".join(REMARK.sub("", value).split())
    return json.dumps(text[1:-1] if text[:1] + text[-1:] in ('""', "''") else text, ensure_ascii=False)
