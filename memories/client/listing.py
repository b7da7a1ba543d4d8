"""Memories in a terminal. Agents read this too, so what people wrote never starts a line."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

LINES_SHOWN = 8
CHARACTERS_SHOWN = 600


def route(short_id: str) -> str:
    return "memories/" + quote(short_id.strip("[] "), safe="", errors="replace")


def heading(memory: dict[str, Any]) -> str:
    return f"[{memory['id']}] {memory['title']}"


def entry(memory: dict[str, Any], *, whole: bool) -> str:
    lines = [heading(memory), f"  {_facts(memory)}"]
    if memory.get("weak"):
        reasons = ", ".join(dict.fromkeys(warning["reason"] for warning in memory["warnings"]))
        return f"{heading(memory)}\n  weak match" + f", with warnings: {reasons}" * bool(reasons)
    for warning in memory["warnings"]:
        alarm = "" if warning["reason"] == "newer_note" else "WARNING "
        lines.append(f"  {alarm}{warning['reason']}: {' '.join(warning['detail'].split())}")
    body = memory["body"].strip()
    shown = body if whole else "".join(body.splitlines(True)[:LINES_SHOWN])[:CHARACTERS_SHOWN]
    why = f"\nWhy: {memory['why']}" if memory["why"] else ""
    lines += [f"  > {line}".rstrip() for line in (shown.rstrip() + why).splitlines()]
    if shown != body:
        lines.append(f"  Cut short: `lore show {memory['id']}` gives all of it.")
    labels = {"paths": memory["paths"]}
    if whole:
        labels |= {"tags": memory["tags"], "link": [memory["evidence_url"]]}
    lines += [f"  {name}: {', '.join(values)}" for name, values in labels.items() if any(values)]
    return "\n".join(lines)


def _facts(memory: dict[str, Any]) -> str:
    facts = [
        memory["standing"] if memory["status"] == "active" else memory["status"],
        f"replaced by [{memory['superseded_by']}]" if memory["superseded_by"] else "",
        memory["kind"],
        memory["repo"] and f"repo {memory['repo']}",
        memory["topic"] and f"topic {memory['topic']}",
        f"from {memory['source']}" if memory["source"] else f"by {memory['author']}",
        memory.get("source_date") if memory["source"] else memory["created_at"][:10],
    ]
    return " · ".join(filter(None, facts))
