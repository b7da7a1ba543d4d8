"""Takes an erased person, and if asked what they wrote, out of a workspace's memories."""

import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from django.apps import apps
from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from memories.actions import assess, lifecycle, withdraw
from memories.actions.undo import WITHDRAWAL
from memories.drift.models import Assessment, BranchWork
from memories.models import Event, Memory, Reaction, Revision, Search, Signed
from memories.review import concerns
from memories.review.models import Concern, Decision, Reason
from memories.search import feedback
from workspaces.erasure.models import FORMER_MEMBER, Erasure
from workspaces.tenancy import scope

BATCH = 1_000
WITHDRAWN = re.compile(r"Withdrew what (?P<name>.+?)(?:'s key “.*)? wrote since (?P<day>[\w ]+)\.", re.DOTALL)

EVER = datetime(1970, 1, 1, tzinfo=UTC)
# A revision keeps its place, since history and undoing count on its number.
BLANK = {"title": "Erased", "body": "This text was erased with its author's data.", "why": ""}


# Takes an erased person out of the workspace in scope. Every step can be run again.


def unsigned(erasure: Erasure) -> dict[str, Any]:
    """What a signature of theirs becomes."""
    nobody = {"author_id": erasure.stand_in_id, "author_name": FORMER_MEMBER}
    return nobody | {"key_id": None, "key_name": "", "run_id": None}


def name_test(erasure: Erasure) -> Callable[[str], bool]:
    """For records that name someone without an id: whether a name is theirs, and no colleague's too."""
    theirs = Event.objects.filter(author_id=erasure.person_id).order_by()
    signed = set(theirs.values_list("author_name", flat=True).distinct())
    return lambda name: (name in signed or erasure.is_their_name(name)) and not is_shared(name, erasure)


def is_shared(name: str, erasure: Erasure) -> bool:
    members = erasure.workspace.memberships.filter(user__name=name).exclude(user=erasure.person_id)
    signers = (
        Event.objects.filter(author_name=name).exclude(author_id=erasure.person_id).exclude(author_id=None)
    )
    return members.exists() or signers.exists()


def without_them(data: Any, erasure: Erasure) -> Any:
    """JSON in which each `X_id` that is theirs, and the `X_name` beside it, is the stand-in's."""
    if isinstance(data, list):
        return [without_them(one, erasure) for one in data]
    if not isinstance(data, dict):
        return data
    clean = {key: without_them(value, erasure) for key, value in data.items()}
    for part in (key.removesuffix("_id") for key, value in data.items() if value == str(erasure.person_id)):
        nobody = unsigned(erasure) if part == "author" else {f"{part}_name": FORMER_MEMBER}
        nobody[f"{part}_id"] = str(erasure.stand_in_id)
        clean |= {key: value for key, value in nobody.items() if key in data}
    return clean


def forget_searches(erasure: Erasure) -> None:
    """With their prompts, and what search has learned from either."""
    searches = Search.objects.filter(author_id=erasure.person_id)
    while batch := list(searches.values_list("pk", flat=True)[:BATCH]):
        with scope.changing():
            Search.drop(batch)
    with scope.changing():
        feedback.unlearn(Reaction.objects.filter(author_id=erasure.person_id))


@scope.changing()
def forget_mentions(erasure: Erasure) -> None:
    """Wherever they stand other than as a row's author."""
    person = erasure.person_id
    revised = Revision.objects.filter(
        author_id=person, memory=OuterRef("pk"), number=OuterRef("evidence_from")
    )
    Memory.objects.filter(Exists(revised)).exclude(reviser_name="").update(reviser_name=FORMER_MEMBER)
    Memory.objects.filter(verifier_id=person).update(
        verifier_id=erasure.stand_in_id, verifier_name=FORMER_MEMBER
    )
    Memory.objects.filter(assignee_id=person).update(assignee_id=None)
    Concern.objects.filter(memory__author_id=person, reason=Reason.UNMERGED).delete()
    # A branch is often called after its author, and a commit leads straight to them.
    Memory.objects.filter(author_id=person).update(branch="", commit="")
    BranchWork.objects.filter(memory__author_id=person).delete()
    # Outside a repository, the file that it was imported from was on their own machine.
    Memory.objects.filter(author_id=person, repo="").update(source="")
    Concern.objects.filter(proposal__author_id=person).update(detail=f"{FORMER_MEMBER} proposes a change.")
    for flag in Concern.objects.filter(reaction__author_id=person):
        # It was a digest of their id and their note.
        flag.evidence = secrets.token_hex(32)
        flag.save(update_fields=["evidence"])
    _forget_in_decisions(erasure)
    _forget_in_withdrawals(erasure)


@scope.changing()
def forget_signatures(erasure: Erasure) -> None:
    for model in apps.get_models():
        if issubclass(model, Signed):
            model._default_manager.filter(author_id=erasure.person_id).update(**unsigned(erasure))


def _forget_in_decisions(erasure: Erasure) -> None:
    """Their states change as the memories did, so that they can still be undone."""
    revisions = Revision.objects.filter(author_id=erasure.person_id, number__gt=1)
    revised = {(str(memory), number) for memory, number in revisions.values_list("memory", "number")}
    is_named = Q(earlier__contains=str(erasure.person_id)) | Q(later__contains=str(erasure.person_id))
    decisions = Decision.objects.alias(earlier=Cast("before", TextField()), later=Cast("after", TextField()))
    may_name = decisions.filter(is_named | Q(after__has_any_keys=[memory for memory, _ in revised]))
    for decision in may_name.iterator():
        for memory, state in (*decision.before.items(), *decision.after.items()):
            row = state["row"]
            if row["assignee_id"] == str(erasure.person_id):
                row["assignee_id"] = None
            if (memory, row["evidence_from"]) in revised:
                row["reviser_name"] = FORMER_MEMBER
            state["row"] = without_them(row, erasure)
        decision.save(update_fields=["before", "after"])


def _forget_in_withdrawals(erasure: Erasure) -> None:
    is_theirs = name_test(erasure)
    for decision in Decision.objects.filter(kind=WITHDRAWAL).only("description", "writer_id"):
        said = WITHDRAWN.fullmatch(decision.description)
        if said and (
            decision.writer_id == erasure.person_id if decision.writer_id else is_theirs(said["name"])
        ):
            decision.writer_id = erasure.stand_in_id
            decision.description = f"Withdrew what {FORMER_MEMBER.lower()} wrote since {said['day']}."
            decision.save(update_fields=["description", "writer_id"])


# Erases what an erased person wrote, where that was asked for. What others wrote stays.


def erase_writing(erasure: Erasure) -> None:
    if not erasure.takes_writing:
        return
    writer = withdraw.Writer("", EVER, erasure.person_id)
    with scope.changing():
        proposals = Revision.objects.filter(writer.wrote, number=None)
        concerns.close(Concern.objects.filter(proposal__in=proposals, closed_at=None))
        proposals.delete()
        assess.drop(writer.verdicts())
        Reaction.objects.filter(writer.wrote).update(note="")
    for pk in set(Revision.objects.filter(writer.wrote).values_list("memory", flat=True)):
        with scope.changing():
            for memory in Memory.objects.filter(pk=pk):
                _erase_their_part(memory, writer)


def _erase_their_part(memory: Memory, writer: withdraw.Writer) -> None:
    """A text is theirs if they said it first, whoever has retagged it since."""
    history = list(memory.revisions.order_by("number", "created_at"))
    first_said = withdraw.first_sayings(history)
    theirs = [one for one in history if first_said[one.wording].author_id == writer.person_id]
    if memory.current_revision in theirs:
        withdraw.revert(memory, writer)
    if memory.current_revision in theirs:
        # If another memory has taken the earlier text or topic, this one is out of use now and cannot clash.
        withdraw.revert(memory, writer)
    if memory.current_revision in theirs:
        lifecycle.erase(memory, actor=scope.current())
        return
    assess.drop(Assessment.objects.filter(Q(memory=memory) | Q(other=memory)))
    memory.revisions.filter(pk__in=[one.pk for one in theirs]).update(**BLANK, paths=[], tags=[])
    if memory.author_id == writer.person_id:
        Memory.objects.filter(pk=memory.pk).update(evidence_url="", source="")
