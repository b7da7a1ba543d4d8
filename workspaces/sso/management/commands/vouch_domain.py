from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from workspaces.actions.audit import THE_OPERATOR
from workspaces.errors import Refusal
from workspaces.models import Workspace
from workspaces.sso.actions.domains import vouch_for_domain
from workspaces.tenancy.actors import Actor


class Command(BaseCommand):
    help = "Marks an e-mail domain as proved for a workspace, without a DNS record."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("domain", help="the e-mail domain, such as example.com")
        parser.add_argument(
            "--workspace",
            required=True,
            metavar="SLUG",
            help="the workspace's name in its address, such as acme",
        )

    def handle(self, *args: Any, domain: str, workspace: str, **options: Any) -> None:
        found = Workspace.objects.filter(slug=workspace).first()
        if found is None:
            raise CommandError(f"There is no workspace {workspace}. Its slug follows /w/ in its address.")
        try:
            vouched = vouch_for_domain(domain, actor=Actor.system(found, THE_OPERATOR))
        except Refusal as refusal:
            raise CommandError(refusal) from None
        self.stdout.write(f"{vouched} belongs to {found}.")
