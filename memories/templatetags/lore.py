import re
from contextlib import suppress

from django import template
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString, mark_safe

from memories import agent_text
from memories.actions.decide import seen_token
from memories.curation import history
from memories.inbox import notify
from memories.models import Memory
from memories.review import queue
from memories.review.models import Concern, Reason
from memories.views import formatting, memories
from workspaces.auth.access import MemberRequest
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.outages import DatabaseAway
from workspaces.tenancy.regions import RegionAway

register = template.Library()

register.filter("markdown", formatting.render)
register.filter("evidence", agent_text.evidence)
register.filter("explained", memories.explain)
register.filter("seen", seen_token)

# Each reason's icon and tone.
LOOKS = {
    Reason.FLAGGED: ("flag", "bad"),
    Reason.CONFLICT: ("git-compare-arrows", "bad"),
    Reason.PATH_MOVED: ("folder-input", "warn"),
    Reason.PATH_DELETED: ("file-x", "warn"),
    Reason.PATH_CHANGED: ("file-diff", "warn"),
    Reason.NAME_GONE: ("file-x", "warn"),
    Reason.NEWER_NOTE: ("history", "plain"),
    Reason.UNMERGED: ("git-branch", "plain"),
    Reason.OVERDUE: ("clock", "warn"),
    Reason.REPEAT: ("copy", "plain"),
    Reason.PROPOSAL: ("pencil", "accent"),
    Reason.PENDING: ("inbox", "accent"),
    Reason.REPLACEMENT: ("replace", "accent"),
    Reason.SECRET: ("key-round", "bad"),
}
CODE = re.compile(r"(?<!`)`([^`\n<]+)`(?!`)")


@register.simple_tag
def review_count(actor: Actor) -> int:
    """The sidebar is also on pages that need no region, which must open while theirs is down."""
    with suppress(RegionAway, DatabaseAway):
        return queue.count(queue.usual_view(actor), actor=actor)
    return 0


@register.simple_tag
def unread_count(actor: Actor) -> int:
    with suppress(RegionAway, DatabaseAway):
        return notify.unread(actor).count()
    return 0


@register.simple_tag
def last_step(request: MemberRequest) -> history.Step | None:
    """A page may show it in two places."""
    if "last_step" not in vars(request):
        vars(request)["last_step"] = history.last(request.actor) if request.actor.may["member"] else None
    step: history.Step | None = vars(request)["last_step"]
    return step


@register.simple_tag
def look_of(reason: str) -> dict[str, str]:
    icon, tone = LOOKS[Reason(reason)]
    return {"icon": icon, "tone": tone, "label": Reason(reason).label}


@register.filter
def reasons(concerns: list[Concern]) -> list[str]:
    return list(dict.fromkeys(concern.reason for concern in concerns))


@register.filter
def told_in_notice(memory: Memory) -> bool:
    """A later memory has a card of its own on the page."""
    return bool(memory.overdue) or any(one.reason != Reason.NEWER_NOTE for one in memory.open_concerns)


@register.filter
def why_queued(concern: Concern, memory: Memory) -> str:
    return memory.overdue if concern.reason == Reason.OVERDUE else concern.summary


@register.filter
def ticks(text: str) -> SafeString:
    """Sets `code` apart in text that is otherwise shown as written."""
    return mark_safe(CODE.sub(r"<code>\1</code>", conditional_escape(text)))
