"""A sample backup and export of this version, and how exports are compared."""

import json
import tempfile
from pathlib import Path

import httpx2

from tests.support.remote import PASSWORD, Remote
from tests.support.server import Server

SETTINGS = {"TEAMLORE_REGIONS": "eu", "TEAMLORE_RATE_LIMIT": "0"}
EMAIL, KEY, MARKER = "sample@example.com", "a sample key", "samplemarker"
# Plain words in place of secrets, since the backup is public.
SECRET_KEY = "a sample secret key, which signs nothing but the samples in tests/release"
MAKE_PLAIN = f"""
from workspaces.models import Key, User
from workspaces.crypto import digest
Key.objects.update(digest=digest({KEY!r}))
user = User.objects.get()
user.set_password({PASSWORD!r})
user.save()
"""
# `fill_remotely` fills every regional table. This adds what the control database alone holds. No seat is
# ever refused here, so nothing is sent to the webhook.
WEBHOOK = "http://127.0.0.1:9/sample"
FILL_CONTROL = f"""
from allauth.socialaccount.models import SocialAccount
from workspaces.deliveries.actions import add_channel
from workspaces.models import Membership
from workspaces.tenancy.actors import Actor
owner = Actor.member(Membership.objects.get())
add_channel(name={MARKER!r}, kind="webhook", url={WEBHOOK!r}, events=["seat.refused"], actor=owner)
SocialAccount.objects.create(user=owner.user, provider="github", uid="7")
"""


def export(server):
    response = httpx2.get(f"{server.url}/api/v1/export", headers=Remote(server, KEY).headers, timeout=120)
    return response.raise_for_status().content


def lost(then, now, place=""):
    """Where a later export differs. It may have gained fields, and the format's version may be higher."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [where for name in then for where in lost(then[name], now.get(name), f"{place}/{name}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [
            where
            for n, pair in enumerate(zip(then, now, strict=True))
            for where in lost(*pair, f"{place}/{n}")
        ]
    return [] if then == now else [place]


def records(data):
    return [json.loads(line) for line in data.splitlines()][1:]


def record(folder):
    from tests.regions.relocation.everything import fill_remotely

    settings = SETTINGS | {"TEAMLORE_SECRET_KEY": SECRET_KEY, "TEAMLORE_PRIVATE_NETWORKS": "127.0.0.1/32"}
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, env=settings) as server:
        fill_remotely(Remote.provision(server, "sample", EMAIL), "sample", MARKER)
        server.run("shell", "-c", MAKE_PLAIN + FILL_CONTROL).check_returncode()
        (folder / "export.jsonl").write_bytes(export(server))
        server.run("backup", f"{scratch}/backup.zip").check_returncode()
        (folder / "backup.zip").write_bytes(Path(scratch, "backup.zip").read_bytes())
    return folder / "export.jsonl", folder / "backup.zip"
