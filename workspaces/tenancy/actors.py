"""Who is acting, with which rights. Every action takes an actor; no entry point has rules of its own."""

from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from workspaces.errors import Denied, Invalid
from workspaces.models import Domain, Key, Membership, Role, User, Workspace
from workspaces.tenancy import raw_sql


@dataclass(frozen=True)
class RunContext:
    """The run that a call belongs to, where an entry point could tell."""

    id: UUID
    repo: str = ""
    branch: str = ""
    commit: str = ""
    model: str = ""
    # A holdout keeps all memory from it.
    is_held_out: bool = False


@dataclass(frozen=True)
class CheckoutContext:
    """The checkout that a call comes from, where its client said so."""

    # What the workspace calls its repository, and what the checkout's own remotes do.
    repo: str
    addresses: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    branch: str = ""


@dataclass(frozen=True)
class Actor:
    workspace: Workspace
    role: Role
    user: User | None = None
    key: Key | None = None
    client: str = ""
    # What the audit trail calls an actor that is neither a person nor a key.
    label: str = "Teamlore"
    run: RunContext | None = None
    place: CheckoutContext | None = None
    # What an import does is nobody's memory, and nobody's decision.
    is_importing: bool = False

    @classmethod
    def member(cls, membership: Membership) -> "Actor":
        return cls(membership.workspace, Role(membership.role), membership.user)

    @classmethod
    def system(cls, workspace: Workspace, label: str = "Teamlore") -> "Actor":
        """Teamlore itself: a background task, an operator's command, an identity provider's request."""
        return cls(workspace, Role.OWNER, label=label)

    @property
    def name(self) -> str:
        return str(self.user or self.key or self.label)

    @property
    def id(self) -> UUID | None:
        """Whose writing it is: the person's, or a service key's own."""
        writer = self.user or self.key
        return writer.pk if writer else None

    @property
    def repo(self) -> str:
        """Where it is at work, which stands in wherever a call names no repository."""
        return self.run.repo if self.run else self.place.repo if self.place else ""

    @property
    def branch(self) -> str:
        """A checkout's word is of this very call, and a run's of its last event."""
        return (self.place and self.place.branch) or (self.run.branch if self.run else "")

    @property
    def is_held_out(self) -> bool:
        return bool(self.run and self.run.is_held_out)

    @cached_property
    def domains(self) -> dict[UUID, Domain]:
        """The domains that this actor may read, oldest first."""
        domains = raw_sql.fetch(
            Domain, "default", "workspace_id = %s ORDER BY created_at", [self.workspace.pk]
        )
        if self.id:
            domains = [domain for domain in domains if not domain.archived_at]
        # Without a restriction or a narrowed key there are no grants to look up.
        if self.id and (any(one.is_restricted for one in domains) or (self.key and self.key.is_narrowed)):
            granted = set(self._granted().values_list("pk", flat=True))
            domains = [domain for domain in domains if domain.pk in granted]
        return {domain.pk: domain for domain in domains}

    def _granted(self) -> QuerySet[Domain]:
        domains = self.workspace.domains.order_by()
        if self.user:
            is_granted = Q(members__user=self.user) | Q(groups__members__user=self.user)
            domains = domains.filter(Q(is_restricted=False) | is_granted)
        if self.key and self.key.is_narrowed:
            return domains.filter(keys=self.key)
        return domains if self.user else domains.filter(is_restricted=False)

    @cached_property
    def may(self) -> dict[str, bool]:
        """For templates: `actor.may.curator`."""
        return {role.value: self.is_at_least(role) for role in Role}

    def domain(self, name: str) -> Domain:
        # A renamed domain keeps its slug, which therefore counts first.
        by_name = {domain.name.casefold(): domain for domain in self.domains.values()}
        by_slug = {domain.slug: domain for domain in self.domains.values()}
        if found := (by_name | by_slug).get(name.casefold()):
            return found
        known = ", ".join(domain.slug for domain in self.domains.values()) or "none is open to you"
        raise Invalid(f"There is no such domain. Use one of: {known}.", field="domain")

    def domain_for(self, repo: str) -> Domain:
        """Where a memory that names no domain goes: by the closest pattern, else to the oldest open one."""
        if not self.domains:
            advice = (
                "Add yourself to one under Settings" if self.may["admin"] else "Ask an admin of the workspace"
            )
            raise Denied(f"No domain is open to you. {advice}.")
        in_use = [domain for domain in self.domains.values() if not domain.archived_at]
        return max(in_use, key=lambda one: (one.claim_on(repo) if repo else -1, not one.is_restricted))

    def domain_to_write(self, repo: str) -> Domain:
        """As `domain_for`, but a restricted domain's repository never falls back on an open domain."""
        domain = self.domain_for(repo)
        if not domain.is_restricted and self.is_shut_out_of(repo):
            reason = f"{repo} belongs to a restricted domain that is closed to you"
            raise Invalid(f"{reason}. An admin can add readers under Settings, Domains.", field="domain")
        return domain

    def is_shut_out_of(self, repo: str) -> bool:
        """Whether a restricted domain that this actor cannot read has the closest claim on the repository."""
        closed = [domain for domain in self._restricted_domains if domain.pk not in self.domains]
        own = max((domain.claim_on(repo) for domain in self.domains.values()), default=-1)
        return bool(repo) and any(domain.claim_on(repo) > own for domain in closed)

    @cached_property
    def _restricted_domains(self) -> list[Domain]:
        """Read once, as `domains` is: a bulk call or an import asks about each of its rows."""
        is_restricted = "workspace_id = %s AND is_restricted AND archived_at IS NULL"
        return raw_sql.fetch(Domain, "default", is_restricted, [self.workspace.pk])

    def is_at_least(self, role: Role) -> bool:
        return self.role.rank >= role.rank

    def as_agent(self) -> "Actor":
        """Curating is for people: an agent writes as a member at most, whoever's key it has."""
        return replace(self, role=Role.MEMBER) if self.is_at_least(Role.CURATOR) else self

    def require(self, role: Role) -> None:
        if self.is_at_least(role):
            return
        if self.key and not self.key.can_write:
            raise Denied("This key is read-only. Make a read-write key on the Connect page.")
        whom = "an owner" if role == Role.OWNER else "an admin"
        raise Denied(f"This needs the {role} role, and yours is {self.role}. Ask {whom} of the workspace.")
