"""All that `workspaces` and `billing` need from code that they may not import. See `config/adapter.py`."""

from functools import cache
from typing import TYPE_CHECKING, Protocol
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from workspaces.erasure.models import Erasure
    from workspaces.models import Membership, Workspace


class Adapter(Protocol):
    def guard(self, request: HttpRequest, membership: "Membership") -> HttpResponse | None:
        """The page that keeps this sign-in out of the workspace for now, if any."""

    def plan_name(self, workspace: "Workspace") -> str:
        """The plan that sets the workspace's limits, or ""."""

    def update_plan(self, workspace: "Workspace") -> None:
        """Called in the transaction that creates, deletes or restores the workspace."""

    def count_memories(self) -> int:
        """What the workspace in scope holds against its limit."""

    def update_indexes(self) -> None:
        """Builds and drops the indexes of the workspace in scope, to suit its rows. It can be run again."""

    def receive_webhook(self, repository_id: UUID, event: str, body: bytes) -> None:
        """Takes in one that was held for the workspace in scope. Its signature was checked on arrival."""

    def erase_person(self, erasure: "Erasure") -> None:
        """Removes them from the content of the workspace in scope. It can be run again."""


@cache
def get_adapter() -> Adapter:
    return import_string(settings.WORKSPACE_ADAPTER)()
