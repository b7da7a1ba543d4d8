"""The control plane: who may do what, and where a workspace's content lives. It holds no content."""

from workspaces.models.domains import Domain
from workspaces.models.keys import Key, Login
from workspaces.models.members import Group, Invitation, Membership, Role
from workspaces.models.records import AuditEntry, Mail
from workspaces.models.tenants import Identified, User, Workspace

__all__ = [
    "AuditEntry",
    "Domain",
    "Group",
    "Identified",
    "Invitation",
    "Key",
    "Login",
    "Mail",
    "Membership",
    "Role",
    "User",
    "Workspace",
]
