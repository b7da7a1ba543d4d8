"""What REST gives a held-out run. Routes are closed to it unless named here, so a new one cannot leak."""

from typing import Any

from rest_framework.exceptions import APIException
from rest_framework.request import Request

from memories.actions.asking import HELD_OUT
from memories.actions.learning import Outcome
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
    call = _call(request)
    if call in LISTS:
        raise EmptyList
    if call not in LEARNING and call[1].partition("/")[0] not in OPEN:
        raise Denied(HELD_OUT)


def trim(request: Request, answer: Any) -> None:
    """A lesson is taken, without a word of what the team knew already."""
    if _call(request) in LEARNING and "near_matches" in answer:
        answer["near_matches"] = []
        # Otherwise the answer may be an earlier memory, with what others have added to it.
        if answer["outcome"] != Outcome.STORED:
            answer.update(paths=[], tags=[], warnings=[])
        if answer["outcome"] == Outcome.PROPOSED:
            answer.update(title="", body="", why="")


def _call(request: Request) -> tuple[str, str]:
    return str(request.method), request.path.partition("/api/v1/")[2]
