"""People's acts on repositories."""

import secrets
from collections import defaultdict
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count
from django.urls import reverse
from django.utils.crypto import salted_hmac

from memories.client.repos import plain_name
from memories.drift import anchors
from memories.drift.models import Anchor
from memories.drift.survey import memories_of
from memories.models import Memory, Status
from memories.repositories import identity, merge, names
from memories.repositories.models import Merge, Repository
from memories.review import concerns
from memories.review.models import DRIFT, Concern, Reason
from memories.validation.reader import Reader
from workspaces.actions import audit
from workspaces.errors import Conflict, Denied, Invalid, Missing
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

IDENTITY = ("id", "name", "addresses", "roots", "begun_at", "lineage", "is_common")


def name_for(address: object, *, actor: Actor) -> str:
    name = names.known_repo(Reader({"repo": address}).repo())
    if not name:
        raise Invalid("Name the repository by its address, or as owner/name.", field="repo")
    if not names.is_visible(name, actor):
        raise Denied("That repository belongs to a restricted domain. Use a key that can read it.")
    return name


def ensure_repository(address: object, *, actor: Actor) -> Repository:
    name_for(address, actor=actor)
    name = identity.register(Reader({"repo": address}).repo())
    with scope.writing():
        repository = Repository.objects.get_or_create(name=name)[0].present
        if not repository.is_common and not any(domain.is_restricted for domain in actor.domains.values()):
            Repository.objects.filter(pk=repository.pk).update(is_common=True)
    return repository


def overview(*, actor: Actor) -> list[dict[str, Any]]:
    """Each repository that they may know of, with its counts and the names that can be split off it."""
    anchors = Anchor.objects.filter(memory__status=Status.ACTIVE).order_by()
    anchored = dict(anchors.values_list("repository").annotate(Count("memory", distinct=True)))
    counts = dict(Memory.objects.filter(status=Status.ACTIVE).values_list("repo").annotate(Count("pk")))
    merged, taken = defaultdict(list), set(Repository.objects.values_list("name", flat=True))
    for one in Repository.objects.exclude(merged_into=None).only("name", "merged_into"):
        merged[one.merged_into_id].append(one)
    return [
        {
            "repository": one,
            "memories": counts.get(one.name, 0),
            "anchored": anchored.get(one.pk, 0),
            "other_names": sorted({plain_name(address) for address in one.addresses} - taken),
            "merged": merged[one.pk],
        }
        for one in names.visible(actor)
    ]


def find(repository_id: UUID, *, actor: Actor) -> Repository:
    repository = Repository.objects.filter(pk=repository_id).first()
    if repository is None or not names.is_visible(repository.present.name, actor):
        raise Missing("There is no such repository.")
    return repository


def merge_repositories(source: str, target: str, *, actor: Actor) -> Merge:
    """All that `source` has goes to `target`. That may also be another of its own names, to rename it."""
    actor.require(Role.CURATOR)
    known = {one.name: one for one in names.visible(actor)}
    if source not in known:
        raise Conflict(merge.MOVED_ON)
    if target == source or target not in [*known, *merge.free_names(known[source])]:
        raise Invalid("Choose another of the repositories.", field="target")
    if not merge.keeps_restriction([source], target):
        raise Conflict(f"A restricted domain claims {source} and not {target}. Merge them the other way.")
    done = merge.join(source, target, is_automatic=False)
    audit.record("repository.merged", f"repository {done.source_id}", actor=actor)
    return done


def separate(repository: Repository, name: str, *, actor: Actor) -> None:
    """Undoes the merge of that name, or sets it apart if there was none."""
    actor.require(Role.CURATOR)
    merged = Merge.objects.filter(source__name=name, source__merged_into=repository, undone_at=None).first()
    if merged:
        merge.undo(merged)
    other = merged.source if merged else merge.set_apart(repository, name)
    audit.record("repository.separated", f"repository {other.pk}", actor=actor)


def enable_webhook(address: str, *, actor: Actor) -> tuple[str, str]:
    """Returns the URL and the secret to give the forge. An earlier secret stops working."""
    actor.require(Role.ADMIN)
    repository = ensure_repository(address, actor=actor)
    _set_nonce(repository, secrets.token_hex(24))
    _audit("webhook.enabled", repository, actor)
    url = settings.SITE_URL + reverse("webhook", args=[actor.workspace.pk, repository.pk])
    return url, webhook_secret(repository)


def disable_webhook(repository: Repository, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    _set_nonce(repository, "")
    _audit("webhook.disabled", repository, actor)


def webhook_secret(repository: Repository) -> str:
    return salted_hmac("teamlore.webhook", repository.webhook_nonce, algorithm="sha256").hexdigest()


def forget_repository(repository: Repository, *, actor: Actor) -> None:
    """Its paths, anchors, warnings and webhook go. Its memories stay, and with them its names."""
    actor.require(Role.ADMIN)
    with scope.enter(Actor.system(actor.workspace)), anchors.locked(repository):
        repository.entries.all().delete()
        with scope.changing():
            watched = Concern.objects.filter(memory__in=memories_of(repository), closed_at=None)
            concerns.close(watched.filter(reason__in=[*DRIFT, Reason.UNMERGED]))
            repository.anchors.all().delete()
            repository.name_anchors.all().delete()
            # Their names are anchored again if it is ever synced.
            memories_of(repository).update(is_anchored=False)
            if Memory.objects.filter(repo=repository.name).exists():
                Repository(**{name: getattr(repository, name) for name in IDENTITY}).save(force_update=True)
                repository.merged.update(webhook_nonce="")
            else:
                Repository.objects.filter(pk=repository.pk).delete()
    _audit("repository.forgotten", repository, actor)


def _set_nonce(repository: Repository, nonce: str) -> None:
    with anchors.locked(repository):
        repository.webhook_nonce, repository.webhook_at = nonce, None
        repository.save(update_fields=["webhook_nonce", "webhook_at"])


def _audit(action: str, repository: Repository, actor: Actor) -> None:
    # A repository's name is content, which stays out of the control database.
    audit.record(action, f"repository {repository.pk}", actor=actor)
