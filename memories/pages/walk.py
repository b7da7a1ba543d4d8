"""A reviewer's way through the queue. Where they are lives in the URL."""

from urllib.parse import urlencode

from django.db.models import QuerySet
from django.urls import reverse

from memories.models import Memory, Reason
from memories.review import queue
from workspaces.access import MemberRequest


class Walk:
    def __init__(self, request: MemberRequest) -> None:
        self.actor = request.actor
        view, reason = request.GET.get("view"), request.GET.get("reason", "")
        self.view = queue.View(view) if view in queue.View.values else queue.usual_view(self.actor)
        self.reason = reason if reason in Reason.values else ""
        self.repo = request.GET.get("repo", "").replace("\0", "")
        chosen = {"view": self.view, "reason": self.reason, "repo": self.repo}
        self.query = urlencode({name: value for name, value in chosen.items() if value})
        # Taken before any decision, since that may remove the place from which to go on.
        self.order = self._ids()

    @classmethod
    def under_way(cls, request: MemberRequest) -> "Walk | None":
        return cls(request) if "view" in request.GET else None

    def items(self) -> QuerySet[Memory]:
        return queue.items(self.view, actor=self.actor, reason=self.reason, repo=self.repo)

    def url(self, memory: Memory | str | None = None) -> str:
        """An item's address, or with none the list's."""
        slug = self.actor.workspace.slug
        short_id = memory.short_id if isinstance(memory, Memory) else memory
        path = reverse("review_item", args=[slug, short_id]) if short_id else reverse("review", args=[slug])
        return f"{path}?{self.query}"

    def position(self, memory: Memory) -> int:
        """Counted from 1; 0 for a memory that is not in this queue."""
        return self.order.index(memory.short_id) + 1 if memory.short_id in self.order else 0

    def beside(self, memory: Memory, step: int) -> str | None:
        place = self.position(memory) - 1 + step
        return self.url(self.order[place]) if 0 <= place < len(self.order) else None

    def onward(self, memory: Memory, *, past_it: bool = False) -> str:
        """After a decision: this item while more is open on it, else the next that is still there."""
        remaining = set(self._ids()) - ({memory.short_id} if past_it else set())
        place = max(self.position(memory) - 1, 0)
        ahead = self.order[place:] + self.order[:place]
        return self.url(next((short_id for short_id in ahead if short_id in remaining), None))

    def _ids(self) -> list[str]:
        return list(self.items().values_list("short_id", flat=True))
