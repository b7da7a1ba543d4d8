"""The manual's Markdown as HTML. It is written for GitHub, so its links and anchors mean the same here."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

INDEX = "docs/index.md"
IMAGES = "docs/images"
# What the manual links to outside docs/, with its language. Named one by one: deploy/ may hold an .env.
ELSEWHERE = {
    "CHANGELOG.md": "markdown",
    "CONTRIBUTING.md": "markdown",
    "SECURITY.md": "markdown",
    "LICENSE": "text",
    "action.yml": "yaml",
    "deploy/alerts.yml": "yaml",
    "deploy/compose.yaml": "yaml",
    "deploy/nginx.conf": "nginx",
    "deploy/systemd/teamlore.service": "ini",
    "deploy/systemd/teamlore@.service": "ini",
}
COMMENT = re.compile(r"^<!--.*-->$", re.MULTILINE)


@dataclass
class Section:
    heading: str
    anchor: str
    level: int
    text: str = ""
    # Each link's words, and the file that it leads to.
    links: list[tuple[str, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    source: str
    html: SafeString
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].heading

    @property
    def url(self) -> str:
        return url_of(self.source)


@cache
def sources() -> dict[str, str]:
    """From each page's name in its address to its file."""
    own = sorted(f"docs/{file.name}" for file in (settings.ASSETS / "docs").glob("*.md"))
    return {_name_of(source): source for source in [*own, *ELSEWHERE]}


@cache
def images() -> dict[str, Path]:
    return {file.name: file for file in (settings.ASSETS / IMAGES).iterdir()}


def url_of(source: str) -> str:
    if posixpath.dirname(source) == IMAGES:
        return reverse("manual_image", args=[posixpath.basename(source)])
    return reverse("manual") if source == INDEX else reverse("manual", args=[_name_of(source)])


@cache
def read(source: str) -> Page:
    text = (settings.ASSETS / source).read_text(encoding="utf-8")
    if not source.endswith(".md"):
        text = f"# {source}\n\n````{ELSEWHERE[source]}\n{text}````"
    tokens = parser.parse(COMMENT.sub("", text))
    sections = sections_of(tokens)
    for section in sections:
        section.links = [(words, resolve(address, source)[0]) for words, address in section.links]
    # Safe because the files are Teamlore's own, and the parser escapes any HTML in them.
    return Page(
        source, mark_safe(parser.renderer.render(tokens, parser.options, {"source": source})), sections
    )


def navigation() -> dict[str, list[tuple[str, str]]]:
    """The index's headings, each with the label and the address of its pages."""
    return {
        section.heading: [(words, url_of(source)) for words, source in section.links]
        for section in read(INDEX).sections[1:]
    }


def resolve(address: str, source: str) -> tuple[str, str]:
    """The file and the anchor that a link in `source` leads to. Another site has no file."""
    parts = urlsplit(address)
    if parts.scheme:
        return "", ""
    beside = posixpath.join(posixpath.dirname(source), unquote(parts.path))
    return posixpath.normpath(beside) if parts.path else source, parts.fragment


def sections_of(tokens: list[Token]) -> list[Section]:
    """It also gives each heading the id that GitHub would."""
    sections: list[Section] = []
    earlier: Counter[str] = Counter()
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            heading = _words(tokens[at + 1])
            slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            token.attrs["id"] = anchor = f"{slug}-{earlier[slug]}" if earlier[slug] else slug
            earlier[slug] += 1
            sections.append(Section(heading, anchor, int(token.tag[1])))
        elif token.content and tokens[at - 1].type != "heading_open":
            sections[-1].text += f"{_words(token)} "
            inline = token.children or []
            sections[-1].links += [
                (inline[place + 1].content, str(one.attrs["href"]))
                for place, one in enumerate(inline)
                if one.type == "link_open"
            ]
    return sections


def _name_of(source: str) -> str:
    return PurePosixPath(source).stem.lower() if source.endswith(".md") else source


def _words(token: Token) -> str:
    if token.type == "image":
        return ""
    if token.children:
        return "".join(map(_words, token.children))
    return " " if token.type == "softbreak" else token.content


def _link(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: dict[str, str]) -> str:
    address = str(tokens[at].attrs["href"])
    file, anchor = resolve(address, env["source"])
    return format_html('<a href="{}{}">', url_of(file) if file else address, f"#{anchor}" if anchor else "")


def _image(renderer: Any, tokens: Sequence[Token], at: int, options: Any, env: dict[str, str]) -> str:
    file, _ = resolve(str(tokens[at].attrs["src"]), env["source"])
    # A link, so that it can be seen at its full size on a phone.
    return format_html('<a href="{0}"><img src="{0}" alt="{1}"></a>', url_of(file), tokens[at].content)


def _heading_end(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    link = '<a class="anchor" href="#{}" aria-hidden="true" tabindex="-1"></a></{}>'
    return format_html(link, tokens[at - 2].attrs["id"], tokens[at].tag)


def _code(renderer: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    try:
        lexer = get_lexer_by_name(tokens[at].info)
    except ClassNotFound:
        lexer = TextLexer()
    code = highlight(tokens[at].content, lexer, HtmlFormatter(nowrap=True, classprefix="code-"))
    # Plain text is what a command prints, which nobody needs to copy.
    context = {"code": mark_safe(code.rstrip("\n")), "is_output": tokens[at].info == "text"}
    return render_to_string("manual/_code.html", context)


parser = MarkdownIt("js-default")
parser.add_render_rule("link_open", _link)
parser.add_render_rule("image", _image)
parser.add_render_rule("heading_close", _heading_end)
parser.add_render_rule("fence", _code)
parser.add_render_rule(
    "table_open", lambda *_: '<div class="wide" tabindex="0" role="group" aria-label="Table"><table>'
)
parser.add_render_rule("table_close", lambda *_: "</table></div>")
