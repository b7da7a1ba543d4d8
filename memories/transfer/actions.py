"""Starting, discarding and undoing imports. The work itself is done in `tasks`."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from memories.client.notes import files
from memories.models import signature
from memories.repositories import identity, names
from memories.transfer import match, proposals, tasks, uploads
from memories.transfer.models import BUSY, File, Import, Origin
from memories.transfer.uploads import Upload
from memories.validation.reader import Reader
from workspaces.auth.limits import MEGABYTE
from workspaces.errors import Conflict, Invalid, Missing, RetryLater
from workspaces.models import Domain, Role
from workspaces.tenancy import background, scope
from workspaces.tenancy.actors import Actor

# Seconds of work done within the request, which is all that a repository's notes usually need.
AT_ONCE = 4
# Parsing a file is one step, and a larger one would outlast that.
AT_ONCE_MEGABYTES = 5
MOST_OPEN = 20
MOST_NAMED = 1_000
State = Import.State


def visible(actor: Actor) -> QuerySet[Import]:
    """One's own, and for a curator all that have changed something."""
    theirs = Q(author_id=actor.id)
    if actor.is_at_least(Role.CURATOR):
        theirs |= Q(is_mixed=False, started_at__isnull=False)
    return Import.objects.filter(theirs)


def find(import_id: UUID, *, actor: Actor) -> Import:
    job = visible(actor).filter(pk=import_id).first()
    if job is None:
        raise Missing("There is no such import. A preview is dropped after a day.")
    return job


def begin(upload: Upload, arguments: Any, *, actor: Actor, preview: bool = False) -> Import:
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    repo, chosen = identity.register(reader.repo()), reader.line("domain", 200)
    if not (upload.files or upload.unread or upload.gone):
        remedy = files.say_left_out(upload.left_out) or "Send Markdown, rule files, CSV or JSON."
        raise Invalid(f"There is nothing to import in it. {remedy}", field="files")
    if upload.folder == files.HARVEST and (waiting := _add_to_harvest(upload, repo, actor)):
        return _go_on(waiting)
    if Import.objects.filter(author_id=actor.id, state__in=[*BUSY, State.PREVIEW]).count() >= MOST_OPEN:
        raise Conflict(f"You have {MOST_OPEN} unfinished imports. Wait for them, or discard the previews.")
    job = Import(name=upload.name or "Notes", repo=repo, folder=upload.folder, **signature(actor))
    job.wants_preview, job.is_domain_chosen, job.folders = (
        preview or job.is_harvest,
        bool(chosen),
        upload.folders,
    )
    job.domain_id = (actor.domain(chosen) if chosen else _usual_domain(job, actor)).pk
    job.steps, job.left_out_count = len(upload.files), len(upload.left_out)
    job.left_out = upload.left_out[:MOST_NAMED]
    match.recognise(job, upload)
    with scope.writing():
        job.save()
        uploads.create(_files(job, upload))
    if upload.size > AT_ONCE_MEGABYTES * MEGABYTE:
        background.in_region(tasks.go_on)
        return job
    return _go_on(job)


def start(job: Import, *, actor: Actor, plan: str = "") -> Import:
    """The go-ahead for a preview. If it would now do other than was shown, it becomes a preview again."""
    actor.require(Role.MEMBER)
    with scope.changing():
        job = _locked(job)
        if job.state != State.PREVIEW:
            raise Conflict("This import is not waiting to be started.")
        if job.is_harvest:
            proposals.keep_accepted(job)
            # Each was seen by itself.
            job.plan = plan = ""
        # Whoever starts it answers for it, through whichever entry point.
        vars(job).update(signature(actor))
        job.state, job.plan, job.wants_preview, job.is_stale = State.READING, plan or job.plan, False, True
        job.save()
    return _go_on(job)


def discard(job: Import, *, actor: Actor) -> None:
    actor.require(Role.MEMBER)
    with scope.writing():
        job = _locked(job)
        if job.started_at:
            raise Conflict("This import has been started. Undo it instead.")
        job.delete()


def undo(job: Import, *, actor: Actor) -> Import:
    """Takes back all that it did, except where someone has worked on a memory since."""
    actor.require(Role.MEMBER)
    with scope.changing():
        job = _locked(job)
        if not job.can_be_undone:
            raise Conflict("This import has changed nothing, or has been undone already.")
        job.items.filter(is_done=False).delete()
        job.undoer = {name: value and str(value) for name, value in signature(actor).items()}
        tasks.enter(job, State.UNDOING)
    return _go_on(job)


def sources(arguments: Any, *, actor: Actor) -> dict[str, Any]:
    """What a client should send again or report as gone, and what it need not read again."""
    actor.require(Role.MEMBER)
    reader = Reader(arguments)
    job = Import(repo=names.known_repo(reader.repo()), folder=reader.line("folder", 64), author_id=actor.id)
    theirs = Q(folder=job.folder) & ~Q(folder="")
    if reader.choice("checkout", ["true", "false"]) == "true":
        theirs |= Q(is_tracked=True)
    origins, is_commit = (
        Origin.objects.filter(shelf=job.shelf, is_gone=False),
        Q(path__regex=files.OF_A_COMMIT),
    )
    # A client would miss these among its files, and report them as gone.
    read = origins.filter(theirs).exclude(is_commit | Q(path__startswith=files.HARVEST))
    sketches = dict(read.order_by("path", "sketch").values_list("path", "sketch").distinct())
    imports = Import.objects.filter(repo=job.repo).exclude(repo="")
    folders = imports.filter(state=State.DONE).exclude(folders=[]).values_list("folders", flat=True)
    harvested = File.objects.filter(job__in=imports.filter(folder=files.HARVEST).exclude(state=State.FAILED))
    return {
        "paths": list(sketches),
        "sketches": sketches,
        "folders": sorted({folder for some in folders for folder in some}),
        "commits": sorted(set(origins.filter(is_commit).values_list("path", flat=True))),
        "harvested": sorted(set(harvested.values_list("path", flat=True))),
    }


@scope.changing()
def _add_to_harvest(upload: Upload, repo: str, actor: Actor) -> Import | None:
    """A person's proposals for a repository wait in one preview, however many runs made them."""
    theirs = Import.objects.filter(author_id=actor.id, repo=repo, folder=files.HARVEST, state=State.PREVIEW)
    if job := theirs.select_for_update().first():
        known = set(job.files.values_list("path", flat=True))
        new = [file for file in _files(job, upload) if file.path not in known]
        uploads.create(new)
        # The key that began it may have been replaced since.
        vars(job).update(signature(actor))
        job.state, job.plan, job.is_stale, job.steps, job.steps_done = State.READING, "", True, len(new), 0
        job.save()
    return job


def _usual_domain(job: Import, actor: Actor) -> Domain:
    """Where a repository's notes went before, so that a later sync keeps those up and makes no copies."""
    usual = actor.domain_to_write(job.repo)
    earlier = set(Origin.objects.filter(shelf=job.repo).values_list("domain_id", flat=True).distinct())
    if not earlier or usual.pk in earlier:
        return usual
    return next(domain for domain in actor.domains.values() if domain.pk in earlier)


def _files(job: Import, upload: Upload) -> list[File]:
    gone: dict[str, Any] = {"state": File.State.GONE, "is_whole": True}
    states: dict[str, dict[str, Any]] = {
        **dict.fromkeys(upload.gone, gone),
        **{path: gone | {"moved_to": new} for path, new in upload.moved.items()},
        **{path: {"state": File.State.FAILED, "reason": cause} for path, cause in upload.unread.items()},
        **{path: {"data": data, "changed_on": upload.dates.get(path)} for path, data in upload.files.items()},
    }
    return [
        File(job=job, path=path, is_tracked=path in upload.tracked, **one) for path, one in states.items()
    ]


def _locked(job: Import) -> Import:
    locked = Import.objects.select_for_update().filter(pk=job.pk).first()
    if locked is None:
        raise Missing("This import has just been discarded.")
    return locked


def _go_on(job: Import) -> Import:
    # It has been accepted, so the worker goes on with it once it can.
    with suppress(RetryLater):
        tasks.take_turn(job.pk, AT_ONCE)
    return Import.objects.filter(pk=job.pk).first() or job
