from workspaces.signon.models.connections import Attempt, Connection, Protocol, Requirement
from workspaces.signon.models.domains import JOINING_ROLES, EmailDomain, proves
from workspaces.signon.models.people import Hold

__all__ = [
    "JOINING_ROLES",
    "Attempt",
    "Connection",
    "EmailDomain",
    "Hold",
    "Protocol",
    "Requirement",
    "proves",
]
