"""An erased person's runs, presence and tickets."""

import re
from collections.abc import Callable
from functools import cache

from django.db.models import Q

from memories.actions.erase_person import is_shared, name_test
from memories.teamwork.models import Caller, Entry, Presence, Run, State, Ticket
from memories.teamwork.runs.actions import delete_runs
from memories.teamwork.tickets.actions import release
from workspaces.erasure.models import FORMER_MEMBER, Erasure
from workspaces.tenancy import scope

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
    delete_runs(Run.objects.filter(owner_id=person))


def _take_back_tickets(erasure: Erasure) -> None:
    theirs = Ticket.objects.filter(assignee_id=erasure.person_id)
    for ticket in theirs.filter(state__in=[State.OPEN, State.IN_PROGRESS]):
        release(ticket, "freed it, since its holder has left", actor=scope.current())
    theirs.update(assignee_id=erasure.stand_in_id, assignee_name=FORMER_MEMBER, worker="", agent="")


def _forget_in_history(erasure: Erasure) -> None:
    theirs = Entry.objects.filter(author_id=erasure.person_id)
    theirs.filter(change__startswith="claimed it as ").update(change="claimed it")
    is_theirs = _name_test(erasure)
    handovers = Entry.objects.filter(change__contains="gave it to ").select_related("ticket")
    for entry in handovers.filter(Q(assignee_id=erasure.person_id) | Q(assignee_id=None)):
        given, ticket = GIVEN.search(entry.change), entry.ticket
        is_holder = given and (ticket.assignee_id, ticket.assignee_name) == (erasure.person_id, given[0])
        if given and (entry.assignee_id or is_holder or is_theirs(given[0])):
            entry.change = GIVEN.sub(FORMER_MEMBER.lower(), entry.change)
            entry.assignee_id = erasure.stand_in_id
            entry.save(update_fields=["change", "assignee_id"])


def _name_test(erasure: Erasure) -> Callable[[str], bool]:
    person, is_known = erasure.person_id, name_test(erasure)
    names = {
        *Ticket.objects.filter(assignee_id=person).values_list("assignee_name", flat=True),
        *Entry.objects.filter(author_id=person).values_list("author_name", flat=True),
    }
    return cache(lambda name: (name in names and not is_shared(name, erasure)) or is_known(name))
