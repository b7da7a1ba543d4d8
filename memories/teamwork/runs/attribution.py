"""Which run a call belongs to. This is the one place where an entry point's actor gets its run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from memories.search import sql
from memories.teamwork.arguments import digest_of
from memories.teamwork.models import Announcement, Run
from memories.teamwork.runs import actions
from workspaces.tenancy import gate, scope
from workspaces.tenancy.actors import Actor

SESSION_HEADER = "Lore-Session"
# A client may ask its person for leave between the hook and the call.
AWAITED_FOR = timedelta(minutes=5)

IS_ANNOUNCED = "SELECT 1 FROM teamwork_announcement WHERE digest = %(digest)s AND tied_at IS NULL LIMIT 1"
# Two equal calls each take an announcement of their own.
TAKE_ANNOUNCEMENT = """
WITH taken AS (
    UPDATE teamwork_announcement SET tied_at = %(now)s, digest = ''
    WHERE id = (
        SELECT id FROM teamwork_announcement
        WHERE digest = %(digest)s AND tied_at IS NULL AND announced_at > %(oldest)s
        ORDER BY announced_at DESC LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING run_id
)
UPDATE teamwork_run SET calls_tied = calls_tied + 1
FROM taken WHERE id = taken.run_id AND workspace_id = %(workspace)s
RETURNING teamwork_run.*
"""


def announce(run: Run, agent: str, tool: str, arguments: Any, *, actor: Actor) -> None:
    Announcement.objects.create(run=run, agent=agent, digest=_digest(tool, arguments, actor))


def tie(actor: Actor, headers: Mapping[str, str], tool: str = "", arguments: Any = None) -> Actor:
    """The actor with its run, if a hook announced this tool call or the request names its session."""
    run = _announced(tool, arguments, actor) if tool else None
    if run is None and (session := headers.get(SESSION_HEADER, "").strip()):
        run = actions.of_session(session, actor=actor).first()
    return within(run, actor) if run else actor


def within(run: Run, actor: Actor) -> Actor:
    return changed(actor, run=run.running)


def changed(actor: Actor, **circumstances: Any) -> Actor:
    """For what does not bear on its rights."""
    other = replace(actor, **circumstances)
    # They are the same, and reading them again would cost a query.
    if "domains" in vars(actor):
        vars(other)["domains"] = actor.domains
    return other


def forget_unanswered() -> None:
    with scope.writing():
        Announcement.objects.filter(tied_at=None, announced_at__lt=timezone.now() - AWAITED_FOR).delete()


def _announced(tool: str, arguments: Any, actor: Actor) -> Run | None:
    now = timezone.now()
    values = {
        "now": now,
        "oldest": now - AWAITED_FOR,
        "digest": _digest(tool, arguments, actor),
        "workspace": actor.workspace.pk,
    }
    # Most calls of an agent without hooks end here, at a fraction of the cost of a transaction.
    if not sql.rows(IS_ANNOUNCED, values):
        return None
    with suppress(gate.Closed), scope.writing():
        return next(iter(Run.objects.raw(TAKE_ANNOUNCEMENT, values)), None)
    return None


def _digest(tool: str, arguments: Any, actor: Actor) -> str:
    return digest_of(actor.workspace.pk, actor.id, tool, arguments or {})
