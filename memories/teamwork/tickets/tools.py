"""The opt-in tools for tickets."""

from typing import Any

from memories.teamwork import agent_text
from memories.teamwork.models import Priority, State, Ticket, Type
from memories.teamwork.tickets import actions, queries
from memories.tools import TEXT, TEXTS, Tool
from memories.validation.drafts import NAME_LIMIT
from memories.validation.reader import Reader
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

ACTIONS = ["create", "claim", "update"]
MOST_LISTED = 50
MEMORY_WANTED = (
    "What did it teach that a teammate should know? Record that with lore_learn, then link it: "
    'lore_ticket update, id "{ticket}", memories [its id]. If nothing, record nothing.'
)


def _ticket(arguments: dict[str, Any], actor: Actor) -> list[str]:
    # Some models fill every optional argument with an empty string, which must not erase a description.
    given = {name: value for name, value in arguments.items() if value != ""}
    reader = Reader(given)
    action = reader.choice("action", ACTIONS, required=True)
    if action == "create":
        filed = actions.file_ticket(given, actor=actor)
        return [" ".join([f"{filed.ticket} Filed.", *filed.notices])]
    if action == "claim":
        ticket = actions.claim_ticket(_named(reader) if given.get("id") else None, given, actor=actor).ticket
        return [f"{ticket} is yours.", agent_text.whole_ticket(ticket, actor=actor)]
    changed = actions.change_ticket(_named(reader), given, actor=actor)
    said = ["Closed." if changed.was_closed else "Updated."]
    if changed.was_closed and not actor.is_held_out:
        said.append(MEMORY_WANTED.format(ticket=changed.ticket))
    return [" ".join([str(changed.ticket), *said, *changed.notices])]


def _board(arguments: dict[str, Any], actor: Actor) -> list[str]:
    if arguments.get("id"):
        return [agent_text.whole_ticket(_named(Reader(arguments)), actor=actor)]
    tickets = queries.matching(arguments, actor=actor)
    if not arguments.get("state"):
        tickets = tickets.exclude(state=State.DONE)
    elif queries.read_state(Reader(arguments)) == State.DONE:
        tickets = tickets.order_by("-closed_at")
    listed = list(tickets[:MOST_LISTED])
    if not listed:
        return ["No ticket matches."]
    more = tickets.count() - MOST_LISTED if len(listed) == MOST_LISTED else 0
    table = f"{agent_text.CAUTION}\n{agent_text.ticket_table(listed)}"
    return [table, f"{more} more; narrow by state, repo or assignee." if more else ""]


def _named(reader: Reader) -> Ticket:
    return queries.find(reader.line("id", NAME_LIMIT, required=True))


STATE = TEXT | {"enum": State.values}
TICKET = Tool(
    "lore_ticket",
    "Create, claim or update a ticket. Claim before working; no id takes the next. Close with state done.",
    {
        "action": TEXT | {"enum": ACTIONS},
        "id": TEXT,
        "title": TEXT,
        "body": TEXT,
        "type": TEXT | {"enum": Type.values},
        "priority": TEXT | {"enum": Priority.values},
        "state": STATE,
        "repo": TEXT,
        "assignee": TEXT | {"description": "E-mail, me or nobody"},
        "comment": TEXT,
        "memories": TEXTS | {"description": "Ids to link"},
        "agent": TEXT,
    },
    ["action"],
    Role.MEMBER,
    _ticket,
    takes_domain=True,
    is_idempotent=False,
)
BOARD = Tool(
    "lore_board",
    "List unfinished tickets, or read one whole by id.",
    {"id": TEXT, "state": STATE, "repo": TEXT, "assignee": TEXT},
    [],
    Role.VIEWER,
    _board,
    reads_only=True,
)
