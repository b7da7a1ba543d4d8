"""Which names a file of code has. It reads the shapes that most languages share, and parses none."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

# What tells of code without being it: prose, lock files, recordings, data, and others' or built code.
NOT_CODE = re.compile(
    r"\.(?:md|mdx|mdc|markdown|rst|txt|adoc|org|tex|po|pot|lock|lockb|sum|snap|ambr|golden|log|patch|diff|map"
    r"|csv|tsv|jsonl|ndjson|har|cast|svg|png|jpe?g|gif|webp|ico|pdf|woff2?|ttf|zip|gz|min\.js|min\.css)$"
    r"|(?:^|/)(?:[^/]*[.-]lock\.[a-z]+|npm-shrinkwrap\.json|package\.resolved|\.[a-z]+rules|\.pnp\.[a-z.]+"
    r"|readme|changelog|changes|history|news|license|notice|authors|contributing|todo)$"
    r"|(?:^|/)(?:node_modules|vendor|third_party|\.yarn|__snapshots__|cassettes)/|^docs?/.*\.html$|/$"
)
JSON_MANIFEST = re.compile(r"(?:^|/)(?:package|composer|deno)\.json$")
MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|[^/]*requirements[^/]*\.(?:txt|in)|requirements/[^/]+|setup\.(?:py|cfg)|pipfile"
    r"|cargo\.toml|go\.mod|gemfile|[^/]+\.(?:gemspec|csproj)|pom\.xml|build\.gradle(?:\.kts)?|mix\.exs"
    r"|(?:pnpm-workspace|pubspec|environment)\.ya?ml|libs\.versions\.toml|package\.swift)$"
)
TASK_FILE = re.compile(r"(?:^|/)(?:(?:gnu)?makefile[^/]*|\.?justfile|taskfile\.ya?ml|[^/]+\.(?:mk|just))$")
SETTINGS = re.compile(r"\.(?:ya?ml|toml|ini|cfg|conf|properties|jsonc?)$|(?:^|/)\.env[^/]*$")

QUOTED = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
SLASHES = r"(?<![^\s;{(,])(?://[^\n]*|/\*.*?\*/)"
HASH = r"(?<!\S)#(?![\[!])[^\n]*"
MARKUP = r"<!--.*?-->"
# By extension, the comments and then the strings. Any other file is taken to have # comments.
SYNTAX = {
    extension: re.compile(rf"(?P<comment>{comments})|{strings}", re.DOTALL)
    for extensions, comments, strings in [
        ("js jsx mjs cjs ts tsx mts cts go", SLASHES, rf"{QUOTED}|`(?:[^`\\]|\\.)*`"),
        ("c h cc cpp hpp m cs java kt kts scala swift dart groovy gradle zig proto", SLASHES, QUOTED),
        ("css scss less json jsonc json5 prisma sol", SLASHES, QUOTED),
        ("rs", SLASHES, r""""(?:[^"\\]|\\.)*"|'\\?"'"""),
        ("php tf", f"{SLASHES}|{HASH}", QUOTED),
        ("html xml csproj vue svelte astro", f"{MARKUP}|{SLASHES}", r'"[^"\n]*"'),
        ("sql lua hs elm", r"(?<!\S)--[^\n]*", QUOTED),
        ("py pyi", HASH, rf"""(?P<long>\"{{3}}.*?\"{{3}}|'{{3}}.*?'{{3}})|{QUOTED}"""),
        ("*", HASH, QUOTED),
    ]
    for extension in extensions.split()
}

WORD = re.compile(r"\w+")
DEFINITION = re.compile(
    r"\b(?:defp?|defmodule|class|function\*?|func|fn|fun|interface|struct|enum|trait|module|record|define)"
    r"[ \t]+(?:\([^()\n]*\)[ \t]*|self\.)?(\w+)"
    r"|^(?:(?:export|pub|declare) )*(?:const|let|var|val|static|type) (\w+)"
    r"|^(?:export )?(\w+)[ \t]*(?::[^=\n]{1,80}|[?:])?=(?!=)"
    r"|^[\w \t<>\[\]]{0,80}?\b([A-Z][A-Z0-9_]{2,})[ \t]*(?::[^=\n]{1,80})?=(?!=)"
    # A method, where no keyword says so.
    r"|^[\w \t<>\[\],*&?]{0,120}?\b(?!(?:if|for|while|switch|catch)\b)(\w+)(?:<[^()\n]{1,80}>)?"
    r"\([^()]{0,400}\)(?::[^{};=\n]{1,120}| throws [\w, ]{1,80})?\s{0,20}\{",
    re.MULTILINE,
)
SETTING = re.compile(r"""^[ \t]*"?([\w.-]+)"?[ \t]*[:=]""", re.MULTILINE)
PACKAGE = re.compile(r"""(?:^[ \t-]*|["':]|<artifactId>|require )(@?\w[\w./-]*)""", re.MULTILINE)
TARGETS = re.compile(r"^(?:@|alias )?(\w[^:#\n]*):(?!=)|^alias (\S+)", re.MULTILINE)
TASKS = re.compile(r"^  ([\w:-]+):", re.MULTILINE)
PARSES_OPTIONS = re.compile(r"(?i)\b(?:args|argv|options?|flags?)\b|\[(?:arg|clap)\b")


class Presence(IntEnum):
    NONE = 0
    # Enough to keep a name alive, and too little to say that the repository has it.
    TRACE = 1
    USED = 2
    DEFINED = 3


class Name(NamedTuple):
    """A memory's name for something in the code. Its kind says what counts as having it.

    `code` is unmistakable, and counts wherever it stands. A `word` may be anyone's, and counts where it is
    defined. A `flag`, a manifest's `script` or `package` and a task file's `target` count as such.
    """

    kind: str
    text: str

    @property
    def is_declared(self) -> bool:
        return self.kind in ("script", "package", "target")

    @property
    def spellings(self) -> list[str]:
        """Parsers make --dry-run of dry_run and of dryRun."""
        if self.kind != "flag":
            return [self.text]
        first, *others = parts = self.text[2:].split("-")
        return ["-".join(parts), "_".join(parts), first + "".join(map(str.capitalize, others))]

    @property
    def clues(self) -> set[bytes]:
        """A file that has the name has one of these words."""
        return {max(WORD.findall(one) or [""], key=len).encode() for one in self.spellings}


def is_code(path: str) -> bool:
    return not NOT_CODE.search(path.lower()) or declares(path) or path.endswith("CMakeLists.txt")


def declares(path: str) -> bool:
    path = path.lower()
    is_listing = JSON_MANIFEST.search(path) or MANIFEST.search(path) or TASK_FILE.search(path)
    return bool(is_listing) and "node_modules/" not in path and not path.endswith(".md")


def package_key(name: str) -> str:
    return name.lower().replace("_", "-")


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path = path.lower()
        self.text = "" if b"\0" in content else content.decode("utf-8-sig", errors="replace")

    def has(self, name: Name) -> Presence:
        if name.is_declared:
            key = package_key(name.text) if name.kind == "package" else name.text
            return Presence.DEFINED if (name.kind, key) in self._declared else Presence.NONE
        if not any(spelling in self.text for spelling in name.spellings):
            return Presence.NONE
        if name.kind == "flag":
            return self._has_flag(name)
        if not self._says(name.text):
            return Presence.NONE
        if name.text in self._defined:
            return Presence.DEFINED
        if name.kind == "code":
            # Outside a string, a.b.c is one way among many to reach a field.
            return Presence.TRACE if "." in name.text and name.text in self._bare else Presence.USED
        is_plain_word = name.text.isalpha() and name.text[1:].islower()
        # A message may well have the word in it.
        is_meant = not is_plain_word or name.text in self._bare_words or self._quotes(name.text)
        return Presence.TRACE if is_meant else Presence.NONE

    def _has_flag(self, name: Name) -> Presence:
        if self._says(name.text):
            return Presence.USED
        if not PARSES_OPTIONS.search(self.code):
            return Presence.NONE
        plain, spelled = re.escape(name.spellings[0]), "|".join(map(re.escape, name.spellings))
        declared = (
            rf"""(?i:flags?|option|argument)[\w.()]{{0,40}}\((?:&[\w.]+, *)?["']{plain}["']"""
            rf"""|(?<![\w-])["']?(?:{spelled})["']?: *(?:\{{\s*type:|Flags\.|\w+ = typer\.)"""
            rf"""|\[(?:arg|clap)\([^\]]*long[^\]]*\]\s*(?:pub\S* )?(?:{spelled}):"""
        )
        if re.search(declared, self.code):
            return Presence.DEFINED
        is_key = re.search(
            rf"""(?<![\w-])(?:{spelled})["']?\??:|(?:args|opts|options)\.(?:{spelled})\b""", self.code
        )
        return Presence.TRACE if is_key or self._quotes(name.spellings[0]) else Presence.NONE

    def _says(self, text: str) -> bool:
        if WORD.fullmatch(text):
            return text in self._words
        return bool(re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", self.code))

    def _quotes(self, text: str) -> bool:
        return f'"{text}"' in self.code or f"'{text}'" in self.code

    @cached_property
    def code(self) -> str:
        """Without comments and docstrings, which are prose."""

        def kept(found: re.Match[str]) -> str:
            if found.lastgroup != "long":
                return "" if found["comment"] else found[0]
            before = self.text[max(found.start() - 200, 0) : found.start()]
            is_docstring = re.search(r"(?:\A|[^\s(,=\[\\]\s*\n)\s*r?\Z", before)
            return "" if is_docstring else found[0]

        return self._syntax.sub(kept, self.text)

    @property
    def _syntax(self) -> re.Pattern[str]:
        return SYNTAX.get(self.path.rpartition(".")[2], SYNTAX["*"])

    @cached_property
    def _bare(self) -> str:
        return self._syntax.sub('""', self.text)

    @cached_property
    def _words(self) -> set[str]:
        return set(WORD.findall(self.code))

    @cached_property
    def _bare_words(self) -> set[str]:
        return set(WORD.findall(self._bare))

    @cached_property
    def _defined(self) -> set[str]:
        if SETTINGS.search(self.path):
            # Most JSON is data, whose keys are somebody else's.
            is_data = self.path.endswith(".json") and not re.search("config|settings", self.path)
            return set() if is_data else set(SETTING.findall(self.code))
        return {found[found.lastindex or 0] for found in DEFINITION.finditer(self._bare)}

    @cached_property
    def _declared(self) -> set[tuple[str, str]]:
        if JSON_MANIFEST.search(self.path):
            return self._declared_in_json()
        if TASK_FILE.search(self.path):
            if self.path.endswith(("yml", "yaml")):
                return {("target", task) for task in TASKS.findall(self.code)}
            # Make's rule may have several targets. After a recipe's name come its parameters.
            most = 1 if "just" in self.path.rpartition("/")[2] else None
            heads = ("".join(groups).split()[:most] for groups in TARGETS.findall(self.code))
            return {("target", target) for head in heads for target in head}
        found = PACKAGE.findall(self.code) if MANIFEST.search(self.path) else []
        # Go's modules go by their last part as well.
        short = [
            re.sub(r"/v\d+$", "", one).rpartition("/")[2] for one in found if self.path.endswith("go.mod")
        ]
        return {("package", package_key(one)) for one in [*found, *short]}

    def _declared_in_json(self) -> set[tuple[str, str]]:
        with suppress(ValueError, AttributeError, RecursionError):
            manifest = json.loads(self.text)
            tables = {key: table for key, table in manifest.items() if isinstance(table, dict)}
            scripts = [*tables.get("scripts", ()), *tables.get("tasks", ())]
            listing = re.compile(r"(?i).*dependencies|require.*|imports|catalog|bin")
            packages = [one for key in filter(listing.fullmatch, tables) for one in tables[key]]
            packages += [str(manifest.get("name")), str(manifest.get("packageManager")).partition("@")[0]]
            return {("script", one) for one in scripts} | {("package", package_key(one)) for one in packages}
        # A manifest that one commit breaks has not lost everything in it.
        keys = re.findall(r'"([^"\n]+)"\s*:', self.text)
        return {("script", key) for key in keys} | {("package", package_key(key)) for key in keys}
