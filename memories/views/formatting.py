"""A memory's text as safe HTML: its Markdown, and its differences from another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import unescape
from typing import Any

import nh3
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from memories.search.terms import UNSPACED

WORD = re.compile(r"[^\W\d_]{2,}")
FENCE_LANGUAGE = re.compile(r"(?:```|~~~) ?[\w+#-]{1,20}")
# A table cannot wrap as text does.
SCROLLER = '<div class="wide" tabindex="0" role="group" aria-label="Table">'
# A link's label or an entity's name may drop out; a sentence may not.
HIDDEN_WORDS_ALLOWED = 2
ATTRIBUTES = {"a": {"href"}, "span": {"class"}, "ol": {"start"}}
# A table's bars, and the line under its head.
TABLE_ROW = re.compile(r"^\|.*|^(?=.*\|)[-|: ]+$", re.MULTILINE)
CELL_BAR = re.compile(r"^[-|: ]+$|(?<!\\)\|")

WORDS = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.")
# Matching is quadratic, so beyond this many pairs of words the whole stretch counts as changed.
MOST_PAIRS = 1_000_000
# Below this, marking the few shared words would be confetti.
ALIKE = 0.5
CONTEXT = 160
LABELS = {"expires_on": "expires"}

Stretch = tuple[str, str]


def _highlight(code: str, language: str, options: str) -> str:
    try:
        return highlight(code, get_lexer_by_name(language), HtmlFormatter(nowrap=True, classprefix="code-"))
    except ClassNotFound:
        return ""


def _image_as_link(renderer: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    """Loading an image would tell its host who read the memory."""
    image = tokens[index]
    return format_html(
        '<a href="{}">Image: {}</a>', image.attrGet("src"), image.content or image.attrGet("src")
    )


parser = MarkdownIt("js-default", {"html": False, "highlight": _highlight})
parser.add_render_rule("image", _image_as_link)
# It runs for each row of a list, and tables and deep brackets can take the full parser a second.
quick_parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 10})


def render(source: str) -> SafeString:
    html = nh3.clean(parser.render(source), attributes=ATTRIBUTES, link_rel="noopener noreferrer nofollow")
    if len(_hidden_words(source, html)) > HIDDEN_WORDS_ALLOWED:
        return format_html(
            '<p class="hint">Shown as written, because formatting would hide words that agents read.</p>'
            '<div class="source" dir="auto">{}</div>',
            source,
        )
    return mark_safe(html.replace("<table>", f"{SCROLLER}<table>").replace("</table>", "</table></div>"))


def plain(source: str) -> str:
    """One line without Markdown's punctuation, for a snippet."""
    blocks = quick_parser.parse(TABLE_ROW.sub(lambda row: CELL_BAR.sub(" ", row[0]).strip(), source))
    texts = (_text(block).removeprefix("[x] ").removeprefix("[ ] ") for block in blocks)
    return " ".join(" ".join(texts).split())


def _text(token: Token) -> str:
    if token.children:
        return "".join(map(_text, token.children))
    if token.type == "list_item_open" and token.info:
        return token.info + token.markup
    # More likely a name such as __init__.py than emphasis.
    if token.nesting and token.markup.startswith("_"):
        return token.markup
    return " " if token.type.endswith("break") else token.content


def _hidden_words(source: str, html: str) -> set[str]:
    """Link titles, unused references and surplus table cells are all dropped by Markdown."""
    shown = unescape(re.sub(r"<[^>]*>", "", html) + " ".join(re.findall(r'href="([^"]*)"', html))).lower()
    return {word for word in WORD.findall(FENCE_LANGUAGE.sub("", source).lower()) if word not in shown}


@dataclass(frozen=True)
class FieldChange:
    label: str
    html: SafeString


def changes(before: dict[str, Any], after: dict[str, Any]) -> list[FieldChange]:
    return [
        FieldChange(LABELS.get(field, field), inline(_as_text(before[field]), _as_text(value)))
        for field, value in after.items()
        if value != before[field]
    ]


def inline(before: str, after: str) -> SafeString:
    html = [
        escape(_shortened(old)) if old == new else _wrap("del", old) + _wrap("ins", new)
        for old, new in _stretches(before, after)
    ]
    return mark_safe("".join(html))


def side_by_side(left: str, right: str, stress: tuple[str, str] = ("", "")) -> tuple[SafeString, SafeString]:
    """Marks what differs; in texts that share little, marks the `stress` sentence of each instead."""
    stretches = list(_stretches(left, right))
    if 2 * sum(len(old) for old, new in stretches if old == new) < ALIKE * (len(left) + len(right)):
        return _stressed(left, stress[0]), _stressed(right, stress[1])
    first, second = (
        mark_safe(
            "".join(
                escape(pair[side]) if pair[0] == pair[1] else _wrap("mark", pair[side]) for pair in stretches
            )
        )
        for side in (0, 1)
    )
    return first, second


def _stretches(before: str, after: str) -> Iterator[Stretch]:
    for old, new in _aligned(before.splitlines(keepends=True), after.splitlines(keepends=True)):
        old_words, new_words = WORDS.findall(old), WORDS.findall(new)
        if old == new or len(old_words) * len(new_words) > MOST_PAIRS:
            yield old, new
        else:
            yield from _joined(list(_aligned(old_words, new_words)))


def _aligned(before: list[str], after: list[str]) -> Iterator[Stretch]:
    for _, start, stop, new_start, new_stop in SequenceMatcher(None, before, after).get_opcodes():
        yield "".join(before[start:stop]), "".join(after[new_start:new_stop])


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """Changes with only a space or a comma between them read better as one."""
    joined: list[Stretch] = []
    for old, new in stretches:
        if old != new and len(joined) > 1 and len(joined[-1][0].strip()) < 2:
            gap, previous = joined.pop()[0], joined.pop()
            old, new = previous[0] + gap + old, previous[1] + gap + new
        joined.append((old, new))
    return joined


def _stressed(text: str, sentence: str) -> SafeString:
    before, found, after = text.partition(sentence) if sentence else (text, "", "")
    return format_html("{}{}{}", before, _wrap("mark", found), after)


def _wrap(tag: str, text: str) -> SafeString:
    return format_html("<{0}>{1}</{0}>", tag, text) if text else SafeString()


def _shortened(text: str) -> str:
    return text if len(text) < 3 * CONTEXT else f"{text[:CONTEXT]} … {text[-CONTEXT:]}"


def _as_text(value: Any) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value or "")
