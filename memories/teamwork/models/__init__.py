from memories.teamwork.models.holdouts import Arm, Holdout, LeftOut, Pricing
from memories.teamwork.models.outcomes import Signal, Stint
from memories.teamwork.models.presence import Presence
from memories.teamwork.models.runs import Announcement, Caller, Context, Run, Source
from memories.teamwork.models.tickets import Entry, Link, Numbering, Priority, State, Ticket, Type

__all__ = [
    "Announcement",
    "Arm",
    "Caller",
    "Context",
    "Entry",
    "Holdout",
    "LeftOut",
    "Link",
    "Numbering",
    "Presence",
    "Pricing",
    "Priority",
    "Run",
    "Signal",
    "Source",
    "State",
    "Stint",
    "Ticket",
    "Type",
]
