from memories.teamwork.models.presence import Presence
from memories.teamwork.models.runs import Announcement, Caller, Context, Run
from memories.teamwork.models.tickets import Entry, Link, Numbering, Priority, State, Ticket, Type

__all__ = [
    "Announcement",
    "Caller",
    "Context",
    "Entry",
    "Link",
    "Numbering",
    "Presence",
    "Priority",
    "Run",
    "State",
    "Ticket",
    "Type",
]
