"""The broker, the workers and the scheduler, and whether they keep up."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models.functions import Now
from django.utils import timezone

from config.backups import tasks
from config.backups.models import Pulse
from config.doctor.findings import Finding, fine, problem, refused, warning
from config.services import prepare
from config.services.console import CannotRun
from memories.tasks import unfinished
from workspaces import sweeps
from workspaces.regions.queues import EVERYONES, queue_for

# Longer than the scheduler takes to send its first pulse.
PATIENCE_SECONDS = 20
SILENCE = timedelta(minutes=2)
SLOW = timedelta(minutes=15)
PROBE = "probe "


def broker() -> Iterator[Finding]:
    try:
        prepare.check_broker()
    except CannotRun as refusal:
        yield refused(refusal)
    else:
        yield fine("It answers.")


def workers() -> Iterator[Finding]:
    """Sends a task down every queue, and looks for its trace."""
    queues = dict.fromkeys([EVERYONES, *map(queue_for, settings.REGIONS)])
    probes = {queue: f"{PROBE}{uuid.uuid4()}" for queue in queues}
    for queue, probe in probes.items():
        tasks.pulse.apply_async([probe], queue=queue, expires=PATIENCE_SECONDS)
    answers = Pulse.objects.filter(name__in=probes.values())
    _wait_for(lambda: answers.count() == len(probes))
    answered = set(answers.values_list("name", flat=True))
    answers.delete()
    if len(answered) == len(probes):
        yield fine(f"A task was done from each queue: {', '.join(queues)}.")
    for queue in (queue for queue, probe in probes.items() if probe not in answered):
        whose = "" if queue == EVERYONES else " on a node that has that region's database"
        yield problem(
            f"No worker took a task from the queue {queue} within {PATIENCE_SECONDS} seconds.",
            f"Start one{whose}. If one runs, it is busy or stuck: see its log.",
        )


def scheduler() -> Iterator[Finding]:
    if _wait_for(Pulse.objects.filter(name="scheduler", at__gt=Now() - SILENCE).exists):
        yield fine("Its tasks arrive.")
    else:
        yield problem(
            "None of its tasks has arrived lately, so nothing is swept, retried or backed up.",
            "Start it: `teamlore serve`, or on a node `teamlore serve --only scheduler`.",
        )


def backlog() -> Iterator[Finding]:
    counts: list[tuple[int, int]] = []

    def count() -> None:
        waiting = unfinished()
        counts.append((waiting.count(), waiting.filter(written_at__lt=timezone.now() - SLOW).count()))

    sweeps.in_each(sweeps.workspaces_in(), count)
    waiting, slow = (sum(pair[at] for pair in counts) for at in (0, 1))
    if slow:
        yield warning(
            f"Memories awaiting indexing: {waiting:,}, of which {slow:,} were written a while ago.",
            "After an import or a change of model this falls by itself. If not, see the worker's log.",
        )
    else:
        yield fine(f"Memories awaiting indexing: {waiting:,}.")


def _wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (is_met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_met
