"""Where Teamlore departs from scim2-server's own reading of the protocol."""

import re
from http import HTTPStatus
from typing import Any

import scim2_models as scim
from scim2_models import PatchOp, Resource, ResourceType, ResponseParameters, SearchRequest
from scim2_server.conditions import Conditions
from scim2_server.responses import ScimResponse
from scim2_server.service import ScimService

from workspaces.scim.protocol import member_patches, schema

FILTER_LIMIT = 2000
# Entra asks about a user's manager without naming the extension that has the attribute.
BARE_MANAGER = re.compile(r'^(id eq "[^"]*" and )manager(?= eq )')


class Service(ScimService):
    def read_search(self, resource_types: list[ResourceType], payload: Any) -> tuple[SearchRequest[Any], Any]:
        if isinstance(payload, dict):
            payload = {
                name: _prepare_filter(value) if name.lower() == "filter" and isinstance(value, str) else value
                for name, value in payload.items()
            }
        return super().read_search(resource_types, payload)

    def apply_patch(
        self, current: Resource[Any], patch_op: "PatchOp[Any]", conditions: Conditions
    ) -> Resource[Any] | None:
        if not isinstance(current, schema.Group):
            return super().apply_patch(current, patch_op, conditions)
        self.check_preconditions(current, "PATCH", conditions)
        return current if member_patches.apply(current, patch_op) else None

    def patch_response(
        self, base_url: str, resource: Resource[Any], response_parameters: ResponseParameters[Any]
    ) -> ScimResponse:
        """Okta and Entra both show a user coming back whole, and a group, which may be large, not at all."""
        is_asked_for = response_parameters.attributes or response_parameters.excluded_attributes
        if isinstance(resource, schema.Group) and resource.meta and not is_asked_for:
            return ScimResponse(HTTPStatus.NO_CONTENT, headers={"ETag": str(resource.meta.version)})
        return self.replacement_response(base_url, resource, response_parameters)


def _prepare_filter(text: str) -> str:
    if len(text) > FILTER_LIMIT:
        raise scim.InvalidFilterException(detail=f"The filter is over {FILTER_LIMIT} characters.")
    return BARE_MANAGER.sub(rf"\1{schema.EnterpriseUser.__schema__}:manager.value", text)
