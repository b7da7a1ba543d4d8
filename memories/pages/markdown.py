"""A memory's Markdown as safe HTML."""

import re
from collections.abc import Sequence
from html import unescape
from typing import Any

import nh3
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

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
