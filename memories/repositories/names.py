"""From what a caller wrote to the one name under which the workspace keeps a repository's rows.

That name is `owner/name`. A second repository of the same name gets `@` and its host or first commit.
"""

import re
from dataclasses import dataclass

from memories.client.repos import plain_name, repo_address, short_name
from memories.models import Memory
from memories.repositories.models import Merge, Repository
from memories.search import sql
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

NO_REPO = "That is not a repository. Give its address, or write it as owner/name."
REPO = re.compile(r"(?=.*\w)[\w.~%+@/-]+")
# It skips from one name to the next in the index, where DISTINCT would read every memory.
IN_USE = """
    WITH RECURSIVE named(repo) AS (
        SELECT '' UNION ALL SELECT (
            SELECT repo FROM memories_memory
            WHERE workspace_id = %(workspace)s AND repo > named.repo AND domain_id = ANY(%(domains)s::uuid[])
            ORDER BY repo LIMIT 1
        ) FROM named WHERE repo IS NOT NULL
    ) SELECT repo FROM named
"""
# By hand, since every search that names a repository runs it.
SIGHTINGS = """
    SELECT coalesce(target.name, repository.name), address
    FROM memories_repository AS repository
    LEFT JOIN memories_repository AS target ON target.id = repository.merged_into_id,
    unnest(repository.addresses || repository.name) AS address
    WHERE repository.workspace_id = %(workspace)s
    AND right('/' || split_part(address, '@', 1), length(%(ending)s)) = %(ending)s
    ORDER BY repository.name LIKE '%%@%%', repository.name
"""


@dataclass(frozen=True)
class Sighting:
    repo: str
    address: str


def known_repo(written: str, near: str = "") -> str:
    """Where several would fit, it is the one `near` the caller: by default that of their run."""
    address, actor = repo_address(written), scope.current()
    if address and actor.place and any(address in (one, plain_name(one)) for one in actor.place.addresses):
        return actor.place.repo
    near = near or actor.repo
    if address in ("", near):
        return address
    name = plain_name(address)
    found = sightings(name)
    fitting = _fitting(address, found)
    if near in fitting:
        return near
    if fitting and ("/" in name or address != name):
        repo = fitting[0]
    elif "/" not in name and address == name:
        return _by_bare_name(name, found, actor)
    else:
        is_taken = any(one.repo == name for one in found)
        return address if is_taken else name
    return repo if repo == name or not actor.is_shut_out_of(repo) else name


def sightings(name: str) -> list[Sighting]:
    """Under that name, and under longer ones that end in it."""
    values = {"workspace": scope.workspace_id(), "ending": f"/{name}"}
    return [Sighting(*row) for row in sql.rows(SIGHTINGS, values)]


def _fitting(address: str, found: list[Sighting]) -> list[str]:
    name = plain_name(address)
    if address == name and "/" not in name:
        return [one.repo for one in found]
    namesakes = [one for one in found if plain_name(one.address) == name]
    if address == name:
        return sorted((one.repo for one in namesakes), key=lambda repo: repo != name)
    if exact := [one.repo for one in namesakes if one.address == address]:
        return sorted(exact, key=lambda repo: repo != address)
    # One that was only ever named without a host may be on any.
    elsewhere = {one.repo for one in namesakes if one.address != name}
    return [one.repo for one in namesakes if one.repo not in elsewhere]


def _by_bare_name(name: str, found: list[Sighting], actor: Actor) -> str:
    """All that a folder on disk tells. It means the one repository called so, if there is just one."""
    used = in_use()
    if name in used and Merge.objects.filter(source__name=name).exclude(undone_at=None).exists():
        return name
    others = {one.repo for one in found} | {repo for repo in used if short_name(repo) == name}
    others = {repo for repo in others - {name} if repo in used or is_visible(repo, actor)}
    return others.pop() if len(others) == 1 else name


def in_use() -> list[str]:
    """Those that the readable memories name, in order."""
    readable = {"workspace": scope.workspace_id(), "domains": list(scope.current().domains)}
    return [repo for (repo,) in sql.rows(IN_USE, readable) if repo]


def is_visible(repo: str, actor: Actor) -> bool:
    """A repository is a restricted domain's if that claims it, or if only such domains have used it."""
    if actor.is_shut_out_of(repo):
        return False
    if Memory.objects.filter(repo=repo).exists():
        return True
    with scope.enter(Actor.system(actor.workspace)):
        is_in_use = Memory.objects.filter(repo=repo).exists()
    return not is_in_use or Repository.objects.filter(name=repo, is_common=True).exists()


def visible(actor: Actor) -> list[Repository]:
    """Those that are watched or that a memory names. One that only a memory names may not be saved yet."""
    used = in_use()
    saved = {one.name: one for one in Repository.objects.filter(merged_into=None).defer("history", "lineage")}
    watched = [name for name, one in saved.items() if one.is_watched and name not in used]
    names = [*used, *(name for name in watched if is_visible(name, actor))]
    return [saved.get(name) or Repository(name=name) for name in sorted(names)]


def looks_like_repo(typed: str) -> bool:
    """A checkout is called what it is called, but a name that a person types may be a slip."""
    return bool(REPO.fullmatch(name := repo_address(typed))) or name in in_use()
