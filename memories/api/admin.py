"""The settings over REST, for an admin's key that was made for administration."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, Model, Q, QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from memories.actions.trail import trail_of
from memories.api import admin_serializers as shapes
from memories.api.base import AsOrdered, NewestFirst, Route, described
from memories.repositories import actions as repositories
from memories.repositories.names import NO_REPO, looks_like_repo
from memories.validation.reader import Reader, make_visible
from workspaces.actions import domains, invitations, keys, members, seats
from workspaces.errors import Conflict, Invalid, Missing
from workspaces.models import Domain, Invitation, Role

ADMIN = Role.ADMIN
GONE: dict[int, Any] = {204: None}


class AdminRoute(Route):
    needs_admin_key = True

    def read(self, shape: type[Serializer[Any]], **options: Any) -> dict[str, Any]:
        """A misspelt `is_restricted` must not pass for a request that leaves the domain open."""
        given = shape(data=Reader(self.request.data).arguments, **options)
        for name in given.initial_data.keys() - given.fields.keys():
            shown = make_visible(name[:80])
            raise Invalid(
                f"{shown} is not a field of this route. It takes: {', '.join(given.fields)}.", field=shown
            )
        given.is_valid(raise_exception=True)
        return dict(given.validated_data)


def _one(rows: QuerySet[Any], reference: str, by: str = "") -> Any:
    """By its id, or by the field that people know it by."""
    wanted = Q(**{by: make_visible(reference).lower()}) if by else Q(pk=None)
    with suppress(ValueError):
        wanted |= Q(pk=UUID(reference))
    if found := rows.filter(wanted).first():
        return found
    raise Missing(f"There is no such {rows.model._meta.verbose_name}.")


def _all_of(rows: QuerySet[Any], by: str, names: list[str], field: str) -> list[Model]:
    found = list(rows.filter(**{f"{by}__in": names}).annotate(known_as=F(by)))
    if unknown := sorted(set(names) - {one.known_as for one in found}):
        raise Invalid(f"{field}: the workspace has no {unknown[0]}.", field=field)
    return found


class Members(AdminRoute):
    rules = {"GET": ADMIN}
    pagination_class = NewestFirst

    @described("list_members", None, {200: shapes.MemberSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists the workspace's members."""
        rows = self.actor.workspace.memberships.select_related("user").prefetch_related("groups")
        return self.listing(rows, shapes.MemberSerializer)


class OneMember(AdminRoute):
    rules = dict.fromkeys(["GET", "PATCH", "DELETE"], ADMIN)

    def find(self, member_id: str) -> Any:
        return _one(self.actor.workspace.memberships.all(), member_id, "user__email")

    @described("read_member", None, {200: shapes.MemberSerializer})
    def get(self, request: Request, member_id: str) -> Response:
        """Returns one member, by id or e-mail address."""
        return Response(shapes.MemberSerializer(self.find(member_id)).data)

    @described("change_role", shapes.NewRoleSerializer, {200: shapes.MemberSerializer})
    def patch(self, request: Request, member_id: str) -> Response:
        """Changes a member's role."""
        membership = self.find(member_id)
        members.change_role(membership, Role(self.read(shapes.NewRoleSerializer)["role"]), actor=self.actor)
        return Response(shapes.MemberSerializer(membership).data)

    @described("remove_member", None, GONE)
    def delete(self, request: Request, member_id: str) -> Response:
        """Removes a member. Their keys and open invitations are revoked, and their memories stay."""
        members.remove_member(self.find(member_id), actor=self.actor)
        return Response(status=204)


class Invitations(AdminRoute):
    rules = dict.fromkeys(["GET", "POST"], ADMIN)
    pagination_class = NewestFirst

    def shown(self, invitation: Invitation) -> Any:
        vars(invitation)["link"] = invitations.link_for(invitation, self.actor)
        return shapes.InvitationSerializer(invitation).data

    @described("list_invitations", None, {200: shapes.InvitationSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists the open invitations."""
        rows: Any = seats.unanswered_invitations(self.actor.workspace)
        return self.get_paginated_response(list(map(self.shown, self.paginate_queryset(rows) or [])))

    @described("invite", shapes.NewInvitationSerializer, {201: shapes.InvitationSerializer})
    def post(self, request: Request) -> Response:
        """Invites someone, by mail if that is set up. Inviting them again revokes the earlier link."""
        wanted = self.read(shapes.NewInvitationSerializer)
        for invitation in invitations.invite(
            {wanted["email"].lower(): Role(wanted["role"])}, actor=self.actor
        ):
            return Response(self.shown(invitation), status=201)
        raise Conflict(f"{wanted['email']} is a member already.")


class OneInvitation(AdminRoute):
    rules = {"DELETE": ADMIN}

    @described("revoke_invitation", None, GONE)
    def delete(self, request: Request, invitation_id: str) -> Response:
        """Revokes an invitation, by id or e-mail address."""
        invitation = _one(self.actor.workspace.invitations.all(), invitation_id, "email")
        invitations.revoke_invitation(invitation, actor=self.actor)
        return Response(status=204)


class DomainRoute(AdminRoute):
    @transaction.atomic
    def save(self, domain: Domain | None) -> Any:
        workspace, policy = self.actor.workspace, self.read(shapes.PolicySerializer, partial=bool(domain))
        is_archived = policy.pop("is_archived", None)
        if "repo_patterns" in policy:
            policy["repo_patterns"] = domains.read_patterns(" ".join(policy["repo_patterns"]))
        if "members" in policy:
            emails = [email.lower() for email in policy["members"]]
            policy["members"] = _all_of(workspace.memberships.all(), "user__email", emails, "members")
        if "groups" in policy:
            policy["groups"] = _all_of(workspace.groups.all(), "name", policy["groups"], "groups")
        if domain:
            domains.change_domain(domain, actor=self.actor, **policy)
        domain = domain or domains.create_domain(actor=self.actor, **policy)
        if is_archived not in (None, domain.is_archived):
            domains.archive_domain(domain, actor=self.actor, archived=is_archived)
        return shapes.DomainSerializer(Domain.objects.get(pk=domain.pk)).data


class Domains(DomainRoute):
    rules = dict.fromkeys(["GET", "POST"], ADMIN)
    pagination_class = NewestFirst

    @described("list_domains", None, {200: shapes.DomainSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists all domains, including restricted and archived ones."""
        rows = self.actor.workspace.domains.prefetch_related("members__user", "groups")
        return self.listing(rows, shapes.DomainSerializer)

    @described("create_domain", shapes.PolicySerializer, {201: shapes.DomainSerializer})
    def post(self, request: Request) -> Response:
        """Creates a domain."""
        return Response(self.save(None), status=201)


class OneDomain(DomainRoute):
    rules = dict.fromkeys(["GET", "PATCH"], ADMIN)

    def find(self, domain_id: str) -> Any:
        return _one(self.actor.workspace.domains.all(), domain_id, "slug")

    @described("read_domain", None, {200: shapes.DomainSerializer})
    def get(self, request: Request, domain_id: str) -> Response:
        """Returns one domain, by id or slug."""
        return Response(shapes.DomainSerializer(self.find(domain_id)).data)

    @described("change_domain", shapes.PolicySerializer, {200: shapes.DomainSerializer})
    def patch(self, request: Request, domain_id: str) -> Response:
        """Changes the given fields of a domain. A list that is given replaces the present one."""
        return Response(self.save(self.find(domain_id)))


class Keys(AdminRoute):
    rules = dict.fromkeys(["GET", "POST"], ADMIN)
    pagination_class = NewestFirst

    @described("list_keys", None, {200: shapes.KeySerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists everyone's keys, including revoked ones."""
        return self.listing(keys.visible_keys(self.actor), shapes.KeySerializer)

    @described("create_key", shapes.NewKeySerializer, {201: shapes.MadeKeySerializer})
    def post(self, request: Request) -> Response:
        """Creates a key of your own or a service key. Its secret is shown only in this answer."""
        wanted = self.read(shapes.NewKeySerializer)
        wanted["domains"] = [self.actor.domain(name) for name in wanted.get("domains", [])]
        key, secret = keys.create_key(actor=self.actor, **wanted)
        vars(key)["secret"] = secret
        return Response(shapes.MadeKeySerializer(key).data, status=201)


class OneKey(AdminRoute):
    rules = {"DELETE": ADMIN}

    @described("revoke_key", None, GONE)
    def delete(self, request: Request, key_id: UUID) -> Response:
        """Revokes a key. It stops working at once."""
        keys.revoke_key(_one(keys.visible_keys(self.actor), str(key_id)), actor=self.actor)
        return Response(status=204)


class Audit(AdminRoute):
    rules = {"GET": ADMIN}
    pagination_class = NewestFirst

    @extend_schema(
        "list_audit",
        parameters=[shapes.AuditQuerySerializer],
        responses=shapes.AuditEntrySerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        """Lists changes to people and settings, newest first; with `trail=memories`, changes to memories."""
        query = shapes.AuditQuerySerializer(data=request.query_params)
        query.is_valid(raise_exception=True)
        trail = trail_of(query.validated_data["trail"], self.actor)
        rows = trail.filtered(query.validated_data).annotate(who=F(trail.who), about=F(trail.subject))
        return self.listing(rows, shapes.AuditEntrySerializer)


class Repositories(AdminRoute):
    rules = {"GET": ADMIN}
    pagination_class = AsOrdered

    @described("list_repositories", None, {200: shapes.RepositorySerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists the repositories that the workspace knows."""
        rows = repositories.overview(actor=self.actor)
        for row in rows:
            row["id"] = None if row["repository"]._state.adding else row["repository"].pk
        return self.listing(rows, shapes.RepositorySerializer)


class OneRepository(AdminRoute):
    rules = {"DELETE": ADMIN}

    @described("forget_repository", None, GONE)
    def delete(self, request: Request, repository_id: UUID) -> Response:
        """Forgets a repository's files, their warnings and its webhook. Its memories stay."""
        repositories.forget_repository(repositories.find(repository_id, actor=self.actor), actor=self.actor)
        return Response(status=204)


class Webhooks(AdminRoute):
    rules = {"POST": ADMIN}

    @described("enable_webhook", shapes.NewWebhookSerializer, {201: shapes.WebhookSerializer})
    def post(self, request: Request) -> Response:
        """Makes the webhook address and secret for GitHub or GitLab. An earlier secret stops working."""
        repo = self.read(shapes.NewWebhookSerializer)["repo"]
        if not looks_like_repo(repo):
            raise Invalid(NO_REPO, field="repo")
        url, secret = repositories.enable_webhook(repo, actor=self.actor)
        return Response({"url": url, "secret": secret}, status=201)


class OneWebhook(AdminRoute):
    rules = {"DELETE": ADMIN}

    @described("disable_webhook", None, GONE)
    def delete(self, request: Request, repository_id: UUID) -> Response:
        """Stops accepting a repository's webhook."""
        repositories.disable_webhook(repositories.find(repository_id, actor=self.actor), actor=self.actor)
        return Response(status=204)


class Merging(AdminRoute):
    rules = {"POST": ADMIN}
    heavy_methods = ("POST",)

    @described("merge_repositories", shapes.MergingSerializer, GONE)
    def post(self, request: Request) -> Response:
        """Merges one repository into another, with its memories, tickets and runs."""
        names = self.read(shapes.MergingSerializer)
        repositories.merge_repositories(names["repo"], names["into"], actor=self.actor)
        return Response(status=204)


class Separating(AdminRoute):
    rules = {"POST": ADMIN}
    heavy_methods = ("POST",)

    @described("separate_repository", shapes.SeparatingSerializer, GONE)
    def post(self, request: Request, repository_id: UUID) -> Response:
        """Undoes a merge, or makes one of a repository's names a repository of its own."""
        repository = repositories.find(repository_id, actor=self.actor)
        repositories.separate(repository, self.read(shapes.SeparatingSerializer)["name"], actor=self.actor)
        return Response(status=204)


urlpatterns = [
    path("members", Members.as_view()),
    path("members/<str:member_id>", OneMember.as_view()),
    path("invitations", Invitations.as_view()),
    path("invitations/<str:invitation_id>", OneInvitation.as_view()),
    path("domains", Domains.as_view()),
    path("domains/<str:domain_id>", OneDomain.as_view()),
    path("keys", Keys.as_view()),
    path("keys/<uuid:key_id>", OneKey.as_view()),
    path("audit", Audit.as_view()),
    path("repositories", Repositories.as_view()),
    path("repositories/webhook", Webhooks.as_view()),
    path("repositories/merge", Merging.as_view()),
    path("repositories/<uuid:repository_id>", OneRepository.as_view()),
    path("repositories/<uuid:repository_id>/webhook", OneWebhook.as_view()),
    path("repositories/<uuid:repository_id>/separate", Separating.as_view()),
]
