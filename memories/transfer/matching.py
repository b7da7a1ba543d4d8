"""Pairs each note with the section that it was last time, and finds the sections that are left over."""

import re
from collections import defaultdict
from collections.abc import Callable

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Exists, OuterRef, Q, QuerySet

from memories.models import Memory
from memories.models.memory import LIVE
from memories.transfer import judging, restoring, sources
from memories.transfer.models import File, Import, Item, Origin, Outcome
from workspaces import scope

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


def match_some(job: Import) -> bool:
    """Returns False once each item has its outcome."""
    if job.is_stale:
        job.items.filter(task=Item.Task.REMOVE).delete()
        job.items.filter(is_done=False).update(outcome=UNSEEN, reason="", origin=None)
        job.is_stale = False
    rounds = {UNSEEN: _match_same, DIFFERS: _match_changed, LOOSE: _match_alike, PAIRED: _judge}
    for stage, match in rounds.items():
        waiting = job.items.filter(outcome=stage).select_related("file", "origin").defer("file__data")
        if items := list(waiting.order_by("place", "file__path")[:BATCH]):
            for item in items:
                item.job = job
            match(job, items)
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
    restoring.foresee([item for item in items if item.task != Item.Task.NOTE])
    notes = [item for item in items if item.task == Item.Task.NOTE]
    _pair(notes, list(_unclaimed(job).filter(digest__in=[item.digest for item in notes])), SAME, {})
    unmatched = DIFFERS if _unclaimed(job).exists() else PAIRED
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


def _match_alike(job: Import, items: list[Item]) -> None:
    _pair_alike(job, items)
    for item in items:
        item.outcome = PAIRED


def _judge(job: Import, items: list[Item]) -> None:
    judging.attach_memories(items)
    new = [item for item in items if not item.origin]
    _attach_twins(job, new)
    for item in items:
        item.outcome, item.reason = judging.of_note(item)
    new = [item for item in new if not item.memory]
    ended = sources.find_ended(job, new)
    for item in new:
        if item.pk in ended and (reason := judging.why_kept_out(ended[item.pk])):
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


def _pair_alike(job: Import, items: list[Item]) -> None:
    """For a section that was renamed and edited at once. A table's rows are told apart by id or title."""
    loose = [item for item in items if not item.where][:MOST_COMPARED]
    unclaimed = _unclaimed(job).filter(is_gone=False)
    origins = {one.memory_id: one for one in unclaimed[:MOST_COMPARED]} if loose else {}
    bodies = Memory.objects.filter(pk__in=[pk for pk in origins if pk]).values_list("pk", "body")
    before = {pk: _words(body) for pk, body in bodies}
    now = [_words(item.lesson["body"]) for item in loose] if before else []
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


def _attach_twins(job: Import, items: list[Item]) -> None:
    copies = sources.find_copies(job, items)
    live = Memory.objects.filter(fingerprint__in=[item.fingerprint for item in items], status__in=LIVE)
    twins = {(one.domain_id, one.fingerprint): one for one in live}
    domains = {domain.slug: domain.pk for domain in scope.current().domains.values()}
    for item in items:
        item.memory = twins.get((domains.get(item.lesson["domain"]), item.fingerprint), copies.get(item.pk))  # type: ignore[arg-type]
