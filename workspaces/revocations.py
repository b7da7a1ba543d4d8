"""A file beside the database that lists what was revoked or erased, so that no restore brings it back.

It holds times, kinds and ids, and no name or text. `config.ops.backups.replay` reads it.
"""

import json
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

logger = logging.getLogger(__name__)


class Kind(StrEnum):
    KEY = "key revoked"
    MEMBER = "member removed"
    ROLE = "role changed"
    PASSWORD = "password changed"
    FACTOR = "second factor removed"
    PERSON = "person erased"
    ACCOUNT = "account erased"
    MEMORY = "memory erased"
    COMMENT = "comment deleted"
    SECRETS = "secrets redacted"
    WORKSPACE = "workspace deleted"
    # Anything else that may have narrowed who sees what. It cannot be done again, so an owner must look.
    OTHER = "other"


# Audit actions that take nothing away from anybody, or that have a kind of their own.
NEED_NO_OWNER = (
    *("billing.", "checkout.", "customer.", "holdout.", "key.", "member.", "memories.", "move.", "plan."),
    *("prices.", "repository.", "seat.", "seats.", "service_key.", "subscription.", "workspace."),
    *("domain.created", "domain.granted", "email_domain.claimed", "email_domain.proved", "grant.approved"),
    *("group.created", "group.joined", "group.renamed", "invitation.made", "person.erased", "person.renamed"),
    *("scim.user_created", "scim.user_added", "signon.bypassed", "signon.test_"),
    *("channel.added", "person.operator_added"),
)


def record(kind: Kind, workspace_id: object = None, *, using: str = "default", **ids: Any) -> None:
    """Once the transaction on that database has committed, and before the caller is answered."""
    entry = {"kind": kind, "workspace": workspace_id, **ids}
    transaction.on_commit(partial(_append, [entry]), using=using)


def record_each(kind: Kind, workspace_id: object, ids: Iterable[object], *, using: str) -> None:
    """As `record`, with one wait for the disk."""
    entries = [{"kind": kind, "workspace": workspace_id, "id": pk} for pk in ids]
    transaction.on_commit(partial(_append, entries), using=using)


def note_audit(action: str, workspace_id: object) -> None:
    if not action.startswith(NEED_NO_OWNER):
        record(Kind.OTHER, workspace_id, action=action)


def _append(entries: list[dict[str, Any]]) -> None:
    file = settings.REVOCATIONS_FILE
    if not (file and file.exists()):
        return
    lines = [json.dumps({"at": timezone.now(), **entry}, default=str) for entry in entries]
    try:
        with file.open("a") as journal:
            journal.write("".join(f"{line}\n" for line in lines))
            journal.flush()
            os.fsync(journal.fileno())
    except OSError:
        logger.exception("A revocation could not be listed, so a restore will close every workspace.")
        # A list with a gap must not pass for a whole one.
        with suppress(OSError):
            file.unlink()
