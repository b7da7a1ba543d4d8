"""The settings at the head of a Markdown file. Cursor's are often not YAML, so they are read leniently."""

import re
from itertools import accumulate
from typing import Any

import yaml

# MADR's template has one above its first setting. Above anything else, such a line is a heading.
COMMENTS = r"(?:#[^\n]*\n){1,5}(?=[a-z])"
FENCED = re.compile(
    rf"\s*---[ \t]*\n(?:(?:{COMMENTS})?([\w-]+ ?:.*?)\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
SETTING = re.compile(r"^([\w-]+) ?:(.*(?:\n[ \t-].*)*)", re.MULTILINE)
# A comma inside braces belongs to its pattern, as in *.{ts,tsx}.
ITEM = re.compile(r"(?:\{[^{}]{0,200}\}|[^,\n])+")
LONGEST = 50_000
MOST_BRACKETS = 200


class _Plain(yaml.BaseLoader):
    """Every value is text. Aliases are refused: a few lines of them can stand for gigabytes."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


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
    try:
        is_shallow = head.count("[") + head.count("{") <= MOST_BRACKETS or head.startswith("teamlore:")
        settings = yaml.load(head, _Plain) if is_shallow else None
    except (yaml.YAMLError, RecursionError):
        settings = None
    if isinstance(settings, dict):
        return settings
    return {name: value.strip().strip("\"'") for name, value in SETTING.findall(head)}
