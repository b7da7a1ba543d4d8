"""A workspace's life and settings, and the first one of an installation."""

from datetime import timedelta
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.core import signing
from django.db import connection, transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils import timezone
from django.utils.text import slugify

from workspaces import mail, revocations
from workspaces.actions.audit import record
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.adapter import get_adapter
from workspaces.auth import access
from workspaces.errors import Conflict, Invalid
from workspaces.models import AuditEntry, Language, Membership, Role, User, Workspace
from workspaces.regions.relocation import copy, runner
from workspaces.regions.relocation.actions import cancel_if_any
from workspaces.tenancy import regions, scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.background import in_each, workspaces_in

GRACE = timedelta(days=14)

LONGEST_RETENTION = 730
# The audit trail's words for turning each on and off.
SWITCHES = {
    "keeps_queries": ("queries.kept", "queries.forgotten"),
    "keeps_prompts": ("prompts.kept", "prompts.forgotten"),
    "measures_members": ("member_figures.shown", "member_figures.hidden"),
}

FIRST_OWNER_LINK_LIFETIME = timedelta(days=1)


def slug_for(name: str) -> str:
    return slugify(name, allow_unicode=True)[:80]


@transaction.atomic
def create_workspace(
    name: str, *, owner: User, region: str = "", language: str = "", is_sample: bool = False
) -> Workspace:
    stem = slug_for(name) or "workspace"
    for attempt in count(1):
        slug = stem if attempt == 1 else f"{stem}-{attempt}"
        workspace, is_new = ensure_workspace(slug, name, is_sample, region)
        if is_new:
            break
    founder = Actor(workspace, Role.OWNER, owner)
    record("workspace.created", workspace, actor=founder)
    add_member(owner, Role.OWNER, actor=founder)
    set_language(language or Language.ENGLISH, actor=founder)
    return workspace


@transaction.atomic
def ensure_workspace(
    slug: str, name: str, is_sample: bool = False, region: str = ""
) -> tuple[Workspace, bool]:
    region = regions.chosen(region or regions.usual()).name
    defaults = {"name": name[:80], "is_sample": is_sample, "region": region}
    workspace, is_new = Workspace.objects.get_or_create(slug=slug, defaults=defaults)
    if is_new:
        workspace.domains.create(name="Engineering", slug="engineering")
        get_adapter().update_plan(workspace)
    return workspace, is_new


@transaction.atomic
def rename_workspace(name: str, *, actor: Actor) -> None:
    """The address stays, so that links keep working."""
    actor.require(Role.ADMIN)
    _set(actor.workspace, name=name)
    record("workspace.renamed", name, actor=actor)


@transaction.atomic
def set_language(language: str, *, actor: Actor) -> None:
    """The worker's next sweep finds the memories that the other model encoded, and encodes them again."""
    actor.require(Role.ADMIN)
    if language not in Language.values:
        raise Invalid(f"Choose {' or '.join(Language.values)}.", field="language")
    if language != actor.workspace.language:
        _set(actor.workspace, language=language)
        record("language.changed", language, actor=actor)


@transaction.atomic
def require_second_factor(is_required: bool, *, actor: Actor) -> None:
    actor.require(Role.ADMIN)
    if is_required and actor.user and not access.has_second_factor(actor.user):
        raise Conflict("Set up a second factor of your own first, in your profile.")
    _set(actor.workspace, requires_second_factor=is_required)
    record(
        "second_factor.required" if is_required else "second_factor.optional", actor.workspace, actor=actor
    )


@transaction.atomic
def delete_workspace(*, actor: Actor) -> None:
    """Closes it at once. An owner can restore it until the grace period ends."""
    actor.require(Role.OWNER)
    workspace = actor.workspace
    _set(workspace, erase_after=timezone.now() + GRACE)
    record("workspace.deleted", workspace, actor=actor)
    revocations.record(revocations.Kind.WORKSPACE, workspace.pk, erase_after=workspace.erase_after)
    cancel_if_any(actor=actor)
    get_adapter().update_plan(workspace)
    for owner in workspace.memberships.filter(role=Role.OWNER).select_related("user"):
        mail.write(owner.user.email, f"{workspace} was deleted", "mail/deleted.txt", {"actor": actor})


@transaction.atomic
def restore_workspace(*, actor: Actor) -> None:
    actor.require(Role.OWNER)
    # Past its time, erasing may have begun.
    in_grace = Workspace.objects.filter(pk=actor.workspace.pk, erase_after__gt=timezone.now())
    if not in_grace.update(erase_after=None):
        raise Conflict("Only a deleted workspace whose grace period has not ended can be restored.")
    record("workspace.restored", actor.workspace, actor=actor)
    revocations.record(revocations.Kind.WORKSPACE, actor.workspace.pk, erase_after=None)
    get_adapter().update_plan(actor.workspace)


@transaction.atomic
def reopen_workspace(*, actor: Actor) -> None:
    actor.require(Role.OWNER)
    if actor.workspace.closed_as_of:
        _set(actor.workspace, closed_as_of=None)
        record("workspace.reopened", actor.workspace, actor=actor)


def erase_deleted(region: str = "") -> None:
    due = workspaces_in(region).filter(erase_after__lte=timezone.now())
    in_each(due, lambda: erase_workspace(scope.current().workspace))


def erase_workspace(workspace: Workspace) -> None:
    """Content goes first: until the workspace's row is gone, a later run finishes the job."""
    runner.end_move(workspace)
    copy.erase_for_good(workspace)
    with transaction.atomic():
        _forget_operators_notes(workspace)
        AuditEntry.objects.create(action="workspace.erased", subject=workspace.slug, actor_name="Teamlore")
        workspace.delete()


def _forget_operators_notes(workspace: Workspace) -> None:
    """The admin site's own log names what was changed there, and has no foreign key to it."""
    for relation in Workspace._meta.related_objects:
        rows = relation.related_model._base_manager.filter(**{relation.field.name: workspace})
        LogEntry.objects.filter(object_id__in=rows.values(text=Cast("pk", TextField()))).delete()
    LogEntry.objects.filter(object_id=str(workspace.pk)).delete()


def _set(workspace: Workspace, **values: object) -> None:
    for field, value in values.items():
        setattr(workspace, field, value)
    workspace.save(update_fields=values)


@transaction.atomic
def set_privacy(*, actor: Actor, **changes: Any) -> None:
    """Takes any of `SWITCHES` and `retention_days`, and leaves the others as they are."""
    actor.require(Role.ADMIN)
    workspace, fields = actor.workspace, [*SWITCHES, "retention_days"]
    workspace.refresh_from_db(fields=fields, from_queryset=Workspace.objects.select_for_update(no_key=True))
    keeps_queries, keeps_prompts, measures_members, retention_days = (
        changes.get(field, getattr(workspace, field)) for field in fields
    )
    if not 1 <= retention_days <= LONGEST_RETENTION:
        raise Invalid(f"Choose from 1 to {LONGEST_RETENTION} days.", field="retention_days")
    wanted = (keeps_queries, keeps_queries and keeps_prompts, measures_members)
    for (field, (turned_on, turned_off)), is_on in zip(SWITCHES.items(), wanted, strict=True):
        if getattr(workspace, field) != is_on:
            setattr(workspace, field, is_on)
            record(turned_on if is_on else turned_off, workspace, actor=actor)
    if workspace.retention_days != retention_days:
        record("retention.changed", f"from {workspace.retention_days} to {retention_days} days", actor=actor)
        workspace.retention_days = retention_days
    workspace.save(update_fields=fields)


# The first owner of an installation, who is also its operator.


def has_operator() -> bool:
    return User.objects.filter(is_operator=True).exists()


def first_owner_link() -> str | None:
    if has_operator():
        return None
    return settings.SITE_URL + reverse("setup", args=[_signer().sign("owner")])


def is_first_owner_token(token: str) -> bool:
    try:
        _signer().unsign(token, max_age=FIRST_OWNER_LINK_LIFETIME)
    except signing.BadSignature:
        return False
    return not has_operator()


@transaction.atomic
def create_first_owner(
    *, email: str, name: str, password: str, workspace_name: str, region: str = "", language: str = ""
) -> Membership:
    with connection.cursor() as cursor:
        # There is no row yet for two holders of the link to contend for.
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('first owner'))")
    if has_operator():
        raise Conflict("Someone has just used this link. Sign in, or ask them for an invitation.")
    user = ensure_person(email)
    user.name, user.is_operator = name, True
    user.set_password(password)
    user.save()
    return create_workspace(workspace_name, owner=user, region=region, language=language).memberships.get()


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first owner", sep=".")
