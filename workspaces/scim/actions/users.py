"""The provider's users. The caller holds `seats.lock`, in a transaction inside `seats.telling_admins`."""

from django.utils import timezone

from workspaces.actions.audit import record
from workspaces.actors import Actor
from workspaces.scim.actions import accounts, admission, groups
from workspaces.scim.models import ScimUser


def save_user(person: ScimUser, *, actor: Actor) -> None:
    before = ScimUser.objects.filter(pk=person.pk).first()
    if not person.is_active:
        person.obstacle = ""
    person.save()
    _record(_describe(before, person), person, actor)
    if not person.is_active:
        admission.shut_out(person, actor=actor)
    elif not before or not before.is_active or before.obstacle or before.email != person.email:
        admission.let_in(person, actor=actor)
        groups.project_for([person], actor=actor)
    elif person.user:
        # A new job title must not bring back someone whom an admin has removed here.
        accounts.follow_name(person.user, person.name, actor=actor)


def delete_user(person: ScimUser, *, actor: Actor) -> None:
    _record("deleted", person, actor)
    admission.shut_out(person, actor=actor)
    # Their member lists are about to change, and so must their versions.
    person.groups.update(modified_at=timezone.now())
    person.delete()


def _describe(before: ScimUser | None, person: ScimUser) -> str:
    if before is None:
        return "created"
    if before.is_active == person.is_active:
        return "changed"
    return "reactivated" if person.is_active else "deactivated"


def _record(event: str, person: ScimUser, actor: Actor) -> None:
    # Not the bare address, so that the latest entry about it is still the removal that bars signing on.
    record(f"scim.user_{event}", f"user {person.key}", actor=actor)
