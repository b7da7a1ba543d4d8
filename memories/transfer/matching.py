"""Pairs each note with the section that it was last time, and finds the sections that are left over."""

import re
from collections import defaultdict
from collections.abc import Callable

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Q, QuerySet

from memories.models import Memory
from memories.models.memory import LIVE
from memories.transfer import judging, marks, restoring
from memories.transfer.models import File, Import, Item, Origin, Outcome
from workspaces import scope

BATCH = 500
MOST_COMPARED = 300
# The share of their words that two texts have in common, when one is the other reworded.
ALIKE = 0.5
WORD = re.compile(r"[\u2e80-\u9fff]|\w+")
# Marks an item that is not the same as any section, and has yet to be tried against the changed ones.
DIFFERS = "differs"
Clue = Callable[[str, str, str, str], object]
# From a path, key, digest and gist. The surest come first, so that a weaker clue steals no match.
SAME: list[Clue] = [lambda path, key, digest, gist: (path, digest)]
MOVED_OR_CHANGED: list[Clue] = [
    lambda path, key, digest, gist: digest,
    lambda path, key, digest, gist: (path, key, gist),
    lambda path, key, digest, gist: gist,
    lambda path, key, digest, gist: (path, key),
]


def match_some(job: Import) -> bool:
    """Returns False once each item has its outcome."""
    waiting = job.items.filter(outcome="").select_related("file").defer("file__data").order_by("place")
    if items := list(waiting[:BATCH]):
        for item in items:
            item.job = job
        _match_same(job, [item for item in items if item.task == Item.Task.NOTE])
        restoring.foresee([item for item in items if item.task != Item.Task.NOTE])
    elif items := list(job.items.filter(outcome=DIFFERS).select_related("file").defer("file__data")[:BATCH]):
        _match_changed(job, items)
    _save_matches(items)
    return bool(items)


def find_removed(job: Import) -> bool:
    """Returns False once each section that has left its file has an item."""
    files = {file.path: file for file in job.files.filter(is_whole=True).defer("data")}
    removed = _unclaimed(job).filter(path__in=files, is_gone=False)[:BATCH]
    items = [Item(job=job, file=files[one.path], task=Item.Task.REMOVE, origin=one) for one in removed]
    judging.attach_memories(items)
    for item in items:
        item.outcome, item.reason = judging.of_removal(item)
    return bool(Item.objects.bulk_create(items))


def save(items: list[Item]) -> None:
    """One upsert, since `bulk_update` builds a CASE for each field of each row."""
    fields = ["origin", "memory", "outcome", "reason", "is_done", "payload", "undo", "place"]
    Item.objects.bulk_create(items, update_conflicts=True, unique_fields=["id"], update_fields=fields)


def _save_matches(items: list[Item]) -> None:
    """An item that matched nothing has only its outcome to store, and need not send its text again."""
    matched, unmatched = [], defaultdict(list)
    for item in items:
        if item.origin_id or item.memory_id:
            matched.append(item)
        else:
            unmatched[item.outcome].append(item.pk)
    save(matched)
    for outcome, ids in unmatched.items():
        Item.objects.filter(pk__in=ids).update(outcome=outcome)


def _unclaimed(job: Import) -> QuerySet[Origin]:
    """Of the files that were read. One that was not given, or was unreadable, keeps what came from it."""
    read = job.files.filter(Q(is_whole=True) | Q(state=File.State.READ)).values("path")
    origins = Origin.objects.filter(shelf=job.shelf, path__in=read, domain_id=job.domain_id)
    # By origin alone. The planner has no statistics on a new job, and would scan its items for each origin.
    claims = ArraySubquery(Item._base_manager.filter(origin=OuterRef("pk")).values("job"))
    return origins.alias(claims=claims).exclude(claims__contains=[job.pk]).order_by("is_gone")  # type: ignore[misc]


def _match_same(job: Import, items: list[Item]) -> None:
    _pair(items, list(_unclaimed(job).filter(digest__in=[item.digest for item in items])), SAME)
    for item in items:
        if item.origin and not item.origin.is_gone:
            item.outcome, item.is_done, item.payload = Outcome.UNCHANGED, True, None
        elif item.origin:
            judging.attach_memories([item])
            item.outcome, item.reason = judging.of_note(item)
        else:
            item.outcome = DIFFERS


def _match_changed(job: Import, items: list[Item]) -> None:
    if _unclaimed(job).exists():
        _, keys, digests, gists = zip(*map(_clues, items), strict=True)
        found = _unclaimed(job).filter(Q(key__in=keys) | Q(digest__in=digests) | Q(gist__in=gists))
        _pair(items, list(found), MOVED_OR_CHANGED)
        _pair_alike(job, items)
    judging.attach_memories(items)
    _attach_twins([item for item in items if not item.origin])
    for item in items:
        item.outcome, item.reason = judging.of_note(item)


def _clues(item: Item) -> tuple[str, str, str, str]:
    return item.file.path, item.key, item.digest, marks.gist_of(judging.lesson_of(item))


def _pair(items: list[Item], origins: list[Origin], clues: list[Clue]) -> None:
    for clue in clues if origins else []:
        taken = {item.origin_id for item in items}
        free = defaultdict(list)
        for one in reversed(origins):
            if one.pk not in taken:
                free[clue(one.path, one.key, one.digest, one.gist)].append(one)
        for item in items:
            if not item.origin and (candidates := free[clue(*_clues(item))]):
                item.origin = candidates.pop()


def _pair_alike(job: Import, items: list[Item]) -> None:
    """For a section that was renamed and edited at once. A table's rows are told apart by id or title."""
    loose = [item for item in items if not item.origin and not item.where][:MOST_COMPARED]
    taken = [item.origin_id for item in items if item.origin_id]
    unclaimed = _unclaimed(job).filter(is_gone=False).exclude(pk__in=taken)
    origins = {one.memory_id: one for one in unclaimed[:MOST_COMPARED]} if loose else {}
    bodies = Memory.objects.filter(pk__in=[pk for pk in origins if pk]).values_list("pk", "body")
    before = {pk: _words(body) for pk, body in bodies}
    now = [_words(judging.lesson_of(item)["body"]) for item in loose] if before else []
    scores = [
        (len(new & old) / (len(new | old) or 1), place, pk)
        for place, new in enumerate(now)
        for pk, old in before.items()
    ]
    for _, place, pk in sorted((one for one in scores if one[0] >= ALIKE), reverse=True):
        if not loose[place].origin and pk in origins:
            loose[place].origin = origins.pop(pk)


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))


def _attach_twins(items: list[Item]) -> None:
    live = Memory.objects.filter(fingerprint__in=[item.fingerprint for item in items], status__in=LIVE)
    twins = {(one.domain_id, one.fingerprint): one for one in live}
    domains = {domain.slug: domain.pk for domain in scope.current().domains.values()}
    for item in items:
        item.memory = twins.get((domains.get(judging.lesson_of(item)["domain"]), item.fingerprint))  # type: ignore[arg-type]
