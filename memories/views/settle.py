"""On a memory's page: others on the same subject, and the answer to which of them hold."""

from dataclasses import dataclass

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from memories.actions import access, decide, settle
from memories.conflicts import near_matches, pairs
from memories.models import Memory
from memories.review.concerns import open_about
from memories.review.models import Reason
from memories.review.views import announce
from workspaces.auth.access import MemberRequest, back, requires
from workspaces.models import Role


@dataclass(frozen=True)
class Pair:
    other: Memory
    excerpt: str
    older: Memory
    later: Memory
    seen: str


def same_subject(memory: Memory, *, is_asking: bool) -> list[Pair]:
    """Its writer is asked about more than agents are told of, and before the worker has looked."""
    notes = open_about(memory).filter(reason=Reason.NEWER_NOTE).select_related("memory", "other")
    others = [note.other if note.memory == memory else note.memory for note in notes]
    if is_asking and memory.is_live:
        others += [match.memory for match in near_matches.near_matches(memory)]
    return [_pair(memory, other) for other in dict.fromkeys(others) if other]


def _pair(memory: Memory, other: Memory) -> Pair:
    older, later = pairs.by_age(memory, other)
    return Pair(
        other, near_matches.NearMatch(other, memory).excerpt, older, later, decide.texts_token(older, later)
    )


@requires(Role.MEMBER)
@require_POST
def answer(request: MemberRequest, short_id: str) -> HttpResponse:
    memory, seen = access.find(short_id), request.POST.get("seen", "")
    decision = decide.decide_to_settle(
        memory, settle.read_answer(request.POST), actor=request.actor, seen=seen
    )
    response = back(request)
    announce(request, decision, response["Location"])
    return response
