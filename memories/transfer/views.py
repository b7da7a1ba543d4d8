"""The Import and Export pages."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.core.paginator import Paginator
from django.db.models import Case, Q, When
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memories.client.notes.files import IMPORT_MEGABYTES
from memories.models import Kind, Memory, Status
from memories.transfer import actions, apply, export, proposals
from memories.transfer.models import File, Import, Item, Outcome
from memories.transfer.uploads import Upload
from memories.views import formatting
from memories.views.forms import RepoField, area, line
from workspaces.auth.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor
from workspaces.tenancy.sharing import heavy

ROWS_PER_PAGE = 50
FILES_SHOWN = 200
SNIPPET = 300
UNLISTED = (Outcome.UNCHANGED, Outcome.REFUSED, Outcome.TICKET)
TONES = {
    **dict.fromkeys([Outcome.ADDED, Outcome.REVIVED], "good"),
    **dict.fromkeys([Outcome.CHANGED, Outcome.PROPOSED, Outcome.HELD], "accent"),
    **dict.fromkeys([Outcome.RETIRED, Outcome.SUPERSEDED, Outcome.FLAGGED], "warn"),
}

PAGE = 20


class ImportForm(forms.Form):
    repo: forms.CharField = RepoField(
        required=False,
        widget=line("owner/name, or its address"),
        help_text="The one that these files are about, if any.",
    )

    ANY_DOMAIN = "By repository, or as the files say"

    def __init__(self, *args: Any, actor: Actor) -> None:
        super().__init__(*args)
        choices = [(domain.slug, domain.name) for domain in actor.domains.values()]
        self.fields["domain"] = forms.ChoiceField(required=False, choices=[("", self.ANY_DOMAIN), *choices])


class ExportForm(ImportForm):
    repo = forms.CharField(label="Repository", required=False, widget=line("All, or owner/name"))

    ANY_DOMAIN = "All that you can read"


class ProposalForm(forms.Form):
    title = forms.CharField(widget=line("", **{"data-key": "e"}))
    body = forms.CharField(widget=area(6))
    why = forms.CharField(required=False, widget=area(3))
    paths = forms.CharField(required=False, widget=area(2, "One a line"))
    kind = forms.ChoiceField(choices=Kind.choices)

    def clean_paths(self) -> list[str]:
        return self.cleaned_data["paths"].splitlines()


# What an import's page lists: its files, and each memory with what became or would become of it.


@dataclass(frozen=True)
class Row:
    item: Item
    # The text that is yet to be written, or else the memory as it is.
    fields: dict[str, Any]
    memory: Memory | None
    # Where it goes, if there is more than one place.
    domain: str

    @property
    def tone(self) -> str:
        return TONES.get(Outcome(self.item.outcome), "plain")

    @property
    def snippet(self) -> str:
        return formatting.plain(self.fields["body"][:SNIPPET])

    @property
    def html(self) -> str:
        return formatting.render(self.fields["body"])


def _report(job: Import, query: QueryDict) -> dict[str, Any]:
    if job.is_busy:
        return {}
    chosen = query.get("outcome", "")
    items = apply.counted(job).exclude(outcome__in=UNLISTED)
    items = items.filter(outcome=chosen) if chosen in Outcome.values else items
    items = items.select_related("file").defer("file__data").order_by("file__path", "task", "place")
    page = Paginator(items, ROWS_PER_PAGE).get_page(query.get("page"))
    memories = Memory.objects.in_bulk([item.memory_id for item in page])
    troubled = Q(state=File.State.FAILED) | Q(problem_count__gt=0)
    partly = Q(state=File.State.SKIPPED) | Q(notice_count__gt=0)
    rank = Case(When(troubled, then=0), When(partly, then=1), default=2)
    return {
        "page": page,
        "rows": [row for item in page if (row := _row(job, item, memories.get(item.memory_id)))],
        "files": job.files.defer("data").order_by(rank, "path")[:FILES_SHOWN],
        "file_count": job.files.count(),
        "trouble_count": job.files.filter(troubled).count(),
        "remark_count": job.files.filter(partly).count(),
        "tally": [(outcome, count, outcome not in UNLISTED) for outcome, count in job.tally],
        "chosen": chosen,
        "can_start": job.has_effect or job.counts.get(Outcome.UNCHANGED),
        "replaces": job.counts.get(Outcome.RETIRED) or job.counts.get(Outcome.CHANGED),
    }


def _row(job: Import, item: Item, memory: Memory | None) -> Row | None:
    payload = item.record
    fields = payload.get("lesson") or payload.get("memory") or (memory and memory.content)
    return Row(item, fields, memory, _domain(job, payload, memory)) if fields else None


def _domain(job: Import, payload: dict[str, Any], memory: Memory | None) -> str:
    domains = scope.current().domains
    named = "" if job.is_domain_chosen else payload.get("domain") or payload.get("lesson", {}).get("domain")
    slug = memory.domain.slug if memory else named or domains[job.domain_id].slug
    domain = next((one for one in domains.values() if one.slug == slug), None)
    if domain is None:
        return f"{slug} (new)"
    return f"{domain.name} (restricted)" if domain.is_restricted else domain.name if len(domains) > 1 else ""


class InMemory(MemoryFileUploadHandler):
    """Django would spool a large upload to this node's disk, which may be outside the workspace's region."""

    def handle_raw_input(self, *args: Any, **kwargs: Any) -> None:
        self.activated = True


# The token is checked below: reading it reads the upload, which needs its handler, and a member, first.
@heavy("POST")
@csrf_exempt
@requires(Role.MEMBER)
def imports(request: MemberRequest) -> HttpResponseBase:
    request.upload_handlers = [InMemory(request)]
    try:
        return _imports(request)
    except TooManyFilesSent:
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        raise Invalid(f"That is more than {most} files. Zip their folder, and send the zip.") from None


vars(imports)["body_megabytes"] = IMPORT_MEGABYTES


@csrf_protect
def _imports(request: MemberRequest) -> HttpResponse:
    form = ImportForm(request.POST if request.method == "POST" else None, actor=request.actor)
    if form.is_valid():
        with refusals_on(form):
            job = actions.begin(_upload(request), form.cleaned_data, actor=request.actor, preview=True)
            return redirect(job)
    past = actions.visible(request.actor).order_by("-created_at")
    context = {"form": form, "page": Paginator(past, PAGE).get_page(request.GET.get("page"))}
    return render(request, "transfer/imports.html", context | {"megabytes": IMPORT_MEGABYTES})


def _upload(request: MemberRequest) -> Upload:
    upload, files = Upload(), request.FILES.getlist("files")
    if not files:
        raise Invalid("Choose at least one file.")
    for file in files:
        upload.add(file.name or "", file.read())
    if len(files) > 1:
        upload.name += f" and {len(files) - 1} more"
    return upload


@requires(Role.MEMBER)
def one_import(request: MemberRequest, import_id: UUID) -> HttpResponse:
    job = actions.find(import_id, actor=request.actor)
    if request.htmx.trigger == "progress":
        if not job.is_busy:
            return HttpResponseClientRefresh()
        return render(request, "transfer/_progress.html", {"job": job})
    if job.is_harvest and job.state == Import.State.PREVIEW:
        return _proposals(request, job, request.GET.get("item", ""))
    return render(request, "transfer/import.html", {"job": job, **_report(job, request.GET)})


def _proposals(
    request: MemberRequest, job: Import, chosen: str, form: ProposalForm | None = None
) -> HttpResponse:
    """The chosen one, or else the first that waits."""
    items = list(proposals.of(job))
    waiting = [item for item in items if "decision" not in item.record]
    accepted = sum(item.record.get("decision") == proposals.ACCEPTED for item in items)
    context = {"job": job, "items": items, "undecided": len(waiting), "accepted": accepted}
    if current := next((item for item in items if str(item.pk) == chosen), next(iter(waiting), None)):
        place, shown = items.index(current), current.wording | {"paths": "\n".join(current.wording["paths"])}
        context |= {
            "current": current,
            "token": proposals.token(current),
            "form": form or ProposalForm(initial=shown),
        }
        context |= {"previous": place and items[place - 1], "following": next(iter(items[place + 1 :]), None)}
    return render(request, "transfer/proposals.html", context)


@requires(Role.MEMBER)
@require_POST
def decide_proposal(request: MemberRequest, import_id: UUID) -> HttpResponse:
    job, form = actions.find(import_id, actor=request.actor), ProposalForm(request.POST)
    item, shown = request.POST.get("item", ""), request.POST.get("seen", "")
    if "drop" in request.POST:
        proposals.decide(job, item, None, shown=shown, actor=request.actor)
        return redirect(job)
    if form.is_valid():
        with refusals_on(form):
            proposals.decide(job, item, form.cleaned_data, shown=shown, actor=request.actor)
            return redirect(job)
    return _proposals(request, job, item, form) if job.is_harvest else redirect(job)


@heavy("POST")
@requires(Role.MEMBER)
@require_POST
def start(request: MemberRequest, import_id: UUID) -> HttpResponse:
    job = actions.find(import_id, actor=request.actor)
    return redirect(actions.start(job, actor=request.actor, plan=request.POST.get("seen", "")[:32]))


@requires(Role.MEMBER)
@require_POST
def discard(request: MemberRequest, import_id: UUID) -> HttpResponse:
    actions.discard(actions.find(import_id, actor=request.actor), actor=request.actor)
    messages.success(request, "The upload is discarded. Nothing was imported.")
    return redirect("imports", request.actor.workspace.slug)


@heavy("POST")
@requires(Role.MEMBER)
@require_POST
def undo(request: MemberRequest, import_id: UUID) -> HttpResponse:
    return redirect(actions.undo(actions.find(import_id, actor=request.actor), actor=request.actor))


@heavy("GET")
@requires(Role.VIEWER)
def export_page(request: MemberRequest) -> HttpResponseBase:
    form = ExportForm(request.GET or None, actor=request.actor)
    if "format" in request.GET and form.is_valid():
        with refusals_on(form):
            return export.export(form.cleaned_data | {"format": request.GET["format"]}, actor=request.actor)
    active = Memory.objects.filter(status=Status.ACTIVE)
    counts = {
        "all": Memory.objects.count(),
        "active": active.count(),
        "pinned": active.filter(pinned=True).count(),
    }
    left_out = export.Selection("", None).domains_left_out
    return render(request, "transfer/export.html", {"form": form, "counts": counts, "left_out": left_out})
