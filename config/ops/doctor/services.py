"""What works beside the web server: the broker, the workers, the models and mail."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import timedelta

from django.conf import settings
from django.core.mail import get_connection
from django.db.models.functions import Now
from django.utils import timezone

from config.ops.backups import tasks
from config.ops.backups.models import Pulse
from config.ops.doctor.findings import Finding, fine, problem, refused, warning
from config.ops.services import prepare
from config.ops.services.console import CannotRun, cause
from memories.embeddings import nli
from memories.embeddings.base import EncoderAway
from memories.embeddings.local import get_encoder
from memories.embeddings.settings import Choice, chosen, needed
from memories.tasks import unfinished
from workspaces.models import Mail
from workspaces.tenancy import background
from workspaces.tenancy.queues import EVERYONES, queue_for

FETCH = "Run `teamlore fetch_model`."
# Longer than the scheduler takes to send its first pulse.
PATIENCE_SECONDS = 20
PULSE_LASTS = timedelta(minutes=2)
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
    if _wait_for(Pulse.objects.filter(name="scheduler", at__gt=Now() - PULSE_LASTS).exists):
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

    background.in_each(background.workspaces_in(), count)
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
