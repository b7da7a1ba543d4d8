from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from memories.demo.build import MAIL_DOMAIN, Sample
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import create_workspace
from workspaces.auth.accounts import password_link
from workspaces.errors import Refusal
from workspaces.models import Role, User, Workspace
from workspaces.tenancy.actors import Actor


class Command(BaseCommand):
    help = "Makes a sample workspace that shows every page, and lets you into it. It can be run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--email", help="the e-mail address of its owner (default: this Teamlore's first owner)"
        )
        parser.add_argument(
            "--fresh", action="store_true", help="make a new sample workspace, even if one exists"
        )

    def handle(self, *args: Any, email: str | None, fresh: bool, **options: Any) -> None:
        try:
            visitor = ensure_person(email) if email else User.objects.filter(is_operator=True).first()
        except Refusal as refusal:
            raise CommandError(refusal) from None
        owner = ensure_person(f"owner@{MAIL_DOMAIN}", name="Sample Owner")
        workspace = None if fresh else Workspace.objects.filter(is_sample=True).order_by("created_at").last()
        if workspace is None:
            workspace = create_workspace("Sample bookshop", owner=owner, is_sample=True)
            Sample(workspace).build()
        visitor = visitor or owner
        add_member(visitor, Role.OWNER, actor=Actor.system(workspace))

        self.stdout.write(f"The sample workspace is at {settings.SITE_URL}{workspace.get_absolute_url()}")
        if visitor.has_usable_password():
            self.stdout.write(f"Sign in as {visitor.email}.")
        else:
            self.stdout.write(f"Choose a password for {visitor.email} first: {password_link(visitor)}")
