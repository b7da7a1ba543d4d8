from django.http import HttpResponseBase
from django.shortcuts import render

from memories.models import Memory, Status
from memories.pages.transfer.forms import ExportForm
from memories.transfer import exporting
from memories.transfer.formats.selection import Selection
from workspaces.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role


@requires(Role.VIEWER)
def export(request: MemberRequest) -> HttpResponseBase:
    form = ExportForm(request.GET or None, actor=request.actor)
    if "format" in request.GET and form.is_valid():
        with refusals_on(form):
            return exporting.export(
                form.cleaned_data | {"format": request.GET["format"]}, actor=request.actor
            )
    active = Memory.objects.filter(status=Status.ACTIVE)
    counts = {
        "all": Memory.objects.count(),
        "active": active.count(),
        "pinned": active.filter(pinned=True).count(),
    }
    left_out = Selection("", None).domains_left_out
    return render(request, "transfer/export.html", {"form": form, "counts": counts, "left_out": left_out})
