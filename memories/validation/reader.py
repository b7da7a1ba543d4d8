"""Reads arguments as agents and people really send them. All text enters Teamlore through here."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from memories.client.repos import repo_address
from memories.validation.secrets import redact
from workspaces.errors import Invalid

DEEPEST = 32
# Parsed, each takes up to 80 bytes, however short it was written. The largest sync has 750,000.
MOST_VALUES = 1_500_000

LINE_BREAKS = re.compile("\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
# Controls and lone surrogates, then Unicode's default-ignorable and direction-changing code points.
HIDDEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# Persian, Indic scripts and emoji need these, one at a time; a run of them can spell a message.
SHAPING = {"\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d"}
FIRST_SHAPED_SCRIPT = "\u0600"
KEYCAP = "\u20e3"

REPO_LIMIT = 300


class OverLimit(Exception):
    """Its message goes on from a subject, such as "The body"."""


def load_json(data: str | bytes, *, advice: str) -> Any:
    """Raw control characters in strings pass. `advice` says what to do with one that has too many values."""
    arrays, objects, commas = map(data.count, "[{,") if isinstance(data, str) else map(data.count, b"[{,")
    if arrays + objects + commas > MOST_VALUES:
        raise OverLimit(f"has over {MOST_VALUES:,} commas and brackets. {advice}")
    try:
        value = json.loads(data, strict=False)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise
    except (RecursionError, ValueError):
        raise OverLimit("is nested too deeply, or has a number that is too long.") from None
    if arrays + objects > DEEPEST and _is_too_deep(value):
        raise OverLimit(f"is nested too deeply: nothing may be nested more than {DEEPEST} levels deep.")
    return value


def read_json(data: bytes) -> Any:
    """A request's body, in UTF-8, -16 or -32, with or without a byte order mark."""
    try:
        return load_json(data, advice="Send it in parts.")
    except json.JSONDecodeError as error:
        raise Invalid(
            f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}."
        ) from None
    except UnicodeDecodeError:
        raise Invalid("The body is not UTF-8. Save it as UTF-8 and send it again.") from None
    except OverLimit as error:
        raise Invalid(f"The body {error}") from None


def _is_too_deep(value: Any) -> bool:
    """What the parser just manages would overflow the stack of whatever walks it later."""
    level = [value]
    for _ in range(DEEPEST):
        level = [inner for outer in level for inner in _inside(outer) if isinstance(inner, dict | list)]
        if not level:
            return False
    return True


def _inside(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


# Leaves only what a reviewer can see: a model reads characters that no screen shows.


def make_visible(text: str) -> str:
    text = TERMINAL_COLOURS.sub("", LINE_BREAKS.sub("\n", text))
    return HIDDEN.sub(_keep_shaping, text)


def has_hidden(text: str) -> bool:
    return make_visible(text) != LINE_BREAKS.sub("\n", text)


def _keep_shaping(match: re.Match[str]) -> str:
    before = match.string[match.start() - 1] if match.start() else ""
    is_needed = before >= FIRST_SHAPED_SCRIPT or match.string.startswith(KEYCAP, match.end())
    return match[0] if is_needed and match[0] in SHAPING else ""


class Reader:
    def __init__(self, arguments: Any) -> None:
        if not isinstance(arguments, Mapping):
            raise Invalid("Send a JSON object with named fields.")
        self.arguments = arguments
        self._secrets: list[str] = []
        self._had_hidden = False

    @property
    def notices(self) -> list[str]:
        """What was changed in the text, for the writer."""
        notices = []
        if self._secrets:
            kinds = ", ".join(dict.fromkeys(self._secrets))
            notices.append(f"Redacted before storing: {kinds}. Say where a secret is kept, never its value.")
        if self._had_hidden:
            notices.append("Invisible characters were removed.")
        return notices

    def text(self, field: str, limit: int | None = None, *, required: bool = False) -> str:
        # Leading blanks on the first line may be code's indentation.
        text = self._visible(field, self.arguments.get(field)).rstrip().lstrip("\n")
        return self._checked(field, text, limit, required)

    def line(self, field: str, limit: int, *, required: bool = False) -> str:
        return self._checked(field, self._one_line(field, self.arguments.get(field)), limit, required)

    def lines(self, field: str, most: int, limit: int) -> list[str]:
        items = _as_list(self.arguments.get(field))
        if len(items) > most:
            raise Invalid(f"{field} has {len(items):,} items; the limit is {most}.", field=field)
        lines = (self._checked(field, self._one_line(field, item), limit, False) for item in items)
        return [line for line in dict.fromkeys(lines) if line]

    def choice(self, field: str, choices: Sequence[str], *, required: bool = False) -> str:
        value = self._one_line(field, self.arguments.get(field)).lower()
        if value not in choices and (value or required):
            raise Invalid(f"{field} must be one of: {', '.join(choices)}.", field=field)
        return value

    def count(self, field: str) -> int | None:
        value = self._one_line(field, self.arguments.get(field)).removesuffix(".0")
        if value and not re.fullmatch(r"[1-9][0-9]{0,8}", value):
            raise Invalid(f"{field} must be a whole number, 1 or more.", field=field)
        return int(value) if value else None

    def day(self, field: str) -> date | None:
        value = self._one_line(field, self.arguments.get(field))
        try:
            return date.fromisoformat(value) if value else None
        except ValueError:
            raise Invalid(f"{field} must be a date such as 2030-01-31.", field=field) from None

    def repo(self) -> str:
        """An address, which `known_repo` turns into the workspace's name for it."""
        # Named first: a redacted password would no longer read as part of a URL.
        address = self._one_line("repo", self.arguments.get("repo"))
        _refuse_over("repo", address, REPO_LIMIT)
        return self._checked("repo", repo_address(address), None, False)

    def _one_line(self, field: str, value: Any) -> str:
        return " ".join(self._visible(field, value).split())

    def _visible(self, field: str, value: Any) -> str:
        if value is None or value == "":
            return ""
        if isinstance(value, bool) or not isinstance(value, str | int | float | date):
            raise Invalid(f"{field} must be text.", field=field)
        text = str(value)
        visible = make_visible(text)
        self._had_hidden |= visible != text and has_hidden(text)
        return visible

    def _checked(self, field: str, text: str, limit: int | None, required: bool) -> str:
        if required and not text.strip():
            raise Invalid(f"{field} is required.", field=field)
        if limit:
            _refuse_over(field, text, limit)
        text, secrets = redact(text)
        self._secrets += secrets
        return text


def _refuse_over(field: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise Invalid(
            f"{field} has {len(text):,} characters; the limit is {limit:,}. Shorten it.", field=field
        )


def _as_list(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    # Several clients send an array as a string of JSON.
    try:
        decoded = json.loads(value)
    except (ValueError, RecursionError):
        decoded = value
    if decoded is None or isinstance(decoded, list):
        return decoded or []
    return [item for item in re.split(r"[,\n]", value) if item.strip()]
