"""Making two repositories one, undoing that, and setting an address apart."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from django.apps import apps
from django.db import IntegrityError
from django.db.models import Q, QuerySet
from django.utils import timezone

from memories import tasks
from memories.client.repos import plain_name, short_name
from memories.models import LIVE, Memory, Status
from memories.repositories import names
from memories.repositories.models import Merge, Repository
from memories.review import concerns
from memories.review.models import Reason
from workspaces.errors import Conflict, Missing
from workspaces.models import Domain
from workspaces.tenancy import raw_sql, scope
from workspaces.tenancy.actors import Actor

# The columns that hold a repository's name, in any regional table.
COLUMNS = ("repo", "shelf")
# By hand, since every hook asks.
IN_USE = "workspace_id = %s AND archived_at IS NULL ORDER BY created_at"
MOVED_ON = "That repository has just been merged or forgotten. Look again."


def free_names(repository: Repository) -> list[str]:
    own = {plain_name(address) for address in repository.addresses} - {repository.name}
    return sorted(own - set(Repository.objects.filter(name__in=own).values_list("name", flat=True)))


def undo(merged: Merge) -> None:
    """What was written since stays where it is. The two are not merged again unless a curator does it."""
    with _holding(merged.source.name, merged.target.name) as (source, target):
        merged.refresh_from_db()
        if merged.undone_at:
            raise Conflict("That has been undone already.")
        if source.merged_into_id != target.pk or target.merged_into_id:
            raise Conflict("It has been merged again since. Undo that first.")
        present, former = target.name, source.name
        if merged.has_swapped_names:
            _swap_names(source, target)
        for rows, column, ids in _recorded(merged):
            _relabel(rows.filter(pk__in=ids, **{column: present}), column, former)
        _revive(merged.twins)
        Repository.objects.filter(pk__in=[source.pk]).update(merged_into=None)
        Repository.objects.filter(pk__in=merged.followers).update(merged_into=source)
        Merge.objects.filter(pk=merged.pk).update(undone_at=timezone.now(), rows={}, twins=[])
    tasks.nudge()


def set_apart(repository: Repository, name: str) -> Repository:
    """A name that was only taken for one of its own becomes a new repository."""
    with _holding(repository.name) as (repository,):
        if name not in free_names(repository):
            raise Conflict("That is no longer one of its names. Look again.")
        own = [address for address in repository.addresses if plain_name(address) == name]
        repository.addresses = [address for address in repository.addresses if address not in own]
        repository.lineage = []
        repository.save(update_fields=["addresses", "lineage"])
        other = Repository.objects.create(name=name, addresses=own, roots=repository.roots)
        Merge.objects.create(source=other, target=repository, undone_at=timezone.now())
    return other


def follow_bare_name(repo: str) -> None:
    """What was stored for `api` goes to `acme/api`, once that is known and has no namesake."""
    bare, actor = short_name(repo), scope.current()
    if "/" not in repo:
        return
    with scope.enter(Actor.system(actor.workspace)):
        if not Memory.objects.filter(repo=bare).exists():
            return
        namesakes = {one.repo for one in names.sightings(bare)} | set(names.in_use())
        if {one for one in namesakes if short_name(one) == bare} - {bare, repo}:
            return
        # The memories' readers would learn a restricted repository's name.
        if _claimant(repo) and Memory.objects.filter(repo=bare).exclude(domain_id=_claimant(repo)).exists():
            return
    source, target = (
        Repository.objects.filter(name=one).first() or Repository(name=one) for one in (bare, repo)
    )
    merge_if_safe(source, target)


def merge_if_safe(source: Repository, target: Repository) -> None:
    if _may_merge(source, target):
        # Someone else has got there first.
        with suppress(Missing):
            join(source.name, target.name, is_automatic=True)


def _may_merge(source: Repository, target: Repository) -> bool:
    """Without a person, only where neither their histories nor an earlier decision say that they are two."""
    if source == target or source.merged_into_id or not keeps_restriction([source.name], target.name):
        return False
    if source.roots and target.roots and set(source.roots).isdisjoint(target.roots):
        return False
    pair = Q(source=source.pk, target=target.pk) | Q(source=target.pk, target=source.pk)
    return not Merge.objects.filter(pair).exists()


def keeps_restriction(addresses: list[str], repo: str) -> bool:
    """Whether what is written for these addresses stays restricted, if it goes by that name instead."""
    return all(_claimant(address) in (None, _claimant(repo)) for address in addresses)


def _claimant(repo: str) -> Any:
    """The id of the restricted domain that has the closest claim on it, if one has."""
    domains = raw_sql.fetch(Domain, "default", IN_USE, [scope.workspace_id()])
    closest = max(domains, key=lambda one: (one.claim_on(repo), not one.is_restricted), default=None)
    return closest.pk if closest and closest.is_restricted and closest.claim_on(repo) >= 0 else None


@contextmanager
def _holding(*repos: str) -> Iterator[list[Repository]]:
    """In every domain. The rows are locked before the workspace's turn is taken, as a sync does it."""
    with scope.enter(Actor.system(scope.current().workspace)), scope.writing():
        rows = Repository.objects.select_for_update(no_key=True)
        held = {repo: rows.get_or_create(name=repo)[0] for repo in sorted(repos)}
        with scope.changing():
            yield [held[repo] for repo in repos]


def join(former: str, present: str, *, is_automatic: bool) -> Merge:
    with _holding(former, present) as (source, target):
        if source.merged_into_id or target.merged_into_id:
            raise Missing(MOVED_ON)
        # The row that has the files stays, so that no warning lapses until the next sync.
        swaps = bool(source.commit) and not target.commit
        if swaps:
            _swap_names(source, target)
            source, target = target, source
        merged = Merge(source=source, target=target, has_swapped_names=swaps, is_automatic=is_automatic)
        merged.twins = _retire_twins(former, present)
        for key, rows, column in _tables():
            merged.rows[key] = _relabel(rows.filter(**{column: former}), column, present)
        followers = Repository.objects.filter(merged_into=source)
        merged.followers = list(followers.values_list("pk", flat=True))
        Repository.objects.filter(pk__in=[source.pk, *merged.followers]).update(merged_into=target)
        merged.save()
    tasks.nudge()
    return merged


def _swap_names(one: Repository, other: Repository) -> None:
    one.name, other.name = other.name, one.name
    Repository.objects.filter(pk=one.pk).update(name=str(one.pk))
    for repository in (other, one):
        repository.save(update_fields=["name"])


def _tables() -> Iterator[tuple[str, QuerySet[Any], str]]:
    for model in apps.get_models():
        for field in model._meta.fields if issubclass(model, scope.Regional) else ():
            if field.name in COLUMNS:
                yield f"{model._meta.db_table}.{field.name}", model._default_manager.all(), field.name


def _recorded(merged: Merge) -> Iterator[tuple[QuerySet[Any], str, list[str]]]:
    return ((rows, column, merged.rows.get(key, [])) for key, rows, column in _tables())


def _relabel(rows: QuerySet[Any], column: str, name: str) -> list[str]:
    """Returns the ids that it changed. A row whose like is there already keeps the old name."""
    ids = [str(pk) for pk in rows.values_list("pk", flat=True)]
    try:
        with scope.writing():
            _set_name(rows, column, name)
    except IntegrityError:
        if len(ids) == 1:
            return []
        halves = ids[: len(ids) // 2], ids[len(ids) // 2 :]
        return [pk for half in halves for pk in _relabel(rows.filter(pk__in=half), column, name)]
    return ids


def _set_name(rows: QuerySet[Any], column: str, name: str) -> None:
    if rows.model is not Memory:
        rows.update(**{column: name})
        return
    memories = list(rows.only("title", "body", "why"))
    for memory in memories:
        memory.repo, memory.is_anchored = name, False
        memory.fingerprint = memory.make_fingerprint()
    Memory.objects.bulk_update(memories, ["repo", "fingerprint", "is_anchored"], batch_size=500)


def _retire_twins(former: str, present: str) -> list[str]:
    """One text can be live only once in a repository. The copy that people have vouched for stays."""
    live, retired = Memory.objects.filter(status__in=LIVE), []
    there = {
        (domain, mark): pk
        for pk, domain, mark in live.filter(repo=present).values_list("pk", "domain_id", "fingerprint")
    }
    for memory in live.filter(repo=former).iterator():
        memory.repo = present
        if pk := there.get((memory.domain_id, memory.make_fingerprint())):
            twin = Memory.objects.get(pk=pk)
            kept, other = sorted([twin, memory], key=_worth_keeping, reverse=True)
            retired.append(" ".join(map(str, [other.pk, other.status, *_pass_origins(other, kept)])))
            Memory.objects.filter(pk=other.pk).update(status=Status.SUPERSEDED, successor=kept)
            concerns.close(concerns.open_about(other).exclude(reason=Reason.SECRET))
    return retired


def _pass_origins(other: Memory, kept: Memory) -> list[UUID]:
    """The files that said it now keep up the copy that stays. Two files of one path have become one."""
    origins = other.origins.filter(is_gone=False)
    ids = list(origins.values_list("pk", flat=True))
    origins.filter(path__in=kept.origins.filter(is_gone=False).values("path")).update(is_gone=True)
    other.origins.filter(pk__in=ids).update(memory=kept)
    return ids


def _worth_keeping(memory: Memory) -> tuple[bool, ...]:
    has_warning = any(concern.warns for concern in memory.open_concerns)
    return memory.status == Status.ACTIVE, memory.pinned, memory.is_protected, has_warning


def _revive(twins: list[str]) -> None:
    for pk, status, *origins in map(str.split, twins):
        superseded = Memory.objects.filter(pk=pk, status=Status.SUPERSEDED)
        try:
            with scope.writing():
                superseded.update(status=status, successor=None, is_anchored=False, is_judged=False)
        except IntegrityError:
            continue
        for memory in Memory.objects.filter(pk=pk):
            concerns.reopen_flags(memory)
            memory.origins.model.objects.filter(pk__in=origins).update(memory=memory, is_gone=False)
