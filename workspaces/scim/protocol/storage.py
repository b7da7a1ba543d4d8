"""One workspace's users and groups, as scim2-server reads and writes them."""

from typing import Any

import scim2_models as scim
from django.db.models import QuerySet
from scim2_models import Resource, ResourceType, ResponseParameters, SearchRequest
from scim2_server.storage import ScimStorage, SearchPage

from workspaces.actors import Actor
from workspaces.scim.actions import groups, users
from workspaces.scim.models import ScimGroup, ScimUser
from workspaces.scim.protocol import filters, records, schema

AnyRecord = ScimUser | ScimGroup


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
        return records.to_resource(record, with_members=_wants_members(response_parameters))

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
        return SearchPage(total, [records.to_resource(record, with_members=with_members) for record in found])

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
            users.delete_user(record, actor=self.actor)
        else:
            groups.delete_group(record, actor=self.actor)

    def _save(self, record: AnyRecord, resource_type: ResourceType, resource: Any) -> Resource[Any]:
        if isinstance(record, ScimUser):
            records.fill_user(record, resource)
            self._require_free_key(resource_type, record)
            users.save_user(record, actor=self.actor)
        else:
            records.fill_group(record, resource)
            self._require_free_key(resource_type, record)
            member_ids = records.to_ids(*(member.value for member in resource.members or []))
            groups.save_group(record, resource.display_name, member_ids, actor=self.actor)
        return records.to_resource(record)

    def _require_free_key(self, resource_type: ResourceType, record: AnyRecord) -> None:
        if self._all(resource_type).filter(key=record.key).exclude(pk=record.pk).exists():
            raise scim.UniquenessException(detail=f"There is a {resource_type.name} “{record.key}” already.")

    def _find(self, resource_type: ResourceType, text: str | None, version: str | None = None) -> AnyRecord:
        record = self._all(resource_type).filter(pk__in=records.to_ids(text)).first()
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
