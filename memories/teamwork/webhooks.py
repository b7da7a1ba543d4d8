"""Takes in an event from GitHub or GitLab: a push, a check, or a pull or merge request."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from memories.drift import actions as drift
from memories.repositories.models import Repository
from memories.teamwork.outcomes import forges
from memories.validation.reader import read_json
from workspaces.errors import Throttled
from workspaces.regions.relocation import webhooks as held
from workspaces.tenancy import gate

PUSH_EVENTS = ("push", "Push Hook")
REQUEST_EVENTS = ("pull_request", "Merge Request Hook")
OTHER_EVENT = "The webhook works. Only pushes, checks and pull or merge requests change anything."
HELD = "The workspace is being moved or is busy. This event is saved, and will be applied shortly."


@dataclass(frozen=True)
class Receipt:
    # Why nothing was changed, or nothing.
    ignored: str = ""
    notices: list[str] = field(default_factory=list)
    is_held: bool = False


def receive(repository: Repository, event: str, body: bytes) -> Receipt:
    """The caller has checked the signature. It does not overtake an event that is held."""
    if event not in (*PUSH_EVENTS, *forges.READERS):
        drift.note_delivery(repository)
        return Receipt(OTHER_EVENT)
    payload = _payload(body)
    try:
        if not held.waiting().exists():
            return _apply(repository, event, payload)
    except (gate.Closed, Throttled):
        pass
    held.hold(repository.pk, event, body)
    return Receipt(notices=[HELD], is_held=True)


def receive_held(repository_id: UUID, event: str, body: bytes) -> None:
    if repository := Repository.objects.filter(pk=repository_id).first():
        _apply(repository, event, _payload(body))


def _apply(repository: Repository, event: str, payload: Any) -> Receipt:
    present = repository.present
    if event in PUSH_EVENTS:
        synced = drift.receive_push(present, payload)
        receipt = Receipt(synced.ignored, synced.notices)
    else:
        receipt = Receipt(forges.receive(present, event, payload))
    if event in REQUEST_EVENTS:
        drift.receive_request(present, payload)
    drift.note_delivery(repository)
    return receipt


def _payload(body: bytes) -> Any:
    """GitHub's default is a form with the JSON in its one field."""
    if body.startswith(b"payload="):
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    return read_json(body)
