"""The three ways to erase a person: by themselves, by a workspace's admin, and by the operator."""

from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from workspaces import revocations
from workspaces.actions import members, seats
from workspaces.actions.audit import THE_OPERATOR, record
from workspaces.actions.people import clean_email, is_verified
from workspaces.erasure import tasks, traces
from workspaces.erasure.models import FORMER_MEMBER, seal
from workspaces.erasure.traces import Subject
from workspaces.errors import Conflict, Invalid
from workspaces.models import AuditEntry, Membership, Role, User, Workspace
from workspaces.revocations import Kind
from workspaces.sso.actions.auto_join import REMOVED, last_parting
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import after_commit

ERASED = "person.erased"


def owned_alone(user: User) -> QuerySet[Workspace]:
    """Those that would be left without an owner. A deleted one needs none."""
    owners = Membership.objects.filter(workspace=OuterRef("pk"), role=Role.OWNER)
    alone = Workspace.objects.filter(Exists(owners.filter(user=user)), ~Exists(owners.exclude(user=user)))
    return alone.filter(erase_after=None).order_by("name")


def is_only_operator(user: User) -> bool:
    others = User.objects.filter(is_operator=True, is_active=True).exclude(pk=user.pk)
    return user.is_operator and not others.exists()


def erase_own_account(user: User, *, with_writing: bool = False) -> None:
    if is_only_operator(user):
        raise Conflict("The only operator's account is erased on the server, with `teamlore erase_person`.")
    # Anyone can sign up with another's address, and must not erase that person's invitations by it.
    only = None if is_verified(user) else Subject(user.email).joined()
    _erase_account(Subject(user.email, only), with_writing, asked_by=FORMER_MEMBER)


def erase_as_operator(email: str, *, with_writing: bool = False) -> list[Workspace]:
    """Returns the workspaces that knew them."""
    return _erase_account(Subject(clean_email(email)), with_writing, asked_by=THE_OPERATOR)


@transaction.atomic
def erase_from_workspace(email: str, *, with_writing: bool = False, actor: Actor) -> None:
    """A member is removed first. Their account, and what other workspaces hold, stay."""
    actor.require(Role.ADMIN)
    workspace = seats.lock(actor.workspace)
    subject = Subject(clean_email(email), [workspace])
    if subject.user and subject.user == actor.user:
        raise Invalid("Erase your own account from your profile, or ask another admin.", field="email")
    if not subject.workspaces().exists():
        raise Invalid(f"This workspace holds nothing about {subject.email}.", field="email")
    for membership in subject.memberships():
        members.remove_member(membership, actor=actor)
    _keep_blocked(workspace, subject)
    _erase(replace(subject), [workspace], with_writing)
    record(ERASED, _extent(with_writing), actor=actor)


def erase_again(person_id: UUID, *, with_writing: bool, actor: Actor) -> None:
    """After a restore. If only a region was restored, the control database has forgotten them already."""
    user = User.objects.filter(pk=person_id).first()
    subject = Subject(user.email, [actor.workspace]) if user else None
    if subject and subject.workspaces().exists():
        _keep_blocked(actor.workspace, subject)
        _erase(subject, [actor.workspace], with_writing)
    else:
        _schedule_erasure(actor.workspace, person_id, set(), with_writing)


@transaction.atomic
def _erase_account(subject: Subject, with_writing: bool, *, asked_by: str) -> list[Workspace]:
    # Holding the account's row keeps it from joining another workspace meanwhile.
    list(User.objects.select_for_update().filter(email=subject.email))
    workspaces = [seats.lock(workspace) for workspace in subject.workspaces()]
    if not (subject.user or workspaces):
        raise Invalid(f"Nothing is held about {subject.email}.", field="email")
    if subject.user and (orphans := ", ".join(map(str, owned_alone(subject.user)))):
        raise Conflict(
            f"That would leave {orphans} without an owner. Transfer ownership, or delete it, first."
        )
    for workspace in workspaces:
        _keep_blocked(workspace, subject)
    for membership in subject.memberships().filter(workspace__erase_after=None):
        members.remove_member(membership, actor=Actor.member(membership))
    # Afresh, since leaving has added to the trail.
    subject = replace(subject)
    _erase(subject, workspaces, with_writing)
    if subject.user:
        revocations.record(Kind.ACCOUNT, person=subject.user.pk, with_writing=with_writing)
    traces.forget_account(subject)
    trails: list[Workspace | None] = [*workspaces]
    AuditEntry.objects.bulk_create(
        AuditEntry(workspace=workspace, action=ERASED, subject=_extent(with_writing), actor_name=asked_by)
        for workspace in trails or [None]
    )
    return workspaces


def _erase(subject: Subject, workspaces: list[Workspace], with_writing: bool) -> None:
    for workspace in workspaces:
        if subject.user:
            _schedule_erasure(workspace, subject.user.pk, {*subject.names, *subject.addresses}, with_writing)
        else:
            # Without an account there is no id by which to do it again.
            revocations.record(Kind.OTHER, workspace.pk, action=ERASED)
    traces.forget(subject)


def _schedule_erasure(workspace: Workspace, person_id: UUID, names: set[str], with_writing: bool) -> None:
    """Committed with the rest, so the region's part is done even if this process dies next."""
    erasure, _ = workspace.erasures.get_or_create(person_id=person_id)
    erasure.sealed_names += [seal(workspace.pk, name) for name in names]
    erasure.takes_writing |= with_writing
    erasure.first_done_at = None
    erasure.save()
    revocations.record(Kind.PERSON, workspace.pk, person=person_id, with_writing=with_writing)
    after_commit(tasks.go_on, workspace.region, regions=[workspace.region])


def _keep_blocked(workspace: Workspace, subject: Subject) -> None:
    is_out = not subject.memberships().filter(workspace=workspace).exists()
    if is_out and last_parting(workspace, subject.email) == REMOVED:
        workspace.blocked_addresses.get_or_create(sealed_address=seal(workspace.pk, subject.email))


def _extent(with_writing: bool) -> str:
    return f"{FORMER_MEMBER}, with what they wrote" if with_writing else FORMER_MEMBER
