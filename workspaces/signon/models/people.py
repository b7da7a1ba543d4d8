from django.db import models

from workspaces.models import Identified, Membership, User


class Hold(Identified):
    """A membership that only the provider opens, since a stranger may have chosen the account's password."""

    membership = models.OneToOneField(Membership, models.CASCADE, related_name="hold")

    def __str__(self) -> str:
        return str(self.membership)


class Identity(Identified):
    """Someone's account at GitHub, Google or Microsoft."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    provider = models.CharField(max_length=20)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_person_an_identity", fields=["provider", "subject"])]

    def __str__(self) -> str:
        return f"{self.user} at {self.provider}"
