"""Pairs each file and section with what it was last time, and says what may be done to it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from memories.actions import access, lifecycle
from memories.client.notes import files
from memories.models import LIVE, Event, Kind, Memory, Status
from memories.transfer import restore, rows, sources
from memories.transfer.models import File, Import, Item, Origin, Outcome
from memories.transfer.uploads import Upload
from workspaces.tenancy import scope

# As browsers and file managers name a second file, and as people name a second draft.
COPY = r" ?\(\d{1,3}\)|(?: - | )copy(?: \d{1,3})?|[-_ ](?:v\d{1,3}|final)"
FILE_COPY = re.compile(rf"(?<=[^/])(?:{COPY})+(?=(?:\.\w+){{0,2}}$)", re.IGNORECASE)
# A number or a date tells one archive from the next. In a file's name, it tells one note from another.
ARCHIVE_COPY = re.compile(rf"(?<=[^\W\d_])(?:{COPY}|[-_. ]?\d|[-_ ](?:new|old))+$", re.IGNORECASE)

Verdict = tuple[str, str]
CORRECTED = "Someone has corrected it here."
GUARDED = "It is pinned or verified."
MORE_PATHS = "Another file says the same, for other paths."
DOMAIN_HOLDS = "In its domain, what a key writes needs approval."
ERASED = "It was erased or moved away here."

BATCH = 500
MOST_COMPARED = 300
# The share of their words that two texts have in common, when one is the other reworded.
ALIKE = 0.5
WORD = re.compile(r"[\u2e80-\u9fff]|\w+")
# Stand for an outcome between the rounds. Each round sees every item before the next begins.
UNSEEN, DIFFERS, LOOSE, PAIRED = "", "differs", "loose", "paired"
Clue = Callable[[str, str, str, str], object]
# From a path, key, digest and gist. The surest come first, so that a weaker clue steals no match.
SAME: list[Clue] = [lambda path, key, digest, gist: (path, digest)]
MOVED_OR_CHANGED: list[Clue] = [
    *SAME,
    lambda path, key, digest, gist: (path, key, gist),
    lambda path, key, digest, gist: digest,
    lambda path, key, digest, gist: (path, gist),
    lambda path, key, digest, gist: gist,
    lambda path, key, digest, gist: (path, key),
]


def recognise(job: Import, upload: Upload) -> None:
    """Fills in what a client would have said: which files have moved, and which are gone."""
    for path in [path for path in upload.files if path not in upload.tracked]:
        plain = FILE_COPY.sub("", path)
        # Agents' tools know their files by name.
        if files.format_of(plain) and not files.format_of(path) and plain not in upload.files:
            upload.files[plain] = upload.files.pop(path)
    known = job.origins.filter(is_gone=False).values_list("path", flat=True).distinct()
    earlier = set(known)
    absent = earlier - {*upload.files, *upload.unread, *upload.moved}
    archive = _archive(upload.name)
    by_name = {_lasting_name(path, archive): path for path in sorted(absent)}
    for path in sorted(set(upload.files) - earlier - upload.tracked - set(upload.moved.values())):
        if old := by_name.pop(_lasting_name(path, archive), None):
            upload.moved[old] = path
    before = earlier & _files_of_archive(job, archive)
    dropped = (before & absent) - set(upload.moved)
    # With less in common, it is another part of the same notes and not their next version.
    if len(dropped) * 2 <= len(before):
        upload.gone += sorted(dropped)


def _archive(name: str) -> str:
    stem, suffix = posixpath.splitext(name.lower())
    return ARCHIVE_COPY.sub("", stem) if suffix == ".zip" else ""


def _lasting_name(path: str, archive: str) -> str:
    top, _, inside = path.partition("/")
    is_wrapper = archive and inside and ARCHIVE_COPY.sub("", top.lower()) == archive
    return FILE_COPY.sub("", inside if is_wrapper else path)


def _files_of_archive(job: Import, archive: str) -> set[str]:
    if not archive:
        return set()
    done = job.siblings.filter(state=Import.State.DONE, name__istartswith=archive).order_by("-started_at")
    last = next((one for one in done if _archive(one.name) == archive), None)
    return set(last.files.filter(state=File.State.READ).values_list("path", flat=True)) if last else set()


# What an import may do to a memory. A preview asks, and so does the import, of the memory as it then is.


def attach_memories(items: list[Item]) -> None:
    """One that was erased, or has moved out of the actor's sight, stays None."""
    memories = Memory.objects.in_bulk([item.origin.memory_id for item in items if item.origin])
    for item in items:
        if item.origin:
            item.memory = memories.get(item.origin.memory_id)


def of_note(item: Item) -> Verdict:
    origin, memory, actor = item.origin, item.memory, scope.current()
    if origin is None:
        return _of_known(item, memory) if memory else _new(item)
    if memory is None:
        return (Outcome.LEFT, ERASED) if origin.gist == item.gist else _new(item)
    if not memory.is_live:
        if reason := _ended_by_person(memory):
            return Outcome.LEFT, reason
        may_revive = lifecycle.may_revive(memory, actor) and not access.is_held(memory.domain, actor)
        return (Outcome.REVIVED, "") if may_revive else _new(item)
    if not changes(item):
        return Outcome.UNCHANGED, ""
    if not memory.source or _is_shared(item):
        return _new(item)
    if reason := _guard(item, origin, memory):
        return Outcome.PROPOSED, reason
    return Outcome.CHANGED, ""


def why_kept_out(origin: Origin) -> str:
    """What a person took out of use does not come back under another file's name."""
    memory = Memory.objects.filter(pk=origin.memory_id).first() if origin.memory_id else None
    return _ended_by_person(memory) if memory else ERASED


def _ended_by_person(memory: Memory) -> str:
    return "" if was_ended_by_import(memory) else f"Someone has {memory.status} it here."


def of_removal(item: Item) -> Verdict:
    origin, memory, actor = item.origin, item.memory, scope.current()
    if not (origin and memory and memory.is_live and memory.source) or _is_shared(item):
        return Outcome.UNCHANGED, ""
    if memory.is_protected:
        return Outcome.FLAGGED, GUARDED
    if _differs(origin, memory, sources.TEXT_FIELDS):
        return Outcome.FLAGGED, CORRECTED
    # Any member's sync retires it as well, by saying that its files are gone.
    if memory.is_of_a_commit:
        return Outcome.RETIRED, ""
    if not access.may_change(memory, actor):
        return Outcome.FLAGGED, "Someone else wrote it, so only a curator can retire it."
    if _is_held(memory):
        return Outcome.FLAGGED, DOMAIN_HOLDS
    return Outcome.RETIRED, ""


def changes(item: Item) -> dict[str, Any]:
    """The fields that have changed in the file, and that the memory does not have so already."""
    assert item.origin
    assert item.memory
    fields = item.wording
    here = sources.marks_of(item.memory.content)
    return {
        name: fields[name]
        for name, mark in sources.marks_of(fields).items()
        if mark not in (item.origin.marks[name], here[name])
    }


def _of_known(item: Item, memory: Memory) -> Verdict:
    """Another file has said it already. `apply.merging_paths` makes the change."""
    ours, theirs = set(item.wording["paths"]), set(memory.paths)
    is_everywhere = memory.kind == Kind.CONVENTION and not (ours and theirs)
    is_wider = theirs if is_everywhere else ours - theirs
    if not (memory.source and is_wider):
        return Outcome.UNCHANGED, ""
    return Outcome.PROPOSED if needs_approval(memory) else Outcome.CHANGED, MORE_PATHS


def needs_approval(memory: Memory) -> bool:
    return memory.is_protected or _is_held(memory)


def _is_held(memory: Memory) -> bool:
    return access.is_held(memory.domain, scope.current()) and memory.status == Status.ACTIVE


def _new(item: Item) -> Verdict:
    is_held = access.is_held(scope.current().domain(item.wording["domain"]), scope.current())
    return Outcome.HELD if is_held else Outcome.ADDED, ""


def _guard(item: Item, origin: Origin, memory: Memory) -> str:
    """Otherwise any member may give it a new text, as learning under a topic does."""
    if memory.is_protected:
        return GUARDED
    if _differs(origin, memory, [*sources.TEXT_FIELDS, *changes(item)], item.wording):
        return CORRECTED
    if _is_held(memory):
        return DOMAIN_HOLDS
    return ""


def _differs(origin: Origin, memory: Memory, fields: Any, content: dict[str, Any] | None = None) -> bool:
    """Whether it has something in these fields that the file neither had nor has."""
    here = sources.marks_of(memory.written_content)
    there = sources.marks_of(content) if content else origin.marks
    own = (name for name in fields if name != "title" or sources.COPY not in origin.marks)
    return any(here[name] not in (origin.marks[name], there[name]) for name in own)


def _is_shared(item: Item) -> bool:
    """Another section says the same, and neither goes nor changes as this one does."""
    follows = Q(task=Item.Task.REMOVE)
    if item.task == Item.Task.NOTE and item.origin and item.gist != item.origin.gist:
        follows |= Q(task=Item.Task.NOTE, gist=item.gist)
    leaving = Item.objects.filter(follows, job=item.job_id, origin=OuterRef("pk"))
    others = Origin.objects.filter(memory=item.memory, is_gone=False).exclude(
        pk__in=[item.origin.pk] if item.origin else []
    )
    return others.filter(~Exists(leaving)).exists()


def was_ended_by_import(memory: Memory) -> bool:
    """Through any of the files that said it, and with no person having ended it since."""
    endings = [Event.Action.RETIRED, Event.Action.SUPERSEDED, Event.Action.MERGED, Event.Action.WITHDRAWN]
    ended_at = Origin.objects.filter(memory=memory).aggregate(last=Max("ended_at"))["last"]
    if ended_at is None:
        return False
    return not memory.events.filter(action__in=endings, created_at__gt=ended_at).exists()


# Pairs each section with its origin, in rounds.


def match_some(job: Import) -> bool:
    """Returns False once each item has its outcome."""
    if job.is_stale:
        job.items.filter(task=Item.Task.REMOVE).delete()
        job.items.filter(is_done=False).update(outcome=UNSEEN, reason="", origin=None)
        job.is_stale = False
    rounds = {UNSEEN: _match_same, DIFFERS: _match_changed, LOOSE: _match_alike, PAIRED: _judge}
    for stage, match in rounds.items():
        if items := rows.load(job.items.filter(outcome=stage).order_by("place", "file__path")[:BATCH]):
            match(job, items)
            # Where there is nothing to be paired with, as in a first import, they need not be loaded again.
            if stage == UNSEEN and all(item.outcome == PAIRED and not item.origin for item in items):
                _judge(job, items)
            _save_matches(items)
            return True
    return False


def find_removed(job: Import) -> bool:
    """Returns False once each section that has left its file has an item."""
    files = {file.path: file for file in job.files.defer("data")}
    # Of a file that has moved, as much is known as of the one that it has become.
    whole = [path for path, file in files.items() if files.get(file.moved_to, file).is_whole]
    said = job.items.filter(task=Item.Task.OUT_OF_USE, key=OuterRef("key"), file__path=OuterRef("path"))
    removed = _unclaimed(job).filter(Q(path__in=whole) | Exists(said), is_gone=False)[:BATCH]
    items = [Item(job=job, file=files[one.path], task=Item.Task.REMOVE, origin=one) for one in removed]
    attach_memories(items)
    for item in items:
        item.outcome, item.reason = of_removal(item)
    return bool(Item.objects.bulk_create(items))


def save(items: list[Item]) -> None:
    rows.update(items, "origin_id", "memory_id", "outcome", "reason", "is_done", "payload", "undo", "place")


def _save_matches(items: list[Item]) -> None:
    """An item that matched nothing has only its outcome to store, and need not send its text again."""
    matched, unmatched = [], defaultdict(list)
    for item in items:
        if item.origin_id or item.memory_id or item.is_done:
            matched.append(item)
        else:
            unmatched[item.outcome].append(item.pk)
    save(matched)
    for outcome, ids in unmatched.items():
        Item.objects.filter(pk__in=ids).update(outcome=outcome, memory=None)


def _unclaimed(job: Import) -> QuerySet[Origin]:
    """Of the files that were read. One that was not given, or was unreadable, keeps what came from it."""
    read = job.files.filter(Q(is_whole=True) | Q(state=File.State.READ)).values("path")
    # By origin alone. The planner has no statistics on a new job, and would scan its items for each origin.
    claims = ArraySubquery(Item._base_manager.filter(origin=OuterRef("pk")).values("job"))
    origins = job.origins.filter(path__in=read).alias(claims=claims)
    return origins.exclude(claims__contains=[job.pk]).order_by("is_gone", "path", "pk")  # type: ignore[misc]


def _match_same(job: Import, items: list[Item]) -> None:
    restore.foresee([item for item in items if item.task != Item.Task.NOTE])
    notes = [item for item in items if item.task == Item.Task.NOTE]
    if has_earlier := _unclaimed(job).exists():
        _pair(notes, list(_unclaimed(job).filter(digest__in=[item.digest for item in notes])), SAME, {})
    unmatched = DIFFERS if has_earlier else PAIRED
    for item in notes:
        if not item.origin or item.origin.is_gone:
            item.outcome = PAIRED if item.origin else unmatched
        elif item.origin.memory_id:
            # It keeps its text until the import starts, in case the memory is undone before that.
            item.outcome, item.memory_id = Outcome.UNCHANGED, item.origin.memory_id
        else:
            item.outcome, item.is_done, item.payload = Outcome.UNCHANGED, True, None


def _match_changed(job: Import, items: list[Item]) -> None:
    _, keys, digests, gists = zip(*map(_clues, items), strict=True)
    moved = dict(job.files.exclude(moved_to="").values_list("path", "moved_to"))
    found = _unclaimed(job).filter(Q(key__in=keys) | Q(digest__in=digests) | Q(gist__in=gists))
    _pair(items, list(found), MOVED_OR_CHANGED, moved)
    for item in items:
        item.outcome = PAIRED if item.origin else LOOSE


def _judge(job: Import, items: list[Item]) -> None:
    attach_memories(items)
    new = [item for item in items if not item.origin]
    _attach_twins(job, new)
    for item in items:
        item.outcome, item.reason = of_note(item)
    new = [item for item in new if not item.memory]
    ended = sources.find_ended(job, new)
    for item in new:
        if item.pk in ended and (reason := why_kept_out(ended[item.pk])):
            item.outcome, item.reason, item.is_done, item.payload = Outcome.LEFT, reason, True, None
            item.memory_id = ended[item.pk].memory_id
    earlier = job.items.filter(outcome__in=[Outcome.ADDED, Outcome.HELD], gist__in=[one.gist for one in new])
    waiting = [item for item in new if not item.is_done]
    for item in sources.repeats([*earlier.select_related("file").defer("file__data"), *waiting]):
        item.outcome = Outcome.UNCHANGED


def _clues(item: Item) -> tuple[str, str, str, str]:
    return item.file.path, item.key, item.digest, item.gist


def _pair(items: list[Item], origins: list[Origin], clues: list[Clue], moved: dict[str, str]) -> None:
    for clue in clues if origins else []:
        taken = {item.origin_id for item in items}
        free = defaultdict(list)
        for one in reversed(origins):
            if one.pk not in taken:
                free[clue(moved.get(one.path, one.path), one.key, one.digest, one.gist)].append(one)
        for item in items:
            if not item.origin and (candidates := free[clue(*_clues(item))]):
                item.origin = candidates.pop()


def _match_alike(job: Import, items: list[Item]) -> None:
    """For a section that was renamed and edited at once. A table's rows are told apart by id or title."""
    loose = [item for item in items if not item.where][:MOST_COMPARED]
    unclaimed = _unclaimed(job).filter(is_gone=False)
    origins = {one.memory_id: one for one in unclaimed[:MOST_COMPARED]} if loose else {}
    bodies = Memory.objects.filter(pk__in=[pk for pk in origins if pk]).values_list("pk", "body")
    before = {pk: _words(body) for pk, body in bodies}
    now = [_words(item.wording["body"]) for item in loose] if before else []
    scores = [
        (len(new & old) / (len(new | old) or 1), place, pk)
        for place, new in enumerate(now)
        for pk, old in before.items()
    ]
    for _, place, pk in sorted((one for one in scores if one[0] >= ALIKE), reverse=True):
        if not loose[place].origin and pk in origins:
            loose[place].origin = origins.pop(pk)
    for item in items:
        item.outcome = PAIRED


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def _attach_twins(job: Import, items: list[Item]) -> None:
    copies = sources.find_copies(job, items)
    live = Memory.objects.filter(fingerprint__in=[item.fingerprint for item in items], status__in=LIVE)
    twins = {(one.domain_id, one.fingerprint): one for one in live}
    domains = {domain.slug: domain.pk for domain in scope.current().domains.values()}
    for item in items:
        item.memory = twins.get((domains.get(item.wording["domain"]), item.fingerprint), copies.get(item.pk))  # type: ignore[arg-type]
