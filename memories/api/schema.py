"""Adds to each operation in the OpenAPI schema its least role, and the errors that it can answer."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter

from memories.api.serializers import ErrorSerializer
from workspaces.bodies import megabytes_for

ERRORS = {
    400: "Something in the request is wrong; `field` names it where it can.",
    401: "The key is missing, unknown, expired or revoked.",
    403: "The key may not do this.",
    404: "What it names does not exist, or the key may not see it.",
    409: "It does not fit the present state, or the workspace is at a limit of its plan.",
    413: "The body is over {megabytes} MB.",
    429: "The key is over its requests a minute.",
    503: "The workspace's region is away, or the workspace is being moved.",
}
ONLY_FOR_CHANGES = {409}
PASSING = {429, 503}
RETRY_AFTER = {"description": "Seconds until it is worth trying again.", "schema": {"type": "integer"}}


class RouteSchema(AutoSchema):
    view: Any

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            role = operation["x-least-role"] = self.view.rules[self.method].value
            operation["description"] = f"{operation.get('description', '')}\n\nLeast role: {role}.".strip()
            statuses = ERRORS.keys() - (ONLY_FOR_CHANGES if self.method == "GET" else set())
            operation["responses"] |= {str(status): self._error(status) for status in sorted(statuses)}
        return operation

    def _error(self, status: int) -> dict[str, Any]:
        shape = self.resolve_serializer(ErrorSerializer(), "response").ref
        return {
            "description": ERRORS[status].format(megabytes=megabytes_for(self.view)),
            "content": {"application/json": {"schema": shape}},
        } | ({"headers": {"Retry-After": RETRY_AFTER | {"required": True}}} if status in PASSING else {})


def query_parameters(view: Any) -> list[str]:
    """The names that the schema gives for a route's GET: its filters, its own, and those of its pages."""
    names = list(view.filterset_class.base_filters) if hasattr(view, "filterset_class") else []
    # `extend_schema` leaves its arguments in a subclass of the schema.
    schema = view.get.kwargs["schema"]()
    schema.view, schema.method = view, "GET"
    for declared in schema.get_override_parameters():
        names += [declared.name] if isinstance(declared, OpenApiParameter) else list(declared().fields)
    if view.paginator:
        names += [parameter["name"] for parameter in view.paginator.get_schema_operation_parameters(view)]
    return list(dict.fromkeys(names))
