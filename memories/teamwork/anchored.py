"""The memories about a file that an agent opens, or about a command that it runs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Func, Q, QuerySet, TextField

from memories.client.hooks.anchors import covering, is_glob, with_folders
from memories.client.notes.files import OF_A_COMMIT
from memories.drift.models import Anchor, NameAnchor
from memories.models import HAS_PATTERN, Kind, Memory, Status
from memories.review.models import with_concerns
from memories.search import sql
from memories.teamwork import commands, offers
from memories.teamwork.arguments import digest_of
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

LINES = re.compile(r"(?::\d[\d:,-]{0,20}|#L\d[\dL-]{0,20}|::\w.*)$")
EVERYTHING = ("", "*", "**", "**/*", ".")
# A document that names more files is a map of the code, and about none of them.
MOST_NAMED = 4
OF_MANIFESTS = ("script", "package")
MOST_CANDIDATES = 100
# So many of the newest are read for commands: of the repository's own, and of those that name none.
MOST_READ, MOST_SHARED_READ = 2_000, 500

VERSION = """
    SELECT
        (SELECT max(written_at) FROM memories_memory WHERE workspace_id = %(workspace)s AND repo = %(repo)s),
        (SELECT max(written_at) FROM memories_memory WHERE workspace_id = %(workspace)s AND repo = ''),
        (SELECT synced_at FROM memories_repository WHERE workspace_id = %(workspace)s AND name = %(repo)s),
        (SELECT min(written_at) FROM memories_memory WHERE workspace_id = %(workspace)s AND NOT is_anchored)
"""


@dataclass(frozen=True)
class Tie:
    """What makes a memory one about a file, a folder or a glob."""

    memory_id: UUID
    anchor: str
    # Its writer gave it in `paths`, or wrote the memory on purpose. Otherwise a document only mentions it.
    is_meant: bool
    is_declared: bool = False


def version(repo: str) -> str:
    """Changes when the index is likely to have. It is cheap, so that every answer to a hook can carry it."""
    (row,) = sql.rows(VERSION, {"workspace": scope.workspace_id(), "repo": repo})
    return digest_of(repo, sorted(scope.current().domains), row)[:16]


def index(repo: str, *, actor: Actor) -> dict[str, Any]:
    """What `lore` compares files and commands with. It holds no memory's id or sentences."""
    if actor.is_held_out:
        return {"version": "", "paths": [], "globs": [], "commands": []}
    current, each = version(repo), Func("paths", function="unnest", output_field=TextField())
    declared = _declaring(repo).annotate(path=each).values_list("path", "repo").distinct()
    anchors = {plain(path) for path, named_repo in declared if _counts(plain(path), named_repo)}
    # Where a sync has found a path just as it was given, there is nothing to add.
    found = _anchors(repo).exclude(memory__paths__contains=Func("path", template="ARRAY[%(expressions)s]"))
    anchors.update(tie.anchor for tie in (*_resolved(found), *_defined(repo, "")))
    return {
        "version": current,
        "paths": sorted(one for one in anchors if not is_glob(one)),
        "globs": sorted(filter(is_glob, anchors)),
        "commands": sorted({command for _, named in _warnings(repo) for command in named}),
    }


def about_file(repo: str, path: str, lately_near: Collection[UUID]) -> list[Memory]:
    """The best first. Those about its folders and globs come only if nobody wrote one about the file."""
    ties = [tie for tie in _ties(repo, path) if covering([tie.anchor], filter(is_glob, [tie.anchor]), path)]
    ties.sort(key=lambda tie: _nearness(tie, path), reverse=True)
    nearest: dict[UUID, Tie] = {}
    for tie in ties:
        nearest.setdefault(tie.memory_id, tie)
    ids = list(nearest)
    if len(ids) > MOST_CANDIDATES:
        of_commits = set(
            Memory.objects.filter(pk__in=ids, source__regex=OF_A_COMMIT).values_list("pk", flat=True)
        )
        ids.sort(key=of_commits.__contains__)
    found = _offerable(ids[:MOST_CANDIDATES], repo)
    # A busy file has many commits. One is enough, and it takes no other memory's place.
    commits = [pk for pk in found if found[pk].is_of_a_commit]
    best = max(commits, key=lambda pk: _of_commit(found[pk], path, pk in lately_near), default=None)
    last = [found[best]] if best else []
    found = {pk: memory for pk, memory in found.items() if pk not in commits}
    if any(nearest[pk].anchor == path and nearest[pk].is_meant for pk in found):
        found = {pk: memory for pk, memory in found.items() if nearest[pk].anchor == path}

    def worth(pk: UUID) -> tuple[Any, ...]:
        memory, tie = found[pk], nearest[pk]
        fits_task = pk in lately_near
        return tie.is_meant, not memory.source, fits_task, *_nearness(tie, path), *offers.merit(memory)

    ranked = sorted(found, key=worth, reverse=True)
    mentions = [pk for pk in ranked if not nearest[pk].is_meant]
    return list(dict.fromkeys(found[pk] for pk in ranked if pk not in mentions[1:])) + last


def _of_commit(memory: Memory, path: str, fits_task: bool) -> tuple[Any, ...]:
    return fits_task, memory.people_helped, memory.paths[:1] == [path], str(memory.source_date)


def about_command(repo: str, command: str) -> list[Memory]:
    """For one that the index has."""
    ids = [pk for pk, named in _warnings(repo, command.partition(" ")[0]) if command in named]
    found = dict.fromkeys(_offerable(ids[:MOST_CANDIDATES], repo).values())
    return sorted(found, key=lambda one: (not one.source, one.repo == repo, offers.merit(one)), reverse=True)


def _nearness(tie: Tie, path: str) -> tuple[bool, bool, int, bool]:
    return tie.is_meant, tie.anchor == path, tie.anchor.count("/"), tie.is_declared


def _offerable(ids: Sequence[UUID], repo: str) -> dict[UUID, Memory]:
    found = with_concerns(Memory.objects.filter(pk__in=ids)) if ids else []
    return {one.pk: offered for one in found if (offered := offers.in_place_of(one, repo))}


def _declaring(repo: str) -> QuerySet[Memory]:
    return Memory.objects.filter(status=Status.ACTIVE, repo__in={"", repo}).exclude(paths=[])


def _anchors(repo: str) -> QuerySet[Anchor]:
    return Anchor.objects.filter(repository__name=repo, memory__status=Status.ACTIVE)


def _counts(anchor: str, repo: str) -> bool:
    """Every repository has a README.md and a src, so a memory that names none must be more precise."""
    return anchor not in EVERYTHING and (bool(repo) or "/" in anchor or is_glob(anchor))


def _ties(repo: str, path: str) -> Iterator[Tie]:
    """Those that have this path, among others."""
    spellings = [one + end for one in with_folders(path) for end in ("", "/")]
    declaring = _declaring(repo).filter(Q(paths__overlap=spellings) | HAS_PATTERN).order_by("-written_at")
    for pk, paths, named_repo in declaring.values_list("pk", "paths", "repo"):
        given = (anchor for anchor in map(plain, paths) if _counts(anchor, named_repo))
        yield from (Tie(pk, anchor, is_meant=True, is_declared=True) for anchor in given)
    anchors = _anchors(repo)
    yield from _resolved(anchors.filter(memory__in=anchors.filter(path__in=spellings).values("memory")))
    yield from _defined(repo, path)


def _defined(repo: str, path: str) -> Iterator[Tie]:
    """The files that define the functions, classes and settings which a memory names."""
    present = NameAnchor.objects.filter(
        repository__name=repo, memory__status=Status.ACTIVE, state=NameAnchor.State.PRESENT
    )
    # A script or a dependency is defined in a manifest, which is read for any number of other reasons.
    named = present.exclude(kind__in=OF_MANIFESTS).exclude(files=[]).order_by()
    if path:
        named = named.filter(memory__in=named.filter(files__contains=[path]).values("memory"))
    by_memory = defaultdict(set)
    for pk, source, files in named.values_list("memory", "memory__source", "files"):
        by_memory[pk, bool(source)].update(files)
    for (pk, is_imported), defining in by_memory.items():
        if not is_imported or len(defining) <= MOST_NAMED:
            yield from (Tie(pk, file, is_meant=not is_imported) for file in defining)


def _resolved(anchors: QuerySet[Anchor]) -> Iterator[Tie]:
    """What a sync has found in the repository: paths in a memory's text, and those that it gave in part."""
    by_memory = defaultdict(list)
    fields = ("memory", "memory__source", "memory__paths", "path", "spellings")
    for pk, source, declared, *anchor in anchors.order_by().values_list(*fields):
        by_memory[pk, bool(source), tuple(declared)].append(anchor)
    for (pk, is_imported, declared), found in by_memory.items():
        given = {plain(one) for one in declared}
        for path, spellings in found:
            if not given.isdisjoint(map(plain, spellings)):
                yield Tie(pk, plain(path), is_meant=True, is_declared=True)
            elif path.endswith("/"):
                # A glob is anchored at the folder in which it starts, and is not about all that is there.
                if not (declared or is_imported) and len(found) <= MOST_NAMED:
                    yield Tie(pk, plain(path), is_meant=True)
            elif not is_imported or len(found) <= MOST_NAMED:
                yield Tie(pk, path, is_meant=not is_imported)


def plain(path: str) -> str:
    return LINES.sub("", path).strip("/")


def _warnings(repo: str, program: str = "") -> Iterator[tuple[UUID, tuple[str, ...]]]:
    for name, most in {"": MOST_SHARED_READ, repo: MOST_READ}.items():
        active = Memory.objects.filter(status=Status.ACTIVE, repo=name).exclude(source__regex=OF_A_COMMIT)
        newest = active.order_by("-written_at")[:most]
        for pk, title, body, kind, source in newest.values_list("pk", "title", "body", "kind", "source"):
            if program in title or program in body:
                is_gotcha = kind == Kind.GOTCHA
                yield pk, commands.warned_about(title, body, is_gotcha=is_gotcha, is_imported=bool(source))
