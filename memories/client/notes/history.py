"""The commits that explain something and whose code is still there. Each goes to the server as a file."""

from __future__ import annotations

import json
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ..git import Change, Git
from ..repos import repo_address
from ..server import Server
from ..sketch import LARGEST_FILE
from ..sources import is_code
from . import files, messages
from .bundles import Bundle

# The newest so many, which bounds the time and memory that any history takes.
MOST_EXAMINED, MOST_KEPT = 4_000, 2_000
# A commit that changes more files is a sweep, and about none of them.
MOST_CHANGED = 40
MOST_PATHS = 10
# So many of the lines that a commit added stand for its code, and this share of them must be left.
LINES_SOUGHT, SHORTEST_LINE, LEAST_LEFT = 60, 16, 0.25
# In a larger tree, moved code is looked for only in files of the same name.
MOST_SEARCHED = 5_000
COMMIT_PAGES = {"bitbucket.org": "commits", "gitlab.com": "-/commit"}
TESTS = re.compile(r"(?:^|[/_.-])(?:tests?|specs?|fixtures?|testdata)(?:[/_.-]|$)", re.I)


class Commit(NamedTuple):
    id: str
    parent: str
    day: str
    author: str
    email: str
    message: str

    @property
    def name(self) -> str:
        return f"{files.COMMIT}{self.id[:12]}"


def log(git: Git, tip: str) -> Iterator[Commit]:
    """Newest first, and none before its children. The oldest of a clone seems to add every file."""
    fields = "--format=%H%n%P%n%as%n%aN%n%aE%n%B"
    for record in git.records(
        "log", "-z", "--no-show-signature", "--date-order", "--encoding=UTF-8", fields, tip
    ):
        commit, parents, *rest = record.split("\n", 5)
        if parents:
            yield Commit(commit, parents.split()[0], *rest)


def in_force(commits: Iterable[Commit], undone: set[str]) -> Iterator[Commit]:
    """People's commits that no later one has reverted. The others' names are added to `undone`."""
    reverted: set[str] = set()
    for commit in commits:
        subject = _subject(commit.message)
        if subject in reverted or any(commit.id[:length] in reverted for length in (*range(7, 13), 40, 64)):
            reverted.discard(subject)
            undone.add(commit.name)
            continue
        named = messages.REVERTED.findall(commit.message)
        # A squashed revert names a pull request in place of a commit, and quotes its title.
        quoted = re.fullmatch(r'Revert "(.+)"', subject) if not named else None
        reverted.update([_subject(quoted[1])] if quoted else named)
        if not messages.BOT.search(f"{commit.author} {commit.email.partition('@')[0]}"):
            yield commit


def add(bundle: Bundle, server: Server, git: Git, tip: str) -> None:
    """The commits that the server lacks, and the names of those that it has and that hold no longer."""
    earlier = set(imported_before(server, bundle.repo))
    found, ended = read(git, tip, bundle.repo)
    for commit, memory in found.items():
        if commit.name not in earlier:
            bundle.files[commit.name] = json.dumps([memory]).encode()
            bundle.dates[commit.name] = commit.day
    bundle.gone += sorted(earlier & ended)
    bundle.commits = len(found)


def imported_before(server: Server, repo: str) -> list[str]:
    return server.get("imports/sources", repo=repo).get("commits", [])


def read(git: Git, tip: str, address: str) -> tuple[dict[Commit, dict[str, object]], set[str]]:
    """The memory of each commit that has one, and the names of the commits that are undone or gone."""
    explained: dict[Commit, messages.Explanation] = {}
    people, titles, ended = set(), set(), set[str]()
    for commit in in_force(log(git, tip), ended):
        people.add(commit.author)
        # A backport, or a merge that repeats its one commit, says the same again.
        if (said := messages.explain(commit.message)) and (said.title, said.why) not in titles:
            titles.add((said.title, said.why))
            explained[commit._replace(message="")] = said
            if len(explained) == MOST_EXAMINED:
                break
    paths = _present_paths(git, tip, explained)
    found: dict[Commit, dict[str, object]] = {}
    for commit, said in explained.items():
        if commit.id in paths and not paths[commit.id]:
            ended.add(commit.name)
        elif commit.id in paths and len(found) < MOST_KEPT:
            texts = {name: messages.without_people(text, people) for name, text in said._asdict().items()}
            place = {"paths": paths[commit.id], "commit": commit.id, "evidence_url": link(address, commit.id)}
            found[commit] = {**texts, "title": texts["title"][: messages.LONGEST_TITLE], **place}
    return found, ended


def link(address: str, commit: str) -> str:
    name, _, host = repo_address(address).partition("@")
    if host == "dev.azure.com":
        name = "/_git/".join(name.rsplit("/", 1))
    return f"https://{host}/{name}/{COMMIT_PAGES.get(host, 'commit')}/{commit}" if host else ""


def _subject(message: str) -> str:
    return re.sub(r"(?: \([#!]\d+\))+$", "", message.partition("\n")[0].strip())


def _present_paths(git: Git, tip: str, commits: Collection[Commit]) -> dict[str, list[str]]:
    """Where each one's code is now, which is nowhere once it is gone. Sweeps and prose are left out."""
    tree = {path: blob for path, blob in git.files(tip).items() if path.isprintable() and _is_own_code(path)}
    changed = {}
    for commit, changes in git.changes_of({one.id: one.parent for one in commits}):
        if (code := [one for one in changes if _is_own_code(one.path)]) and len(code) <= MOST_CHANGED:
            changed[commit] = code
    # A partial clone would fetch each file's past, one at a time.
    added = {} if git.is_partial else _added_lines(git, changed)
    names = {posixpath.basename(one.path) for code in changed.values() for one in code}
    if len(tree) > MOST_SEARCHED:
        tree = {path: blob for path, blob in tree.items() if posixpath.basename(path) in names}
    places = _places(git, tree, {line for by_path in added.values() for line in chain(*by_path.values())})
    return {commit: _where(code, added.get(commit, {}), tree, places) for commit, code in changed.items()}


def _where(
    code: list[Change], added: dict[str, list[bytes]], tree: dict[str, str], places: dict[bytes, list[str]]
) -> list[str]:
    """The file with most of its code comes first. Its tests alone do not keep a change alive."""
    main = [one.path for one in code if not TESTS.search(one.path)] or [one.path for one in code]
    left: Counter[str] = Counter()
    kept = 0
    for path in (one.path for one in code):
        lines = added.get(path, [])
        homes = Counter(home for line in lines for home in places.get(line, [])[:MOST_PATHS])
        best = max(homes, key=lambda home: (homes[home], home == path), default=path)
        # Any file may have a line or two by chance, so it takes more to say that the code has moved there.
        is_renamed = path not in tree and posixpath.basename(best) == posixpath.basename(path)
        home = best if is_renamed or homes[best] > 2 * homes[path] + 1 else path
        if home in tree:
            left[home] += homes[home]
            kept += homes[home] * (path in main)
    is_there = kept or (not any(added.get(path) for path in main) and not left.keys().isdisjoint(main))
    if not is_there or kept < LEAST_LEFT * sum(len(added.get(path, [])) for path in main):
        return []
    return sorted(left, key=lambda path: (bool(TESTS.search(path)), -left[path], path))[:MOST_PATHS]


def _is_own_code(path: str) -> bool:
    return is_code(path) and not path.lower().startswith(("changelog", ".changeset/"))


def _lines(content: bytes) -> set[bytes]:
    """Without what a formatter changes."""
    return set(content.translate(None, b" \t\r\"';,").split(b"\n"))


def _added_lines(git: Git, changed: dict[str, list[Change]]) -> dict[str, dict[str, list[bytes]]]:
    """Some of each commit's, spread evenly. Only two files are in memory at a time."""
    steps = [(commit, one) for commit, code in changed.items() for one in code if one.new]
    contents = git.contents(
        [blob for _, one in steps for blob in (one.old, one.new) if blob], LARGEST_FILE, frugal=True
    )
    added: dict[str, dict[str, list[bytes]]] = defaultdict(dict)
    waiting = next(contents, None)
    for commit, change in steps:
        sides = []
        for blob in filter(None, (change.old, change.new)):
            # One that is too large, or that the clone lacks, does not come.
            if waiting and waiting[0] == blob:
                sides.append(_lines(waiting[1]))
                waiting = next(contents, None)
        if len(sides) == 1 + bool(change.old):
            new = sorted(one for one in sides.pop().difference(*sides) if SHORTEST_LINE <= len(one) <= 200)
            total = len(new) * min(len(changed[commit]), MOST_PATHS)
            added[commit][change.path] = new[:: 1 + total // LINES_SOUGHT]
    return added


def _places(git: Git, tree: dict[str, str], sought: set[bytes]) -> dict[bytes, list[str]]:
    """The files that have each line."""
    paths = {blob: path for path, blob in tree.items()}
    places = defaultdict(list)
    for blob, content in git.contents(paths if sought else [], LARGEST_FILE, frugal=True):
        for line in sought & _lines(content):
            places[line].append(paths[blob])
    return places
