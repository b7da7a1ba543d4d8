"""Which of a repository's documents were written for its own engineers."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection

from . import files

MARKDOWN = re.compile(r"\.(?:md|markdown)$", re.I)
ENGINEERING = re.compile(
    r"(?:^|[/_. -])(?:run-?books?|playbooks?|troubleshoot\w*|contribut(?:ing|e|ors?[_-]guide)|hacking|dev"
    r"|develop(?:ment|ers?|ing)|post-?mortems?|incidents?|design|architecture|rfcs?|internals?|engineering"
    r"|on-?call|releasing|release[_-](?:process|checklist)|maintain(?:ing|ers?[_-]guide)|conventions"
    r"|style[_-]?guide|coding[_-](?:style|standards?)|specs|gotchas|pitfalls|debugging|testing)(?=[/_. -])",
    re.I,
)
# Others' files, samples, forms, translations, and what agents load by themselves.
NOT_OURS = re.compile(
    r"(?:^|/)(?:third[_-]party|dist|build|generated|_site|examples?|samples?|fixtures?|testdata|changelogs?"
    r"|blog|i18n|locales?|translations?|versioned_docs|archived?|(?:\w+_)?templates?|skills"
    r"|\.(?!github/)[^/]+)/|template\.\w+$|[._-](?:zh|ja|ko|ru|pt|es|fr)(?:[_-][a-z]{2})?\.md$",
    re.I,
)
IN_DOCS = re.compile(r"(?:^|/)(?:docs?|documentation|notes|wiki)/", re.I)
FOR_USERS = re.compile(
    r"(?:^|[/_-])(?:(?<!style.)(?<!developer.)(?<!contributor.)guides?|tutorials?|reference|manual|users?|usage|install\w*|getting[_-]started|quick-?start"
    r"|faq|privacy|terms|pricing|release[_-]notes|v?\d+\.\d+)[/.]",
    re.I,
)
# Beside or above the pages of a published site.
SITE = re.compile(
    r"(?:^|(?<=/))(?:mkdocs\.ya?ml|(?:docusaurus|astro)\.config\.\w+|\.(?:vite|vue)press/.*|_config\.yml"
    r"|book\.toml|hugo\.\w+|conf\.py|mint\.json|docs\.json|_sidebar\.md|\.gitbook\.yaml|docfx\.json)$"
)
GENERATED = re.compile(
    r"^\W*(?:this (?:file|page|document)\w* (?:is|was|has been) |code )?(?:auto-?|automatically )?generated"
    r" (?:by|from|with|file|auto)|^\W*(?:auto-?generated|do not (?:edit|modify)(?: this file| by hand|\W*$))",
    re.I | re.M,
)
OPENING, SEARCHED = 600, 100_000
FILE_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*\.\w{1,5}\b")
TRADE = re.compile(
    r"\b(?:pull request|codebase|unit test|lint|CI\b|commit|on-call|roll ?back|staging|refactor|root cause"
    r"|code review|monorepo|mock)",
    re.I,
)
# A file of the repository counts twice.
LEAST_SIGNS = 4


def engineering(paths: Collection[str], read: Callable[[str], bytes | None]) -> list[str]:
    """By its name; or among docs that no site publishes, by speaking of the code and of work on it."""
    own = files.own(paths)
    sites = tuple({path[: found.start()] for path in own if (found := SITE.search(path))})
    code = {posixpath.basename(path) for path in own if files.SOURCE_CODE.search(path)}
    chosen = []
    for path in filter(MARKDOWN.search, own):
        is_named = bool(ENGINEERING.search(path))
        is_paperwork = files.PAPERWORK.search(path) and not (is_named and "readme" in path.lower())
        is_unpublished = IN_DOCS.search(path) and not path.startswith(sites)
        if (
            is_paperwork
            or NOT_OURS.search(path)
            or FOR_USERS.search(path)
            or not (is_named or is_unpublished)
        ):
            continue
        text = (read(path) or b"")[:SEARCHED].decode(errors="replace")
        named, words = code.intersection(FILE_NAME.findall(text)), set(TRADE.findall(text.lower()))
        signs = 2 * len(named) + len(words)
        if text and not GENERATED.search(text[:OPENING]) and (is_named or signs >= LEAST_SIGNS):
            chosen.append(path)
    return chosen


def remembered(
    folders: Collection[str], paths: Collection[str], read: Callable[[str], bytes | None]
) -> list[str]:
    """What the folders that were imported before hold now."""
    below = tuple(f"{folder}/" for folder in folders)
    inside = files.choose([path for path in paths if path.startswith(below)], is_project=False)
    return inside + (engineering(paths, read) if files.TOP in folders else [])
