"""Between a SCIM resource and the row that stores it."""

import json
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.utils import timezone
from scim2_models import InvalidValueException, Meta, Resource

from workspaces.scim.models import Record, ScimGroup, ScimUser
from workspaces.scim.protocol import profiles, schema
from workspaces.scim.protocol.terms import comparable, fold, is_storable

USER_NAME_LIMIT = 254
GROUP_NAME_LIMIT = 200
DOCUMENT_LIMIT = 16_000


def to_resource(record: Record, *, with_members: bool = True) -> Resource[Any]:
    model = schema.ExtendedUser if isinstance(record, ScimUser) else schema.Group
    resource = model.model_validate(record.document | {"id": str(record.pk), "meta": _meta(record)})
    if isinstance(record, ScimGroup) and isinstance(resource, schema.Group) and with_members:
        ids = record.members.order_by("pk").values_list("pk", flat=True)
        resource.members = [schema.Member(value=str(pk)) for pk in ids] or None
    return resource


def fill_user(record: ScimUser, user: schema.User[Any]) -> None:
    _fill(record, user, _key(user.user_name, "userName", USER_NAME_LIMIT))
    record.email, record.name = profiles.address_of(user), profiles.name_of(user)
    # Silence about `active` must not let a deactivated person back in.
    if user.active is not None:
        record.is_active = user.active


def fill_group(record: ScimGroup, group: schema.Group) -> None:
    key = _key(group.display_name, "displayName", GROUP_NAME_LIMIT)
    _fill(record, group.model_copy(update={"members": None}), key)


def to_ids(*texts: str | None) -> set[UUID]:
    """Leaves out whatever cannot be an id of ours."""
    ids = set()
    for text in texts:
        with suppress(ValueError):
            ids.add(UUID(text or ""))
    return ids


def _fill(record: Record, resource: Resource[Any], key: str) -> None:
    document = resource.model_copy(update={"id": None, "meta": None}).model_dump()
    if not is_storable(document):
        raise InvalidValueException(detail="A value holds a NUL or half of a surrogate pair.")
    if len(json.dumps(document, ensure_ascii=False)) > DOCUMENT_LIMIT:
        raise InvalidValueException(detail=f"The attributes are over {DOCUMENT_LIMIT} characters in all.")
    record.modified_at = timezone.now() if record.document else record.created_at
    record.key, record.document = key, document
    record.terms = comparable(to_resource(record, with_members=False))


def _key(name: str | None, attribute: str, limit: int) -> str:
    if not name or name.isspace() or len(name) > limit:
        raise InvalidValueException(detail=f"{attribute} must have 1 to {limit} characters.")
    return fold(name)


def _meta(record: Record) -> Meta:
    return Meta(
        resource_type="User" if isinstance(record, ScimUser) else "Group",
        created=record.created_at,
        last_modified=record.modified_at,
        version=record.version,
    )
