"""An erased person's runs, presence and tickets."""

import re
from collections.abc import Callable

from memories.actions.forgetting import name_test
from memories.teamwork.models import Caller, Entry, Presence, Run, State, Ticket
from memories.teamwork.runs import BATCH
from memories.teamwork.tickets import releasing
from workspaces import scope
from workspaces.erasure.models import FORMER_MEMBER, Erasure

GIVEN = re.compile(r"(?<=gave it to ).+?(?=(?:, linked (?:a memory|\d+ memories))?$)")


def forget_work(erasure: Erasure) -> None:
    person = erasure.person_id
    with scope.changing():
        _forget_in_history(erasure)
        _take_back_tickets(erasure)
        Presence.objects.filter(author_id=person).delete()
        Caller.objects.filter(owner_id=person).delete()
        if erasure.takes_writing:
            Ticket.objects.filter(author_id=person).delete()
            Entry.objects.filter(author_id=person, change="").delete()
            Entry.objects.filter(author_id=person).update(comment="")
    while batch := list(Run.objects.filter(owner_id=person).values_list("pk", flat=True)[:BATCH]):
        with scope.writing():
            Run.objects.filter(pk__in=batch).delete()


def _take_back_tickets(erasure: Erasure) -> None:
    theirs = Ticket.objects.filter(assignee_id=erasure.person_id)
    for ticket in theirs.filter(state__in=[State.OPEN, State.IN_PROGRESS]):
        releasing.release(ticket, "freed it, since its holder has left", actor=scope.current())
    theirs.update(assignee_id=erasure.stand_in_id, assignee_name=FORMER_MEMBER, worker="", agent="")


def _forget_in_history(erasure: Erasure) -> None:
    theirs = Entry.objects.filter(author_id=erasure.person_id)
    theirs.filter(change__startswith="claimed it as ").update(change="claimed it")
    is_theirs = _name_test(erasure)
    handovers = Entry.objects.filter(change__contains="gave it to ").order_by()
    for change in list(handovers.values_list("change", flat=True).distinct()):
        if (given := GIVEN.search(change)) and is_theirs(given[0]):
            handovers.filter(change=change).update(change=GIVEN.sub(FORMER_MEMBER.lower(), change))


def _name_test(erasure: Erasure) -> Callable[[str], bool]:
    person, is_known = erasure.person_id, name_test(erasure)
    names = {
        *Ticket.objects.filter(assignee_id=person).values_list("assignee_name", flat=True),
        *Entry.objects.filter(author_id=person).values_list("author_name", flat=True),
    }
    return lambda name: name in names or is_known(name)
