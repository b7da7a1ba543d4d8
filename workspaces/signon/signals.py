from functools import partial
from typing import Any

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from workspaces.signon.actions import joining


@receiver(post_save, sender=EmailAddress)
def join_once_verified(instance: EmailAddress, **kwargs: Any) -> None:
    """An address is verified in several places, some inside allauth, and all of them save this row."""
    if instance.verified:
        transaction.on_commit(partial(joining.auto_join, instance.user))
