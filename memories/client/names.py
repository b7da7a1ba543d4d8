"""Looks for the names that memories give in a commit's code, and in history for those that it lacks."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from . import sources
from .git import Change, Git
from .sources import Name, Presence, Source

LARGEST_FILE = 4 * 2**20
# A name that so many files mention is alive, and where it is defined says little.
MOST_MENTIONS = 100
MOST_DEFINITIONS = 3
MOST_COMMITS = 1_000
MOST_VERSIONS = 20_000
# A partial clone fetches each file that it lacks by itself.
MOST_FETCHED = 200
MOST_LINES_COMPARED = 50
# Up to here, searching a file for each is quicker than splitting it into words.
FEW_CLUES = 20
# Splitting at these takes a fraction of the time that a regular expression would.
BLANKS = (
    bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(128)) + b" " * 128
)
PARTS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")


@dataclass
class Found:
    presence: Presence = Presence.NONE
    # A file that has it. While that file stays as it is, nothing needs to be read.
    witness: str = ""
    definitions: list[str] = field(default_factory=list)
    mentions: int = 0


def sightings(
    git: Git, files: Iterable[tuple[str, str]], wanted: set[Name]
) -> Iterator[tuple[str, str, Name, Presence]]:
    """Each path and blob that may have one of the names. The caller may drop names on the way."""
    declared = [name for name in wanted if name.is_declared]
    by_clue = defaultdict(list)
    for name in wanted.difference(declared):
        for clue in name.clues:
            by_clue[clue].append(name)
    clues, places = set(by_clue), defaultdict(list)
    for path, blob in files if wanted else ():
        if sources.is_code(path) if clues else sources.declares(path):
            places[blob].append(path)
    for blob, content in git.contents(places, LARGEST_FILE):
        words = content.translate(BLANKS)
        if len(clues) <= FEW_CLUES:
            words = b" %b " % words
            heard = {clue for clue in clues if b" %b " % clue in words}
        else:
            heard = clues.intersection(words.split())
        near = {name for clue in heard for name in by_clue[clue]}
        for path in places[blob]:
            asked = wanted.intersection([*near, *declared] if declared and sources.declares(path) else near)
            source = Source(path, content) if asked else None
            for name in asked:
                if source and (presence := source.has(name)):
                    yield path, blob, name, presence
        if not wanted:
            return


def find(git: Git, files: dict[str, str], names: Iterable[Name]) -> dict[Name, Found]:
    """Those of which the files have at least a trace."""
    wanted = set(names)
    found: dict[Name, Found] = defaultdict(Found)
    for path, _, name, presence in sightings(git, files.items(), wanted):
        one = found[name]
        one.mentions += 1
        if presence > one.presence:
            one.presence, one.witness = presence, path
        if presence == Presence.DEFINED and not name.is_declared:
            one.definitions.append(path)
        if len(one.definitions) > MOST_DEFINITIONS:
            one.definitions = []
            wanted.discard(name)
        if one.mentions >= MOST_MENTIONS:
            wanted.discard(name)
    return dict(found)


def check(git: Git, commit: str, files: dict[str, str], asked: list[dict[str, Any]], base: str) -> list[Any]:
    """Answers the server's list. Each has its `state` as of the commit `since`, or failing that `base`."""
    known = git.commits({base, *(one["since"] for one in asked)})
    for one in asked:
        one["name"] = Name(one["kind"], one["name"])
        one["start"] = known.get(one["since"]) or (known.get(base, "") if one["state"] == "new" else "")
    found = _find_again(git, commit, files, asked)
    lost = [one for one in asked if one["name"] not in found and one["state"] != "gone"]
    removals = _removals(git, commit, lost)
    new_names = successors(git, files, {name: changes for name, (_, changes, _) in removals.items()})
    had_seen = lru_cache(None)(git.is_ancestor)
    answers = []
    for one in asked:
        name, state = one["name"], one["state"]
        answer = {
            "kind": name.kind,
            "name": name.text,
            "since": one["since"],
            "was": state,
            "state": "absent",
        }
        here = found.get(name, Found())
        gone_in, _, presence = removals.get(name, ("", [], Presence.NONE))
        if here.presence >= (Presence.TRACE if state == "present" else Presence.USED):
            answer |= {"state": "present", "witness": here.witness, "files": here.definitions}
        elif state == "gone":
            answer["state"] = state
        elif state == "present" or (
            presence >= Presence.USED and one["start"] and not had_seen(gone_in, one["start"])
        ):
            answer |= {"state": "gone", "gone_in": gone_in, "new_name": new_names.get(name, "")}
        answers.append(answer)
    return answers


def _find_again(
    git: Git, commit: str, files: dict[str, str], asked: list[dict[str, Any]]
) -> dict[Name, Found]:
    """It reads the files that have changed, and all of them only for a name that is new or has left those."""
    changed = lru_cache(None)(lambda start: {one.path for one in git.changes(start, commit)})
    found: dict[Name, Found] = {}
    nearby, everywhere, were_present, paths = set(), set(), set(), set()
    for one in asked:
        name, held = one["name"], {one["witness"], *one["files"]} - {""}
        if one["state"] == "new" or not one["start"]:
            everywhere.add(name)
        elif one["state"] == "present" and held and held.isdisjoint(changed(one["start"])):
            found[name] = Found(Presence.USED, one["witness"], one["files"])
        else:
            nearby.add(name)
            paths |= held | changed(one["start"])
            if one["state"] == "present":
                were_present.add(name)
    found |= find(git, {path: files[path] for path in sorted(paths & files.keys())}, nearby - everywhere)
    return found | find(git, files, everywhere | (were_present - found.keys()))


def _removals(
    git: Git, commit: str, lost: list[dict[str, Any]]
) -> dict[Name, tuple[str, list[Change], Presence]]:
    """For each name, the last commit before which the code had it, its changes, and how surely it had it."""
    starts = sorted({one["start"] for one in lost} - {"", commit})
    if not starts:
        return {}
    oldest = git.ask("merge-base", "--octopus", *starts[:MOST_FETCHED], commit)
    steps = git.steps(oldest, commit, MOST_COMMITS)
    versions: dict[tuple[str, str], str] = {}
    most = MOST_FETCHED if git.is_partial else MOST_VERSIONS
    for step, changes in steps.items():
        for change in changes:
            if change.old and len(versions) < most and sources.is_code(change.path):
                versions.setdefault((change.path, change.old), step)
    age = {step: place for place, step in enumerate(steps)}
    last: dict[Name, str] = {}
    surest: dict[Name, Presence] = defaultdict(lambda: Presence.NONE)
    for path, blob, name, presence in sightings(git, versions, {one["name"] for one in lost}):
        step = versions[path, blob]
        last[name] = min(last.get(name, step), step, key=age.__getitem__)
        surest[name] = max(surest[name], presence)
    return {name: (step, steps[step], surest[name]) for name, step in last.items()}


def successors(git: Git, files: dict[str, str], removals: dict[Name, list[Change]]) -> dict[Name, str]:
    """The new names that the removing changes make plain, and that the files still have."""

    @lru_cache(1)
    def lines_of(changes: tuple[Change, ...]) -> tuple[dict[str, str], dict[str, str]]:
        return changed_lines(git, changes)

    guesses = {}
    for name, changes in sorted(removals.items(), key=lambda pair: id(pair[1])):
        if new := _successor(name, *lines_of(tuple(changes))):
            guesses[name] = Name("code" if name.kind == "word" else name.kind, new)
    changed = {one.path for name in guesses for one in removals[name]}
    found = find(git, {path: files[path] for path in changed & files.keys()}, guesses.values())
    return {name: new.text for name, new in guesses.items() if new in found}


def changed_lines(git: Git, changes: Collection[Change]) -> tuple[dict[str, str], dict[str, str]]:
    """The code's lines before and after, each with the line that follows it."""
    code = [one for one in changes if sources.is_code(one.path)]
    sides: list[dict[str, str]] = []
    for places in ({one.old: one.path for one in code}, {one.new: one.path for one in code}):
        sides.append({})
        for blob, content in git.contents(filter(None, places), LARGEST_FILE):
            lines = [line for one in Source(places[blob], content).code.splitlines() if (line := one.strip())]
            sides[-1].update(zip(lines, [*lines[1:], ""]))
    return sides[0], sides[1]


def _successor(name: Name, before: dict[str, str], after: dict[str, str]) -> str:
    """What stands in its place in lines that are otherwise the same."""
    letters = r"\w" if sources.WORD.fullmatch(name.text) and not name.is_declared else r"\w@/:.-"
    letters = r"\w-" if name.kind == "flag" else letters
    whole = re.compile(rf"(?<![{letters}]){re.escape(name.text)}(?![{letters}])")
    if name.kind == "target":
        letters, whole = r"\w-", re.compile(rf"(?<![\w-]){re.escape(name.text)}(?![\w-])")
    added = "\n".join(line for line in after if line not in before)
    votes: Counter[str] = Counter()
    for line in [one for one in before if name.text in one and whole.search(one)][:MOST_LINES_COMPARED]:
        first, *others = map(re.escape, whole.split(line))
        alike = list(re.finditer(rf"(?m)^{first}([{letters}]{{2,80}})" + r"(?:\1)".join(others) + "$", added))
        for found in alike if len(alike) == 1 else ():
            # One short line proves little, unless the names are akin or the next line is the same too.
            is_akin = not _parts(name.text).isdisjoint(_parts(found[1]))
            goes_on = (
                before[line] == after[found[0]]
                and sources.WORD.search(before[line])
                and name.kind != "package"
            )
            is_long = len(sources.WORD.findall(whole.sub("", line))) > 3 and name.kind != "package"
            votes[found[1]] += 2 if is_akin or goes_on or is_long else 1
    for new, count in votes.most_common(1):
        was_there = re.search(rf"(?<![{letters}]){re.escape(new)}(?![{letters}])", "\n".join(before))
        if count > 1 and 2 * count > sum(votes.values()) and not was_there:
            return new
    return ""


def _parts(text: str) -> set[str]:
    return {part.lower() for part in PARTS.findall(text)}


def is_readable(git: Git, commit: str) -> bool:
    """A partial clone with few files checked out would have to fetch the rest one by one."""
    if not git.is_partial:
        return True
    return (
        git.run("rev-list", "--objects", "--missing=print", "--no-walk", commit).count("\n?") <= MOST_FETCHED
    )


def touched(git: Git, changes: list[Change], wanted: set[Name]) -> tuple[dict[Name, str], dict[Name, str]]:
    """The names whose definitions change, and those that a file begins to use. Each comes with that file."""
    before = _by_file(git, [(one.path, one.old) for one in changes if one.old], wanted)
    after = _by_file(git, [(one.path, one.new) for one in changes if one.new], wanted)
    by_path, defined, used = {one.path: one for one in changes}, {}, {}
    lines_of = lru_cache(None)(lambda path: changed_lines(git, [by_path[path]]))
    for name, path in sorted({*before, *after}):
        was, now = before.get((name, path), Presence.NONE), after.get((name, path), Presence.NONE)
        if Presence.DEFINED in (was, now):
            old, new = ([line for line in side if name.text in line] for side in lines_of(path))
            if was != now or old[:1] != new[:1]:
                defined[name] = path
        elif was < now == Presence.USED:
            used[name] = path
    return defined, used


def _by_file(git: Git, files: list[tuple[str, str]], wanted: set[Name]) -> dict[tuple[Name, str], Presence]:
    return {(name, path): presence for path, _, name, presence in sightings(git, files, wanted)}
