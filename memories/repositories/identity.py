"""Recognises a checkout's repository by its history and its addresses, and remembers what it was seen as."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from django.db.models import Count, Min

from memories.client.repos import AZURE, ID_LENGTH, TEMPLATE, plain_name, repo_address, short_name
from memories.models import Memory
from memories.repositories import merge, names
from memories.repositories.models import Repository
from memories.validation.reader import REPO_LIMIT, Reader, read_json
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.tenancy import gate, raw_sql, scope
from workspaces.tenancy.actors import Actor, CheckoutContext

MOST_ADDRESSES = 20
HEADER = "Lore-Checkout"
COMMIT = re.compile(r"[0-9a-f]{12,64}")
# Spares a hook the reading of every repository. `_matches` has the rules.
# One that 0.1.0 synced has only the history of its syncs.
COULD_BE = """
    workspace_id = %s AND (
        roots && %s::varchar[] OR lineage && %s::varchar[] OR EXISTS (
            SELECT FROM unnest(%s::text[]) AS spelling
            WHERE starts_with(name, spelling) OR strpos(lower(array_to_string(addresses, ' ')), spelling) > 0
        ) OR (%s AND roots = '{}' AND history != '{}')
    ) ORDER BY name
"""


@dataclass(frozen=True)
class Checkout:
    # The team's first, then those of its forks and mirrors.
    addresses: list[str]
    # The main line's first commit, then those of histories that were merged in. A shallow clone has none.
    roots: list[str] = field(default_factory=list)
    begun_at: int | None = None
    # The main branch's latest, newest first.
    commits: list[str] = field(default_factory=list)
    # Its user says that the history at this address was replaced.
    insists: bool = False
    branch: str = ""


def locate(actor: Actor, headers: Mapping[str, str]) -> Actor:
    """The actor, in the checkout that the request names. Only a member's teaches the workspace anything."""
    if HEADER not in headers:
        return actor
    checkout = _read(headers[HEADER])
    addresses = tuple(checkout.addresses)
    if addresses and actor.is_shut_out_of(addresses[0]):
        return replace(actor, place=CheckoutContext(plain_name(addresses[0]), addresses))
    # The events within a run bring no commits, and no news.
    if addresses and checkout.commits and actor.is_at_least(Role.MEMBER):
        with suppress(gate.Closed):
            _learn_from(checkout)
    everything = _candidates(checkout)
    if matches := _matches(checkout, everything):
        repo = matches[0].present.name
    else:
        repo = _free_name(checkout, everything) if addresses else ""
    notices = tuple(_notices(repo, checkout, everything, actor))
    return replace(actor, place=CheckoutContext(repo, addresses, notices, checkout.branch))


def register(written: str) -> str:
    """`known_repo` for a write. It notes the host, and takes along what was stored under a bare name."""
    repo, address = names.known_repo(written), repo_address(written)
    name = plain_name(address)
    is_new_host = address != name and names.Sighting(repo, address) not in names.sightings(name)
    if is_new_host and not scope.current().is_shut_out_of(repo):
        with _naming():
            repo = names.known_repo(written)
            merged = Repository.objects.filter(name=name, merged_into__name=repo).first()
            _note(merged or Repository.objects.get_or_create(name=repo)[0], Checkout([address]))
    merge.follow_bare_name(repo)
    return repo


@contextmanager
def _naming() -> Iterator[None]:
    """Two newcomers must not both take one name. Not the workspace's turn, which a hook cannot wait for."""
    with scope.writing():
        scope.take_turn(f"repositories {scope.workspace_id()}")
        yield


def _learn_from(checkout: Checkout) -> None:
    with _naming():
        everything = _candidates(checkout)
        matches = _matches(checkout, everything)
        if not matches or ("/" not in matches[0].present.name and "/" in checkout.addresses[0]):
            matches.insert(0, Repository(name=_free_name(checkout, everything)))
        first, *others = matches
        taken = {address for one in others for address in one.all_addresses}
        _note(first, replace(checkout, addresses=[one for one in checkout.addresses if one not in taken]))
    same = [first.present, *(one.present for one in others if _is_surely_same(one, first, checkout))]
    is_fork = len(checkout.addresses) > 1 and _is_at(first, checkout.addresses[0])
    target = same[0] if is_fork or not same[1:] else max(same, key=_seniority)
    for repository in same:
        merge.merge_if_safe(repository, target)
    merge.follow_bare_name(target.name)


def _is_surely_same(other: Repository, first: Repository, checkout: Checkout) -> bool:
    """It takes more to join two that the workspace has than to recognise a newcomer."""
    if any(_is_at(other, address) for address in checkout.addresses):
        return not _is_at(other, checkout.addresses[0]) or not other.roots or "/" not in other.name
    theirs = _commits(other)
    is_in_line = bool(theirs and checkout.commits) and (
        theirs[0] in checkout.commits or checkout.commits[0] in theirs
    )
    return is_in_line and (other.short_name == first.short_name or not _seniority(first)[1])


def _seniority(repository: Repository) -> tuple[bool, int, float]:
    """The team's own is the one with a whole name, the most memories, and the oldest."""
    with scope.enter(Actor.system(scope.current().workspace)):
        used = Memory.objects.filter(repo=repository.name).aggregate(
            count=Count("pk"), since=Min("created_at")
        )
    return "/" in repository.name, used["count"], -used["since"].timestamp() if used["since"] else 0


def _candidates(checkout: Checkout) -> list[Repository]:
    """With those that only memories name so far."""
    spelt = {name for address in checkout.addresses for name in _spellings(address)}
    values = [scope.workspace_id(), checkout.roots, checkout.commits, list(spelt), bool(checkout.commits)]
    saved = raw_sql.fetch(Repository, scope.database().alias, COULD_BE, values)
    with scope.enter(Actor.system(scope.current().workspace)):
        unsaved = spelt - {one.name for one in saved}
        return saved + [
            Repository(name=name) for name in unsaved if Memory.objects.filter(repo=name).exists()
        ]


def _spellings(address: str) -> list[str]:
    name = plain_name(address)
    if not address.endswith(f"@{AZURE}"):
        return [name]
    # What 0.1.0 stored for the forms of an address that leave out the organisation or the project.
    organisation, _, rest = name.partition("/")
    return [name, rest, f"defaultcollection/{rest}", f"{organisation}/{short_name(name)}"]


def _matches(checkout: Checkout, everything: list[Repository]) -> list[Repository]:
    """The surest first. Its address counts before its history, so a curator's word on the two stands."""
    at_address = [
        one
        for address in checkout.addresses
        for one in sorted(everything, key=partial(_fit, checkout, address), reverse=True)
        if _is_at(one, address) and not _is_another_history(one, checkout)
    ]
    actor = scope.current()
    return [
        one
        for one in dict.fromkeys([*at_address, *_relatives(checkout, everything)])
        if merge.keeps_restriction(checkout.addresses[:1], one.present.name)
        and not actor.is_shut_out_of(one.present.name)
    ]


def _fit(checkout: Checkout, address: str, repository: Repository) -> tuple[bool, ...]:
    has_root = not set(repository.roots).isdisjoint(checkout.roots)
    return has_root, _shares_commits(repository, checkout), address in repository.addresses


def _is_at(repository: Repository, address: str) -> bool:
    """One that was only ever named without a host may be on any."""
    namesakes = [one for one in repository.all_addresses if plain_name(one) in _spellings(address)]
    hosted = [one for one in namesakes if "@" in one]
    return address in namesakes or bool(namesakes and ("@" not in address or not hosted))


def _is_another_history(repository: Repository, checkout: Checkout) -> bool:
    if checkout.insists or not checkout.roots:
        return False
    repository = repository if repository.roots else repository.present
    if not repository.roots:
        # Of one that only shallow clones or 0.1.0 have synced, some commits are known.
        is_whole = checkout.roots[0] in checkout.commits
        # A clone that is behind lacks them too. At the very same address, that is the likelier cause.
        is_here = any("@" in one and one in repository.addresses for one in checkout.addresses)
        is_older = repository.committed_at and (checkout.begun_at or 0) <= repository.committed_at.timestamp()
        is_unrelated = is_whole and bool(repository.history) and not _shares_commits(repository, checkout)
        return is_unrelated and not (is_here and is_older)
    # Rewriting a history, to take a secret out of it, changes every id but keeps the dates.
    is_rewritten = checkout.begun_at is not None and repository.begun_at == checkout.begun_at
    return set(repository.roots).isdisjoint(checkout.roots) and not is_rewritten


def _relatives(checkout: Checkout, everything: list[Repository]) -> Iterator[Repository]:
    """Those of the same history under another address: a fork, a rename or a move, but no template's copy."""
    own_names = set(map(short_name, checkout.addresses))
    family = [one for one in everything if _is_of_family(one, checkout)]
    for repository in family:
        is_namesake = not own_names.isdisjoint(map(short_name, repository.all_addresses))
        if is_namesake or _goes_on_from(repository, checkout, family):
            yield repository


def _is_of_family(repository: Repository, checkout: Checkout) -> bool:
    if repository.roots and checkout.roots:
        return repository.roots[0] == checkout.roots[0]
    return _shares_commits(repository, checkout)


def _goes_on_from(repository: Repository, checkout: Checkout, family: list[Repository]) -> bool:
    tip = next(iter(_commits(repository)), None)
    # A clone without a remote cannot catch up, and what is learned in it must keep the repository's domain.
    is_cut_off = not checkout.addresses and len({one.present for one in family}) == 1
    if not (tip in checkout.commits or is_cut_off) or not checkout.roots:
        return False
    is_shared = any(tip in _commits(one) for one in family if repository not in (one, one.merged_into))
    addresses = [*repository.all_addresses, *checkout.addresses]
    return not is_shared and not any(TEMPLATE.search(short_name(one)) for one in addresses)


def _commits(repository: Repository) -> list[str]:
    return repository.lineage or [commit[:ID_LENGTH] for commit in repository.history]


def _shares_commits(repository: Repository, checkout: Checkout) -> bool:
    return not set(_commits(repository)).isdisjoint(checkout.commits)


def _free_name(checkout: Checkout, everything: list[Repository]) -> str:
    address, taken = checkout.addresses[0], {one.name for one in everything}
    name = plain_name(address)
    is_elsewhere = not any(address in one.all_addresses for one in everything)
    choices = [name, *([address] if is_elsewhere else []), *(f"{name}@{one[:7]}" for one in checkout.roots)]
    return next((one for one in choices if one not in taken), address)


def _note(repository: Repository, checkout: Checkout) -> None:
    """Only the fields that it changes are saved, since a sync may be writing the others."""
    own = [one for one in checkout.addresses if merge.keeps_restriction([one], repository.name)]
    news: dict[str, Any] = {
        "addresses": list(dict.fromkeys([*repository.addresses, *own])),
        "roots": list(dict.fromkeys([*checkout.roots[:1], *repository.roots, *checkout.roots[1:]])),
        "begun_at": checkout.begun_at or repository.begun_at,
    }
    # A clone that is behind says nothing of where the main branch is.
    if checkout.roots and checkout.commits and checkout.commits[0] not in repository.lineage:
        news["lineage"] = checkout.commits
    changed = [name for name, value in news.items() if getattr(repository, name) != value]
    for name in changed:
        setattr(repository, name, news[name])
    if repository._state.adding:
        repository.save()
    # A long sync holds the row. The news comes again with the next run.
    elif (
        changed
        and Repository.objects.select_for_update(skip_locked=True, no_key=True)
        .filter(pk=repository.pk)
        .exists()
    ):
        repository.save(update_fields=changed)


def _notices(repo: str, checkout: Checkout, everything: list[Repository], actor: Actor) -> list[str]:
    return [
        f"{one.name} has this address and another history, so this is {repo}. "
        "If they are one, a curator can merge them under Settings, Repositories."
        for one in everything
        if "@" in repo
        and one.present.name != repo
        and set(checkout.addresses[:1]) & set(one.addresses)
        and names.is_visible(one.present.name, actor)
    ]


def _read(header: str) -> Checkout:
    given = read_json(header.encode())
    reader = Reader(given)
    written = reader.lines("addresses", MOST_ADDRESSES, REPO_LIMIT)
    roots, commits, begun_at = given.get("roots") or [], given.get("commits") or [], given.get("begun_at")
    is_sound = type(roots) is type(commits) is list and (begun_at is None or type(begun_at) is int)
    if (
        not is_sound
        or abs(begun_at or 0) > 2**62
        or not all(COMMIT.fullmatch(str(one)) for one in roots + commits)
    ):
        raise Invalid(f"In {HEADER}, roots and commits are lists of git's ids, and begun_at is a Unix time.")
    return Checkout(
        addresses=list(dict.fromkeys(filter(None, map(repo_address, written)))),
        roots=[str(root)[:ID_LENGTH] for root in roots],
        begun_at=begun_at,
        commits=[str(commit)[:ID_LENGTH] for commit in commits],
        insists=given.get("insist") is True,
        branch=reader.line("branch", 1_000),
    )
