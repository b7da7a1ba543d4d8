"""The inbox, and the comments and proposals on a memory's pages."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_POST

from memories.actions import access
from memories.inbox import actions, notify
from memories.inbox.models import Comment
from memories.models import Memory, Revision
from memories.review.models import Concern
from memories.validation.reader import make_visible
from memories.views import formatting
from workspaces.auth.access import MemberRequest, back, done, requires
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

PAGE = 50
COMMENTS_SHOWN = 100
PROPOSALS_SHOWN = 10
MOST_SUGGESTED = 6
# Each kind's icon and tone, and the page that it leads to.
LOOKS = {
    notify.Kind.MENTION: ("at-sign", "accent", "memory"),
    notify.Kind.ASSIGNMENT: ("user-check", "accent", "review_item"),
    notify.Kind.FLAG: ("flag", "bad", "review_item"),
    notify.Kind.COMMENT: ("message-square", "plain", "memory"),
    notify.Kind.APPROVED: ("check", "good", "memory"),
    notify.Kind.DECLINED: ("x", "warn", "memory"),
    notify.Kind.LAPSED: ("archive", "plain", "memory"),
}


@dataclass(frozen=True)
class Proposal:
    revision: Revision
    state: str
    tone: str
    changes: list[formatting.FieldChange]


@requires(Role.VIEWER)
def inbox(request: MemberRequest) -> HttpResponse:
    actor, show = request.actor, request.GET.get("show", "")
    context: dict[str, Any] = {"show": show, "unread": notify.unread(actor).count(), "as_of": timezone.now()}
    if show == "proposals":
        theirs = _proposed(Revision.objects.filter(author_id=actor.id)).select_related("memory")
        page: Any = Paginator(theirs, PAGE).get_page(request.GET.get("page"))
        context["proposals"] = [_proposal(one, one.memory) for one in page]
    else:
        shown = notify.unread(actor) if show == "unread" else notify.inbox(actor)
        page = Paginator(shown.select_related("memory", "comment", "reaction"), PAGE).get_page(
            request.GET.get("page")
        )
        context["rows"] = [(one, *LOOKS[one.kind]) for one in page]
    return render(request, "inbox/inbox.html", context | {"page": page})


@requires(Role.VIEWER)
@require_POST
def mark_all_read(request: MemberRequest) -> HttpResponse:
    """What has come since the page was shown stays unread."""
    try:
        as_of: datetime = forms.DateTimeField().clean(request.POST.get("seen") or timezone.now())
    except forms.ValidationError:
        raise Invalid("Reload the inbox, and try again.") from None
    notify.mark(notify.unread(request.actor).filter(created_at__lte=as_of))
    return back(request)


@requires(Role.VIEWER)
@require_POST
def mark(request: MemberRequest, notification_id: UUID) -> HttpResponse:
    theirs = notify.inbox(request.actor).filter(pk=notification_id)
    get_object_or_404(theirs)
    notify.mark(theirs, is_read=request.POST.get("read") != "no")
    return back(request)


@requires(Role.MEMBER)
@require_POST
def comment(request: MemberRequest, short_id: str) -> HttpResponse:
    commented = actions.comment(access.find(short_id), request.POST, actor=request.actor)
    if commented.notices:
        messages.info(request, " ".join(commented.notices))
    return back(request)


@requires(Role.MEMBER)
@require_POST
def remove_comment(request: MemberRequest, short_id: str, comment_id: UUID) -> HttpResponse:
    actions.remove_comment(
        get_object_or_404(access.find(short_id).comments, pk=comment_id), actor=request.actor
    )
    return done(request, "The comment is deleted.")


@requires(Role.MEMBER)
def people(request: MemberRequest, short_id: str) -> HttpResponse:
    """Those who can be mentioned there, for the menu that opens at an @."""
    typed = make_visible(request.GET.get("find", ""))
    fits = (
        Q(user__name__istartswith=typed)
        | Q(user__name__icontains=f" {typed}")
        | Q(user__email__istartswith=typed)
    )
    readers = actions.readers_of(access.find(short_id).domain).filter(fits).exclude(user=request.user)
    users = [one.user for one in readers.order_by("user__name", "user__email")[:MOST_SUGGESTED]]
    namesakes = request.actor.workspace.memberships.filter(user__name__in=[user.name for user in users])
    bearers = dict(namesakes.values_list("user__name").annotate(Count("pk")))
    offered = [
        (user, user.name if re.match(r"\w", user.name) and bearers[user.name] == 1 else user.email)
        for user in users
    ]
    return render(request, "inbox/_people.html", {"offered": offered})


def discussion(memory: Memory, actor: Actor) -> dict[str, Any]:
    """For `inbox/_discussion.html`. Whoever is shown it has read what their inbox says of the memory."""
    notify.note_visit(memory, actor)
    latest = list(memory.comments.order_by("-created_at")[: COMMENTS_SHOWN + 1])
    rows = [(one, _html(one), actions.may_remove(one, actor)) for one in reversed(latest[:COMMENTS_SHOWN])]
    return {"comments": rows, "has_earlier_comments": len(latest) > COMMENTS_SHOWN}


def proposals_on(memory: Memory) -> list[Proposal]:
    """An approved one is in the history."""
    return [
        _proposal(one, memory) for one in _proposed(memory.revisions.filter(number=None))[:PROPOSALS_SHOWN]
    ]


def _proposed(revisions: QuerySet[Revision]) -> QuerySet[Revision]:
    requests = Concern.objects.filter(proposal=OuterRef("pk"))
    proposed = revisions.filter(Q(number=None) | Q(Exists(requests))).annotate(
        has_lapsed=Exists(requests.filter(is_dismissed=False)), asked=requests.values("data")[:1]
    )
    return proposed.prefetch_related("reasons").order_by("-created_at")


def _proposal(revision: Any, memory: Memory) -> Proposal:
    if revision.number:
        return Proposal(revision, "Approved", "good", [])
    fields = (revision.asked or {}).get("fields") or revision.content
    changes = formatting.changes(memory.content, {name: getattr(revision, name) for name in fields})
    if revision.state == Revision.State.PROPOSED:
        return Proposal(revision, "Waiting", "accent", changes)
    return Proposal(
        revision, *(("Lapsed", "plain") if revision.has_lapsed else ("Declined", "warn")), changes
    )


def _html(one: Comment) -> SafeString:
    html = formatting.render(one.text)
    names = sorted(
        (re.escape(escape(mention["person_name"])) for mention in one.mentions), key=len, reverse=True
    )
    if not names:
        return html
    # A tag is matched whole, so that nothing is marked inside one.
    mentions = re.compile(rf"<[^>]*>|(@(?:{'|'.join(names)}){actions.END})")
    return mark_safe(
        mentions.sub(lambda at: f'<span class="mention">{at[1]}</span>' if at[1] else at[0], html)
    )
