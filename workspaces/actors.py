"""Who is acting, with which rights. Every action takes an actor; no door has rules of its own."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from workspaces.errors import Denied, Invalid
from workspaces.models import Domain, Key, Membership, Role, User, Workspace


@dataclass(frozen=True)
class Actor:
    workspace: Workspace
    role: Role
    user: User | None = None
    key: Key | None = None
    client: str = ""

    @classmethod
    def member(cls, membership: Membership) -> "Actor":
        return cls(membership.workspace, Role(membership.role), membership.user)

    @classmethod
    def system(cls, workspace: Workspace) -> "Actor":
        """Teamlore itself, in a background task or an operator's command."""
        return cls(workspace, Role.OWNER)

    @property
    def name(self) -> str:
        return str(self.user) if self.user else "Teamlore"

    @property
    def user_id(self) -> UUID | None:
        return self.user.pk if self.user else None

    @cached_property
    def domains(self) -> dict[UUID, Domain]:
        """The domains that this actor may read, the workspace's first one first."""
        return {domain.pk: domain for domain in self.workspace.domains.all()}

    @cached_property
    def may(self) -> dict[str, bool]:
        """For templates: `actor.may.curator`."""
        return {role.value: self.is_at_least(role) for role in Role}

    def domain(self, name: str = "") -> Domain:
        for domain in self.domains.values():
            if name.casefold() in ("", domain.slug, domain.name.casefold()):
                return domain
        known = ", ".join(domain.slug for domain in self.domains.values())
        raise Invalid(f"There is no such domain. Use one of: {known}.", field="domain")

    def is_at_least(self, role: Role) -> bool:
        return self.role.rank >= role.rank

    def require(self, role: Role) -> None:
        if self.is_at_least(role):
            return
        if self.key and not self.key.can_write:
            raise Denied("This key is read-only. Make a read-write key on the Connect page.")
        raise Denied(f"This needs the {role} role, and yours is {self.role}. Ask an admin of the workspace.")
