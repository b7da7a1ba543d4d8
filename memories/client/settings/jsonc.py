"""JSON with comments and trailing commas, edited in place."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Union

Route = Sequence[Union[str, int]]

COMMENT = r"//[^\r\n]*|/\*(?:[^*]|\*(?!/))*\*/"
GAP = re.compile(rf"(?:[ \t\r\n]+|{COMMENT})*")
REST_OF_LINE = re.compile(rf"(?:[ \t]*(?:{COMMENT}))*(?:[ \t]+(?=[\r\n]))?")
CLOSERS = {"{": "}", "[": "]"}
_scalar = json.JSONDecoder().raw_decode


@dataclass
class Node:
    start: int
    end: int = 0
    value: Any = None
    items: list[Item] = field(default_factory=list)


@dataclass
class Item:
    key: str | int
    start: int
    node: Node
    comma: int | None


class Document:
    """It raises ValueError for text that it cannot read."""

    def __init__(self, text: str) -> None:
        self.newline = "\r\n" if "\r\n" in text else "\n"
        if _skip(text, 0) == len(text):
            text += f"{self.newline if text[-1:].strip() else ''}{{}}{self.newline}"
        self._set_text(text)
        if not isinstance(self.root.value, dict):
            raise ValueError("it is not a JSON object")
        self.step = (self.root.items and self._indent(self.root.items[0].start)) or "  "

    def get(self, route: Route, kind: type = object) -> Any:
        node = self._find(route)
        if node and not isinstance(node.value, kind):
            raise ValueError(
                f"{'.'.join(map(str, route))} is not {'a list' if kind is list else 'an object'}"
            )
        return node and node.value

    def put(self, route: Route, value: Any) -> None:
        if node := self._find(route):
            if node.value != value:
                self._splice(node.start, node.end, self._written(value, self._indent(node.start)))
        elif self.get(route[:-1], dict) is None:
            self.put(route[:-1], {route[-1]: value})
        else:
            self._add(route[:-1], f"{json.dumps(route[-1])}: ", value)

    def append(self, route: Route, value: Any) -> None:
        if self.get(route, list) is None:
            self.put(route, [value])
        else:
            self._add(route, "", value)

    def remove(self, route: Route) -> None:
        """With whatever held nothing else."""
        parent, node = self._find(route[:-1]), self._find(route)
        if not (parent and node):
            return
        place, item = next(pair for pair in enumerate(parent.items) if pair[1].node is node)
        if len(parent.items) == 1 and not self._around(parent, item).strip(", \t\r\n"):
            self._splice(parent.start + 1, parent.end - 1, "")
            if len(route) > 1:
                self.remove(route[:-1])
            return
        comma = parent.items[place - 1].comma if item.comma is None and place else item.comma
        cuts = [(self._lead(item.start, node.end), node.end), *([(comma, comma + 1)] if comma else [])]
        text = self.text
        for start, end in sorted(cuts, reverse=True):
            text = text[:start] + text[end:]
        self._set_text(text)

    def _add(self, route: Route, label: str, value: Any) -> None:
        parent = self._find(route)
        assert parent
        outer = self._indent(parent.start)
        if not parent.items:
            inner = outer + self.step
            inside = self.text[parent.start + 1 : parent.end - 1]
            kept, entry = inside.rstrip(), self.newline + inner + label + self._written(value, inner)
            closing = inside[len(kept) :] if kept and "\n" in inside[len(kept) :] else self.newline + outer
            return self._splice(parent.start + 1, parent.end - 1, kept + entry + closing)
        last = parent.items[-1]
        after = last.node.end if last.comma is None else last.comma + 1
        if "\n" in self.text[parent.start : last.start]:
            inner = self._indent(last.start)
            entry = self.newline + inner + label + self._written(value, inner)
            remark = _match(REST_OF_LINE, self.text, after)
        else:
            entry, remark = f" {label}{json.dumps(value)}", ""
        added = f",{remark}{entry}" if last.comma is None else f"{remark}{entry},"
        return self._splice(after, after + len(remark), added)

    def _lead(self, start: int, end: int) -> int:
        """Where the space before an item begins. A line break stays if it alone ends a comment."""
        before = self.text[:start].rstrip(" \t")
        if not before.endswith("\n"):
            return len(before)
        ends_line = re.match(r",?[ \t]*[\r\n]", self.text[end:])
        return len(before[:-1].removesuffix("\r")) if ends_line else start

    def _around(self, parent: Node, item: Item) -> str:
        return self.text[parent.start + 1 : item.start] + self.text[item.node.end : parent.end - 1]

    def _find(self, route: Route) -> Node | None:
        node = self.root
        for key in route:
            # Of two equal keys the last counts, as for the agents.
            found = [item.node for item in node.items if item.key == key]
            if not found:
                return None
            node = found[-1]
        return node

    def _indent(self, position: int) -> str:
        return _match(re.compile(r"[ \t]*"), self.text, self.text.rfind("\n", 0, position) + 1)

    def _written(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self.step).replace("\n", self.newline + indent)

    def _splice(self, start: int, end: int, new: str) -> None:
        self._set_text(self.text[:start] + new + self.text[end:])

    def _set_text(self, text: str) -> None:
        self.text, self.root = text, _parse(text, _skip(text, 0))
        if _skip(text, self.root.end) != len(text):
            raise json.JSONDecodeError("Extra data", text, _skip(text, self.root.end))


def _parse(text: str, start: int) -> Node:
    closer = CLOSERS.get(text[start : start + 1])
    if not closer:
        value, end = _scalar(text, start)
        return Node(start, end, value)
    items: list[Item] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if items and items[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, value_start = _key(text, position) if closer == "}" else (len(items), position)
        node = _parse(text, value_start)
        after = _skip(text, node.end)
        items.append(Item(key, position, node, after if text.startswith(",", after) else None))
        position = after if items[-1].comma is None else _skip(text, after + 1)
    values = {item.key: item.node.value for item in items}
    return Node(start, position + 1, values if closer == "}" else list(values.values()), items)


def _key(text: str, start: int) -> tuple[str | int, int]:
    key, end = _scalar(text, start)
    colon = _skip(text, end)
    if not isinstance(key, str) or not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting a name and ':'", text, start)
    return key, _skip(text, colon + 1)


def _skip(text: str, position: int) -> int:
    return position + len(_match(GAP, text, position))


def _match(pattern: re.Pattern[str], text: str, position: int) -> str:
    found = pattern.match(text, position)
    return found[0] if found else ""
