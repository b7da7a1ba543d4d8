"""The one-time link that makes the first owner."""

from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db import connection, transaction
from django.urls import reverse

from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import create_workspace
from workspaces.errors import Clash
from workspaces.models import Membership, User

LINK_LIFETIME = timedelta(days=1)


def is_done() -> bool:
    return User.objects.filter(is_operator=True).exists()


def first_owner_link() -> str | None:
    if is_done():
        return None
    return settings.SITE_URL + reverse("setup", args=[_signer().sign("owner")])


def is_valid(token: str) -> bool:
    try:
        _signer().unsign(token, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return False
    return not is_done()


@transaction.atomic
def create_first_owner(
    *, email: str, name: str, password: str, workspace_name: str, region: str = ""
) -> Membership:
    with connection.cursor() as cursor:
        # There is no row yet for two holders of the link to contend for.
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('first owner'))")
    if is_done():
        raise Clash("Someone has just used this link. Sign in, or ask them for an invitation.")
    user = ensure_person(email)
    user.name, user.is_operator = name, True
    user.set_password(password)
    user.save()
    return create_workspace(workspace_name, owner=user, region=region).memberships.get()


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first owner", sep=".")
