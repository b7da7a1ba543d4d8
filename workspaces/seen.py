"""What you saw is what you change.

Each form that changes something stored carries a hidden field, `seen`, which stands for what its page showed.
A button or a preview carries a `token`, and its action calls `require` under the lock. A form with fields is
an `EditForm`. A request without `seen`, such as a program's, is about things as they are now.
"""

import hashlib
import json
import re
from typing import Any

from django import forms
from django.http import QueryDict

from workspaces.errors import Conflict

# What a field shows: its text, or the values that are ticked.
Shown = str | list[str]


class MovedOn(Conflict):
    """Nothing was done, because it would not have been what the page showed."""


def token(*state: object) -> str:
    return hashlib.sha256(json.dumps(state, default=str).encode()).hexdigest()[:16]


def require(seen: str, now: str, news: str) -> None:
    if seen and seen != now:
        raise MovedOn(f"Nothing was changed: {news}")


def field(initial: str = "") -> forms.CharField:
    # Without an id, since a page may have several.
    return forms.CharField(required=False, initial=initial, widget=forms.HiddenInput({"id": False}))


class EditForm(forms.Form):
    """Give it the present values as `initial` or `instance`, also with a POST, and save its `changes`.

    A field that its user left alone takes the present value. A list of boxes takes the user's ticks and
    unticks. A field that both they and someone else changed is shown again, with the other's value.
    """

    seen = field()

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self._changed}

    def require_no_clash(self) -> None:
        """For a form that has no page of its own on which to be shown again."""
        for name in self.fields:
            if self.has_error(name, "moved_on"):
                raise MovedOn(f"Nothing was changed: {self._news(name)}")

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name != "seen":
            return super().get_initial_for_field(field, field_name)
        return json.dumps({one.name: _remembered(_shown(one, one.initial)) for one in self.visible_fields()})

    def full_clean(self) -> None:
        clashes = self._merge() if self.is_bound else []
        super().full_clean()
        if self.is_bound:
            self.cleaned_data.pop("seen", None)
        for name in clashes:
            self.report_clash(name)

    def report_clash(self, name: str) -> None:
        message = f"Nothing is saved yet: {self._news(name)} Save again to replace that with yours."
        self.add_error(name, forms.ValidationError(message, "moved_on"))

    def _merge(self) -> list[str]:
        """Rewrites the data as if the form had been opened just now. Returns the fields that clash."""
        seen, merged = self._seen(), QueryDict(mutable=True)
        merged.update(self.data)
        self._changed, clashes = [], []
        for one in self.visible_fields():
            now, typed = _shown(one, one.initial), _shown(one, one.data)
            was = seen.get(one.name, _remembered(now))
            if isinstance(now, list):
                before = set(map(str, was)) if isinstance(was, list) else set(now)
                typed = sorted((set(now) | (set(typed) - before)) - (before - set(typed)))
            elif _remembered(typed) == was or _is_omitted(one):
                typed = now
            if typed != now:
                self._changed.append(one.name)
                if isinstance(now, str) and was != _remembered(now):
                    clashes.append(one.name)
            merged.setlist(one.html_name, typed if isinstance(typed, list) else [typed])
        merged[self["seen"].html_name] = self["seen"].initial
        self.data = merged
        return clashes

    def _seen(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self["seen"].data or "{}"))
        except (ValueError, TypeError, RecursionError):
            # Nothing is known of what was shown, so whatever differs from the present is a clash.
            return dict.fromkeys(self.fields)

    def _news(self, name: str) -> str:
        one = self[name]
        now = str(_shown(one, one.initial))
        labels = {str(value): label for value, label in getattr(one.field, "choices", [])}
        theirs = f"changed to “{labels.get(now, now)}”" if now else "emptied"
        return f"while you had this open, “{one.label}” was {theirs}."


def _shown(one: forms.BoundField, value: Any) -> Shown:
    widget, value = one.field.widget, one.field.prepare_value(value)
    if isinstance(widget, forms.CheckboxInput):
        return "on" if value else ""
    if getattr(widget, "allow_multiple_selected", False):
        return sorted(map(str, value or []))
    text = value if isinstance(widget, forms.Select) else widget.format_value(value)
    # Browsers send line ends in their own way.
    return re.sub(r"\r\n?", "\n", "" if text is None else str(text))


def _remembered(shown: Shown) -> Shown:
    return shown if isinstance(shown, list) else token(shown)


def _is_omitted(one: forms.BoundField) -> bool:
    """A page may leave out a field that cannot be emptied anyway."""
    return one.field.required and one.html_name not in one.form.data
