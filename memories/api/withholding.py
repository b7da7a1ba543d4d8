"""The routes that a held-out run may call. Each is closed unless named here, so a new one cannot leak."""

from typing import Any

from rest_framework.exceptions import APIException
from rest_framework.request import Request

from memories.actions.asking import HELD_OUT
from workspaces.errors import Denied

# By the first part of the path. These give no memory, or their actions withhold it.
OPEN = {
    *("search", "recall", "brief", "hooks", "presence", "tickets", "status", "sync", "imports"),
    *("outcomes", "holdout", "prices", "worth"),
}
LEARNING = {("POST", "memories"), ("POST", "memories/bulk")}
LISTS = {("GET", "memories"), ("GET", "review")}


class EmptyList(APIException):
    """Ends the request before its route has read anything."""

    status_code = 200

    def __init__(self) -> None:
        self.detail: Any = {"results": [], "next": None, "notices": [HELD_OUT]}


def admit(request: Request) -> None:
    call = str(request.method), request.path.partition("/api/v1/")[2]
    if call in LISTS:
        raise EmptyList
    if call not in LEARNING and call[1].partition("/")[0] not in OPEN:
        raise Denied(HELD_OUT)
