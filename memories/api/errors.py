from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from workspaces.errors import Invalid, Refusal


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error is `{"detail"}`, with `field` when one is to blame."""
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        name, problems = next(iter(error.detail.items()))
        error = Invalid(f"{name}: {' '.join(map(str, problems))}", field=str(name))
    if not isinstance(error, Refusal):
        return exception_handler(error, context)
    field = {"field": error.field} if isinstance(error, Invalid) and error.field else {}
    return Response({"detail": str(error), **field}, status=error.status, headers=error.headers)
