"""Reads arguments as agents and people really send them. All text enters Teamlore through here."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from memories.client.repos import repo_address
from memories.intake.characters import has_hidden, make_visible
from memories.intake.secrets import redact
from workspaces.errors import Invalid

REPO_LIMIT = 300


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
