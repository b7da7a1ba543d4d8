"""Addresses, paths and identifiers, told apart by their shape."""

import re

from memories.conflicts.judge.text.values import Value

_ENDINGS = "com|org|net|io|dev|app|internal|local|corp|lan|svc|cloud|example|test|co|eu"
_FILE_TYPES = "ya?ml|json|toml|ini|cfg|conf|env|md|txt|py|sh|lock|xml"
# The first shape that fits wins.
SHAPES = {
    "date": r"\d{4}-\d\d(-\d\d)?",
    "address": r"\d{1,3}(\.\d{1,3}){3}([:/]\d+)?",
    "version": r"v\d+(\.[\dx]+)*|\d+\.\d+\.[\dx]+\S*|\d+\.x",
    "mailbox": r"[\w.+-]+@[a-z][\w.-]+",
    "host": rf"[a-z0-9+]+://\S+|([a-z0-9-]+\.)+({_ENDINGS})([:/]\S*)?|localhost:\S+",
    "colour": r"#[0-9a-fA-F]{6}",
    "channel": r"#[a-z][\w-]+",
    "team": r"@[\w/-]+",
    "region": r"(us|eu|ap|sa|ca|me|af|europe|asia)-[a-z]+-?\d[a-z]?",
    "flag": r"--?[a-zA-Z][\w-]*(=\S+)?",
    "path": rf"[~.]{{0,2}}/\S+|\S+/|[^/\s]+/\S*[/._]\S*|[\w.-]*\.({_FILE_TYPES})",
    "name": r"[A-Z][a-z]+\d",
    "variable": r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+",
    "code": r"\w+([_.:]+\w+)+|[a-z]+[A-Z]\w+|[A-Za-z]+-?\d[\w-]*|X-[\w-]+|[a-z]+(-[a-z0-9]+){2,}",
}
_SHAPES = {kind: re.compile(shape) for kind, shape in SHAPES.items()}


def read_literal(text: str, *, quoted: bool) -> Value | None:
    """Whatever is in backticks is a literal, even when it looks like a word."""
    kind = next((kind for kind, shape in _SHAPES.items() if shape.fullmatch(text)), None)
    if kind is None and not quoted:
        return None
    key = text.lower().rpartition("://")[2].removeprefix("./").removesuffix("()").strip("/")
    if kind == "version":
        key = key.removeprefix("v").removesuffix(".x")
    return Value(kind or ("command" if " " in text else "code"), key)
