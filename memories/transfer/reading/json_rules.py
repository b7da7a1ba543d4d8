"""Rules written as JSON, as some .cursorrules are, turned into the Markdown that they stand for."""

from collections.abc import Iterator
from typing import Any

from memories.transfer.reading import titles

SAYING = ("description", "message", "rule", "text")


def as_markdown(rules: Any) -> str:
    while isinstance(rules, dict) and len(rules) == 1 and isinstance(next(iter(rules.values())), dict | list):
        [rules] = rules.values()
    if isinstance(rules, list) and all(isinstance(rule, dict) and rule.get("name") for rule in rules):
        return "\n".join(map(_named_rule, rules))
    if not isinstance(rules, dict):
        return "\n".join(_lines(rules, ""))
    flat = {name: value for name, value in rules.items() if not isinstance(value, dict | list)}
    sections = (
        f"\n## {titles.from_name(name)}\n\n" + "\n".join(_lines(value, ""))
        for name, value in rules.items()
        if name not in flat
    )
    return "\n".join([*_lines(flat, ""), *sections])


def _named_rule(rule: dict[str, Any]) -> str:
    rest = dict(rule)
    name = " ".join(str(rest.pop("name")).split())
    saying = next((rest.pop(key) for key in SAYING if isinstance(rest.get(key), str)), "")
    return "\n".join([f"## {name}\n", f"{saying}\n", *_lines(rest, ""), ""])


def _lines(value: Any, indent: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _rule(item, indent) if isinstance(item, dict) else _lines(item, indent)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if isinstance(inner, dict | list):
                yield f"{indent}- {titles.from_name(name)}:"
                yield from _lines(inner, f"{indent}  ")
            elif (name, inner) != ("enabled", True):
                shown = f"`{inner}`" if name == "pattern" else inner
                yield _item(inner if name in SAYING else f"{titles.from_name(name)}: {shown}", indent)
    else:
        yield _item(value, indent)


def _rule(rule: dict[str, Any], indent: str) -> Iterator[str]:
    """Its name and what it says make one line, and the rest hangs from that."""
    rest = dict(rule)
    name = f"**{rest.pop('name')}**" if isinstance(rest.get("name"), str) else ""
    saying = next((rest.pop(key) for key in SAYING if isinstance(rest.get(key), str)), "")
    if name or saying:
        yield _item(": ".join(filter(None, [name, saying])), indent)
    yield from _lines(rest, f"{indent}  " if name or saying else indent)


def _item(value: Any, indent: str) -> str:
    return f"{indent}- " + str(value).replace("\n", f"\n{indent}  ")
