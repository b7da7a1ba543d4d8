from django.db import models

from workspaces.models import Identified, Membership


class Hold(Identified):
    """A membership that only the provider opens, since a stranger may have chosen the account's password."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="hold")

    def __str__(self) -> str:
        return str(self.membership)
