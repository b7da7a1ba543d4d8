"""What this node needs around it: models, room on its disks, and a mail server."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.core.mail import get_connection

from config.backups import folders
from config.backups.making import size
from config.doctor.findings import Finding, fine, problem, warning
from config.home import Home
from config.regions import DEFAULT
from config.services.console import cause
from config.upgrades import places
from memories.encoding import nli
from memories.encoding.base import EncoderAway
from memories.encoding.choice import Choice, chosen, needed
from memories.encoding.encoder import get_encoder
from workspaces.models import Mail

FETCH = "Run `teamlore fetch_model`."
CRAMPED, FULL = 2**30, 200 * 2**20


def models() -> Iterator[Finding]:
    yield from map(_encoder, dict.fromkeys([chosen(), *needed()]))
    if not nli.is_fetched():
        yield warning("The model that judges conflicts is missing, so fewer are found.", FETCH)


def _encoder(choice: Choice) -> Finding:
    remedy = "Check TEAMLORE_ENCODER_URL and TEAMLORE_ENCODER_KEY." if choice.provider else FETCH
    try:
        if encoder := get_encoder(choice):
            encoder.encode_query("Is anybody there?")
            return fine(f"{choice.model} encodes.")
        why = "is missing or damaged"
    except EncoderAway as error:
        why = f"does not answer ({cause(error)})"
    return problem(f"{choice.model} {why}, so search goes by keywords only.", remedy)


def disks() -> Iterator[Finding]:
    data = [Home.from_environment().path] if places.is_embedded(DEFAULT) else []
    scheduled = list(folders.here().values()) if settings.BACKUP_HOURS else []
    by_disk: dict[int, Path] = {}
    for folder in dict.fromkeys([*data, *scheduled]):
        nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
        if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK):
            by_disk.setdefault(nearest.stat().st_dev, nearest)
        else:
            yield problem(
                f"{folder} cannot be written to.", "Make it a folder of this user's, or choose another."
            )
    yield from map(_room, by_disk.values())


def _room(folder: Path) -> Finding:
    free = shutil.disk_usage(folder).free
    text = f"{size(free)} are free for {folder}."
    if free >= CRAMPED:
        return fine(text)
    return (problem if free < FULL else warning)(text, "Make room, or lower TEAMLORE_BACKUP_KEEP.")


def mail() -> Iterator[Finding]:
    if not settings.SENDS_MAIL:
        yield fine("It is not set up, so invitations are links to pass on. TEAMLORE_EMAIL_URL turns it on.")
        return
    try:
        with get_connection(settings.DELIVERY_BACKEND):
            pass
    except (OSError, ValueError) as error:
        yield problem(f"The mail server cannot be used ({cause(error)}).", "Check TEAMLORE_EMAIL_URL.")
        return
    if stuck := Mail.objects.filter(attempts__gt=0).order_by("-created_at").first():
        yield warning(
            f"Mail is being refused ({stuck.failure}).", "Check TEAMLORE_EMAIL_FROM and the server's log."
        )
    else:
        yield fine("The mail server answers, and no mail is stuck.")
