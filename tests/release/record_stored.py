"""Keeps a sample backup and export under this version: `python -m tests.release.record_stored`."""

import os
import tempfile
from pathlib import Path

import django
import httpx2

from tests.release.record import folder_of_this_version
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


def export(server):
    response = httpx2.get(f"{server.url}/api/v1/export", headers=Remote(server, KEY).headers, timeout=120)
    return response.raise_for_status().content


def record():
    from tests.regions.relocation.everything import fill_remotely

    folder, settings = folder_of_this_version(), SETTINGS | {"TEAMLORE_SECRET_KEY": SECRET_KEY}
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, env=settings) as server:
        fill_remotely(Remote.provision(server, "sample", EMAIL), "sample", MARKER)
        server.run("shell", "-c", MAKE_PLAIN).check_returncode()
        (folder / "export.jsonl").write_bytes(export(server))
        server.run("backup", f"{scratch}/backup.zip").check_returncode()
        (folder / "backup.zip").write_bytes(Path(scratch, "backup.zip").read_bytes())


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    record()
