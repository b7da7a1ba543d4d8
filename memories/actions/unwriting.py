"""Erases what an erased person wrote, where that was asked for. What others wrote stays."""

from datetime import UTC, datetime

from memories.actions import lifecycle, withdrawing
from memories.models import Concern, Memory, Reaction, Revision
from memories.review import concerns
from workspaces import scope
from workspaces.erasure.models import Erasure

EVER = datetime(1970, 1, 1, tzinfo=UTC)
# A revision keeps its place, since history and undoing count on its number.
BLANK = {"title": "Erased", "body": "This text was erased with its author's data.", "why": ""}


def erase_writing(erasure: Erasure) -> None:
    if not erasure.takes_writing:
        return
    writer = withdrawing.Writer("", EVER, erasure.person_id)
    with scope.changing():
        proposals = Revision.objects.filter(writer.wrote, number=None)
        concerns.close(Concern.objects.filter(proposal__in=proposals, closed_at=None))
        proposals.delete()
        Reaction.objects.filter(writer.wrote).update(note="")
    for pk in set(Revision.objects.filter(writer.wrote).values_list("memory", flat=True)):
        with scope.changing():
            for memory in Memory.objects.filter(pk=pk):
                _erase_their_part(memory, writer)


def _erase_their_part(memory: Memory, writer: withdrawing.Writer) -> None:
    """A text is theirs if they said it first, whoever has retagged it since."""
    history = list(memory.revisions.order_by("number", "created_at"))
    first_said = withdrawing.first_sayings(history)
    theirs = [one for one in history if first_said[one.lesson].author_id == writer.person_id]
    if memory.current_revision in theirs:
        withdrawing.revert(memory, writer)
    if memory.current_revision in theirs:
        # If another memory has taken the earlier text or topic, this one is out of use now and cannot clash.
        withdrawing.revert(memory, writer)
    if memory.current_revision in theirs:
        lifecycle.erase(memory, actor=scope.current())
        return
    memory.revisions.filter(pk__in=[one.pk for one in theirs]).update(**BLANK, paths=[], tags=[])
    if memory.author_id == writer.person_id:
        Memory.objects.filter(pk=memory.pk).update(evidence_url="", source="")
