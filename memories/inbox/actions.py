"""Comments, and whom they mention."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from memories.inbox.models import Comment, Notification
from memories.inbox.notify import Kind, notify
from memories.models import Memory, Revision, signature
from memories.validation.reader import Reader
from workspaces import revocations
from workspaces.erasure.models import FORMER_MEMBER, Erasure
from workspaces.errors import Denied, Missing
from workspaces.models import Domain, Membership, Role, User
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

TEXT_LIMIT = 4_000
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
AT = re.compile(r"(?<![\w/.@])@(?=\w)")
# A name ends where no word, address or package's name goes on.
END = r"(?![\w@/]|[.-]\w)"


@dataclass(frozen=True)
class Commented:
    comment: Comment
    notices: list[str]


def readers_of(domain: Domain) -> QuerySet[Membership]:
    members = Membership.objects.filter(workspace=domain.workspace_id).select_related("user")
    if not domain.is_restricted:
        return members
    return members.filter(Q(domains=domain) | Q(groups__domains=domain)).distinct()


def comment(memory: Memory, arguments: Any, *, actor: Actor) -> Commented:
    """Those who are mentioned hear of it, and so do the memory's author and whoever has joined in."""
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    text = reader.text("text", TEXT_LIMIT, required=True)
    with scope.changing():
        # It may just have been moved or erased.
        present = Memory.objects.filter(pk=memory.pk).first()
        if present is None:
            raise Missing(f"{memory} has just been erased or moved.")
        involved = {
            present.author_id,
            present.assignee_id,
            *present.comments.values_list("author_id", flat=True),
        }
        made, mentioned = store(present, text, actor=actor)
        notify(Kind.COMMENT, involved - {user.pk for user in mentioned}, present, actor=actor, comment=made)
    readers = readers_of(present.domain).filter(user__in=mentioned).values_list("user", flat=True)
    shut_out = [
        f"{user} cannot read this domain, and was not told." for user in mentioned if user.pk not in readers
    ]
    return Commented(made, [*reader.notices, *shut_out])


def store(
    memory: Memory, text: str, *, actor: Actor, proposal: Revision | None = None
) -> tuple[Comment, set[User]]:
    """For text that has been checked. Returns it with the people whom it mentions."""
    named = _mentioned(text, actor)
    made = memory.comments.create(
        domain_id=memory.domain_id,
        text=text,
        mentions=[{"person_id": str(user.pk), "person_name": typed} for typed, user in named.items()],
        proposal=proposal,
        **signature(actor),
    )
    readers = readers_of(memory.domain).filter(user__in=named.values()).values_list("user", flat=True)
    notify(Kind.MENTION, readers, memory, actor=actor, comment=made)
    return made, set(named.values())


def _mentioned(text: str, actor: Actor) -> dict[str, User]:
    """By what was typed: an address, a name, or the first part of either if it is only one person's."""
    prose = CODE.sub(" ", text)
    if not (starts := [found.end() for found in AT.finditer(prose)]):
        return {}
    whole, partial = defaultdict(set), defaultdict(set)
    for membership in actor.workspace.memberships.select_related("user"):
        user = membership.user
        for handle, first in (
            (user.email, user.email.partition("@")[0]),
            (user.name, user.name.partition(" ")[0]),
        ):
            whole[handle.lower()].add(user)
            partial[first.lower()].add(user)
    people = {
        handle: users for handle, users in (partial | whole).items() if handle and handle in prose.lower()
    }
    longest_first = "|".join(map(re.escape, sorted(people, key=len, reverse=True)))
    pattern = re.compile(f"(?:{longest_first}){END}", re.IGNORECASE)
    typed = [found[0] for start in starts if (found := pattern.match(prose, start))]
    return {one: next(iter(users)) for one in typed if len(users := people.get(one.lower(), ())) == 1}


def may_remove(one: Comment, actor: Actor) -> bool:
    return actor.is_at_least(Role.MEMBER if one.author_id == actor.id else Role.CURATOR)


@scope.changing()
def remove_comment(one: Comment, *, actor: Actor) -> None:
    if not may_remove(one, actor):
        raise Denied("A comment is deleted by its author, or by a curator.")
    revocations.record(revocations.Kind.COMMENT, one.workspace_id, id=one.pk, using=scope.database().alias)
    one.delete()


@scope.changing()
def forget_talk(erasure: Erasure) -> None:
    """An erased person's inbox, their name where others mentioned them, and if asked their comments."""
    person = str(erasure.person_id)
    Notification.objects.filter(recipient_id=person).delete()
    if erasure.takes_writing:
        Comment.objects.filter(author_id=person).delete()
    for one in Comment.objects.filter(mentions__contains=[{"person_id": person}]):
        theirs = [mention for mention in one.mentions if mention["person_id"] == person]
        for name in sorted((mention["person_name"] for mention in theirs), key=len, reverse=True):
            one.text = re.sub(f"@{re.escape(name)}{END}", f"@{FORMER_MEMBER}", one.text)
        one.mentions = [mention for mention in one.mentions if mention not in theirs]
        one.save(update_fields=["text", "mentions"])
