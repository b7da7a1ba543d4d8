"""A memory made of a commit gets no warnings, which would need a person. It goes when its code goes."""

from contextlib import suppress
from dataclasses import replace

from memories.drift.survey import Finding, Survey
from memories.models import GIT, Event, Memory
from memories.review.models import Reason
from workspaces.errors import Conflict
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


def follow(surveyed: Survey, findings: list[Finding]) -> None:
    """Its first path is where most of its code was. It only loses any other that is gone or rewritten."""
    # It asks for the worker, which in turn comes here.
    from memories.actions import revisions

    if not findings:
        return
    memory = Memory.objects.get(pk=surveyed.memory.pk)
    actor = replace(Actor.system(scope.current().workspace), client=GIT)
    lost = {finding.data.get("path") for finding in findings}
    left = [path for path in memory.paths if path not in lost]
    if left[:1] != memory.paths[:1] or any(finding.reason == Reason.NAME_GONE for finding in findings):
        revisions.take_out(memory)
        Event.record(Event.Action.RETIRED, memory, actor=actor)
    elif left != memory.paths:
        with suppress(Conflict), scope.writing():
            shorter = revisions.draft_revision(memory, {"paths": left}, actor=actor)
            revisions.make_current(memory, shorter, same_meaning=True)
            Event.record(Event.Action.MENDED, memory, actor=actor)
