import json
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member, change_role
from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import ensure_workspace, set_language, slug_for
from workspaces.errors import Invalid, Refusal
from workspaces.models import Language, Role
from workspaces.tenancy.actors import Actor


class Command(BaseCommand):
    help = "Creates a workspace, a person and their membership if need be, and prints a new key as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--workspace",
            required=True,
            metavar="SLUG",
            help="the workspace's name in its address, such as acme",
        )
        parser.add_argument("--email", required=True, help="the person's e-mail address")
        parser.add_argument(
            "--role",
            choices=Role.values,
            help="their role (default: owner for the first member, then member)",
        )
        parser.add_argument(
            "--region", default="", help="the region of a new workspace (default: the first region)"
        )
        parser.add_argument(
            "--language",
            choices=Language.values,
            default="",
            help="the languages that the workspace's search understands",
        )
        parser.add_argument(
            "--admin",
            action="store_true",
            help="make a key for administration, which the API's admin routes need",
        )

    def handle(self, *args: Any, workspace: str, email: str, role: str | None, **options: Any) -> None:
        try:
            made = provision(
                workspace,
                email,
                Role(role) if role else None,
                options["region"],
                options["admin"],
                options["language"],
            )
        except Refusal as refusal:
            raise CommandError(refusal) from None
        self.stdout.write(json.dumps(made))


@transaction.atomic
def provision(
    name: str, email: str, role: Role | None, region: str = "", is_admin: bool = False, language: str = ""
) -> dict[str, str]:
    if not slug_for(name):
        raise Invalid("--workspace needs a letter or a digit.")
    user = ensure_person(email)
    workspace, is_new = ensure_workspace(slug_for(name), name, region=region)
    if region and workspace.region != region:
        raise Invalid(f"{workspace.slug} exists in the region {workspace.region}; --region does not move it.")
    system = Actor.system(workspace)
    if language:
        set_language(language, actor=system)
    usual = Role.OWNER if is_new else Role.ADMIN if is_admin else Role.MEMBER
    membership = add_member(user, role or usual, actor=system)
    if role:
        change_role(membership, role, actor=system)
    actor = Actor.member(membership)
    if is_admin and not actor.is_at_least(Role.ADMIN):
        raise Invalid(f"--admin needs an admin, and {user.email} is a {actor.role}. Add --role admin.")
    _, secret = create_key("Provisioned", actor=actor, is_admin=is_admin)
    return {"workspace": workspace.slug, "email": user.email, "key": secret}
