"""A workspace's users and groups, as scim2-server reads and writes them."""

import json
from contextlib import suppress
from typing import Any
from uuid import UUID

import scim2_models as scim
from django.db.models import QuerySet
from django.utils import timezone
from scim2_models import InvalidValueException, Resource, ResourceType, ResponseParameters, SearchRequest
from scim2_server.storage import ScimStorage, SearchPage

from workspaces.actions import groups
from workspaces.scim import actions, filters, profiles, schema
from workspaces.scim.filters import comparable, fold, is_storable
from workspaces.scim.models import Record, ScimGroup, ScimUser
from workspaces.tenancy.actors import Actor

USER_NAME_LIMIT = 254
GROUP_NAME_LIMIT = 200
DOCUMENT_LIMIT = 16_000

AnyRecord = ScimUser | ScimGroup


def to_resource(record: Record, *, with_members: bool = True) -> Resource[Any]:
    model = schema.ExtendedUser if isinstance(record, ScimUser) else schema.Group
    resource = model.model_validate(record.document | {"id": str(record.pk), "meta": _meta(record)})
    if isinstance(record, ScimGroup) and isinstance(resource, schema.Group) and with_members:
        ids = record.members.order_by("pk").values_list("pk", flat=True)
        resource.members = [schema.Member(value=str(pk)) for pk in ids] or None
    return resource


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


def _meta(record: Record) -> scim.Meta:
    return scim.Meta(
        resource_type="User" if isinstance(record, ScimUser) else "Group",
        created=record.created_at,
        last_modified=record.modified_at,
        version=record.version,
    )


class Directory(ScimStorage):
    """Whoever writes through it holds `seats.lock`, so what a check has seen still holds at the write."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def get(
        self,
        resource_type: ResourceType,
        resource_id: str,
        *,
        response_parameters: ResponseParameters[Any] | None = None,
    ) -> Resource[Any]:
        record = self._find(resource_type, resource_id)
        return to_resource(record, with_members=_wants_members(response_parameters))

    def search(
        self, resource_types: list[ResourceType], search_request: SearchRequest[Any], *, position: Any = None
    ) -> SearchPage:
        """Several types are paged as one list, each after the one before."""
        start, stop = search_request.start_index_0 or 0, search_request.stop_index_0
        total, found = 0, list[AnyRecord]()
        for resource_type in resource_types:
            matching = self._matching(resource_type, search_request.filter)
            count = matching.count()
            first, last = max(start - total, 0), count if stop is None else min(stop - total, count)
            if first < last:
                found += matching.order_by("created_at", "pk").defer("terms")[first:last]
            total += count
        with_members = _wants_members(search_request)
        return SearchPage(total, [to_resource(record, with_members=with_members) for record in found])

    def create(self, resource_type: ResourceType, resource: Resource[Any]) -> Resource[Any]:
        model = self._all(resource_type).model
        return self._save(model(workspace=self.actor.workspace), resource_type, resource)

    def update(
        self, resource_type: ResourceType, resource: Resource[Any], *, expected_version: str | None = None
    ) -> Resource[Any]:
        return self._save(self._find(resource_type, resource.id, expected_version), resource_type, resource)

    def delete(
        self, resource_type: ResourceType, resource_id: str, *, expected_version: str | None = None
    ) -> None:
        record = self._find(resource_type, resource_id, expected_version)
        if isinstance(record, ScimUser):
            actions.delete_user(record, actor=self.actor)
        else:
            groups.delete_group(record.group, actor=self.actor)

    def _save(self, record: AnyRecord, resource_type: ResourceType, resource: Any) -> Resource[Any]:
        if isinstance(record, ScimUser):
            _fill(record, resource, _key(resource.user_name, "userName", USER_NAME_LIMIT))
            record.email, record.name = profiles.address_of(resource), profiles.name_of(resource)
            # Silence about `active` must not let a deactivated person back in.
            if resource.active is not None:
                record.is_active = resource.active
            self._require_free_key(resource_type, record)
            actions.save_user(record, actor=self.actor)
        else:
            key = _key(resource.display_name, "displayName", GROUP_NAME_LIMIT)
            _fill(record, resource.model_copy(update={"members": None}), key)
            self._require_free_key(resource_type, record)
            member_ids = to_ids(*(member.value for member in resource.members or []))
            actions.save_group(record, resource.display_name, member_ids, actor=self.actor)
        return to_resource(record)

    def _require_free_key(self, resource_type: ResourceType, record: AnyRecord) -> None:
        if self._all(resource_type).filter(key=record.key).exclude(pk=record.pk).exists():
            raise scim.UniquenessException(detail=f"There is a {resource_type.name} “{record.key}” already.")

    def _find(self, resource_type: ResourceType, text: str | None, version: str | None = None) -> AnyRecord:
        record = self._all(resource_type).filter(pk__in=to_ids(text)).first()
        if record is None:
            raise scim.NotFoundException(detail=f"There is no such {resource_type.name}.")
        if version not in (None, record.version):
            raise scim.PreconditionFailedException
        return record

    def _matching(self, resource_type: ResourceType, wanted: scim.ScimFilter[Any] | None) -> QuerySet[Any]:
        model = schema.ExtendedUser if resource_type.name == "User" else schema.Group
        return filters.narrow(self._all(resource_type), model, wanted) if wanted else self._all(resource_type)

    def _all(self, resource_type: ResourceType) -> QuerySet[Any]:
        workspace = self.actor.workspace
        return workspace.scim_users.all() if resource_type.name == "User" else workspace.scim_groups.all()


def _wants_members(parameters: ResponseParameters[Any] | None) -> bool:
    """Providers ask for groups without their members, which may be thousands."""
    if parameters is None:
        return True
    if parameters.attributes:
        return any("members" in path.lower() or path.endswith(":Group") for path in parameters.attributes)
    return "members" not in [path.lower() for path in parameters.excluded_attributes or []]
