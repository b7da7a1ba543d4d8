from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import TooManyFilesSent
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from memories.client.note_files import IMPORT_MEGABYTES
from memories.pages.transfer import report
from memories.pages.transfer.forms import ImportForm
from memories.transfer import importing
from memories.transfer.uploads import Upload
from workspaces.access import MemberRequest, requires
from workspaces.errors import Invalid
from workspaces.forms import refusals_on
from workspaces.models import Role

PAGE = 20


class InMemory(MemoryFileUploadHandler):
    """Django would spool a large upload to this node's disk, which may be outside the workspace's region."""

    def handle_raw_input(self, *args: Any, **kwargs: Any) -> None:
        self.activated = True


# The token is checked below: reading it reads the upload, which needs its handler, and a member, first.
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
            return redirect(
                importing.begin(_upload(request), form.cleaned_data, actor=request.actor, preview=True)
            )
    past = importing.visible(request.actor).order_by("-created_at")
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
    job = importing.find(import_id, actor=request.actor)
    if request.htmx.trigger == "progress":
        return (
            render(request, "transfer/_progress.html", {"job": job})
            if job.is_busy
            else HttpResponseClientRefresh()
        )
    return render(request, "transfer/import.html", {"job": job, **report.about(job, request.GET)})


@requires(Role.MEMBER)
@require_POST
def start(request: MemberRequest, import_id: UUID) -> HttpResponse:
    job = importing.find(import_id, actor=request.actor)
    return redirect(importing.start(job, actor=request.actor, plan=request.POST.get("seen", "")[:32]))


@requires(Role.MEMBER)
@require_POST
def discard(request: MemberRequest, import_id: UUID) -> HttpResponse:
    importing.discard(importing.find(import_id, actor=request.actor), actor=request.actor)
    messages.success(request, "The upload is discarded. Nothing was imported.")
    return redirect("imports", request.actor.workspace.slug)


@requires(Role.MEMBER)
@require_POST
def undo(request: MemberRequest, import_id: UUID) -> HttpResponse:
    return redirect(importing.undo(importing.find(import_id, actor=request.actor), actor=request.actor))
