from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import NewestFirst, Route
from memories.api.transfer.serializers import ImportSerializer, ImportWithFilesSerializer, SourcesSerializer
from memories.api.views import described
from memories.client.note_files import IMPORT_MEGABYTES
from memories.intake.reader import Reader
from memories.transfer import exporting, importing
from memories.transfer.models import Import
from memories.transfer.uploads import Upload
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.seen import MovedOn

REPO, DOMAIN = OpenApiParameter("repo"), OpenApiParameter("domain")
ANSWERS = dict.fromkeys([200, 202], ImportWithFilesSerializer)
EXPORTS: dict[Any, Any] = {
    (200, form.content_type.partition(";")[0]): OpenApiTypes.BINARY for form in exporting.FORMATS.values()
}


class Imports(ListModelMixin, Route):
    rules = {"GET": Role.MEMBER, "POST": Role.MEMBER}
    body_megabytes = IMPORT_MEGABYTES
    serializer_class = ImportSerializer  # type: ignore[assignment]
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Import]:  # type: ignore[override]
        return importing.visible(self.actor)

    @described("list_imports", None, {200: ImportSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Your own, and for a curator everyone's, newest first."""
        return self.list(request)

    @extend_schema(
        parameters=[
            OpenApiParameter("name", description="The file's path. A zip needs none."),
            OpenApiParameter("preview", bool, description="Change nothing until it is started."),
            REPO,
            DOMAIN,
        ]
    )
    @described("import", {"application/octet-stream": OpenApiTypes.BINARY}, ANSWERS)
    def post(self, request: Request) -> Response:
        """The body is one file, or a zip of files. 202 means that it goes on in the background."""
        if request.content_type.startswith("multipart/"):
            raise Invalid("Send the file itself as the body, as `curl --data-binary @FILE` does.")
        query, upload = request.query_params.dict(), Upload()
        preview = Reader(query).choice("preview", ["true", "false"]) == "true"
        upload.add(query.get("name", ""), request.stream.read() if request.stream else b"")
        return _answer(importing.begin(upload, query, actor=self.actor, preview=preview))


class Sources(Route):
    rules = {"GET": Role.MEMBER}

    @extend_schema(parameters=[REPO, OpenApiParameter("folder"), OpenApiParameter("checkout", bool)])
    @described("imported_sources", None, {200: SourcesSerializer})
    def get(self, request: Request) -> Response:
        """The files that were imported from a client's folder, or from any checkout of the repository."""
        sketches = importing.sources(request.query_params.dict(), actor=self.actor)
        return Response({"paths": list(sketches), "sketches": sketches})


class OneImport(Route):
    rules = {"GET": Role.MEMBER}

    @described("read_import", None, {200: ImportWithFilesSerializer})
    def get(self, request: Request, import_id: UUID) -> Response:
        return Response(ImportWithFilesSerializer(importing.find(import_id, actor=self.actor)).data)


class Discard(Route):
    rules = {"POST": Role.MEMBER}

    @described("discard_import", None, {200: ImportSerializer})
    def post(self, request: Request, import_id: UUID) -> Response:
        """Drops a preview and what was uploaded for it, and answers with what it was."""
        job = importing.find(import_id, actor=self.actor)
        importing.discard(job, actor=self.actor)
        return Response(ImportSerializer(job).data)


class Start(Route):
    rules = {"POST": Role.MEMBER}

    @described("start_import", None, ANSWERS)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Does what a preview foresaw. If that has changed, it answers 409 and is a preview again."""
        job = importing.start(importing.find(import_id, actor=self.actor), actor=self.actor)
        if job.state == Import.State.PREVIEW:
            raise MovedOn(
                "Nothing was changed: it would no longer do what its preview showed. Read it again."
            )
        return _answer(job)


class Undo(Route):
    rules = {"POST": Role.MEMBER}

    @described("undo_import", None, ANSWERS)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Erases what it added and puts back what it changed, except what someone has worked on since."""
        return _answer(importing.undo(importing.find(import_id, actor=self.actor), actor=self.actor))


class Export(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema(parameters=[OpenApiParameter("format", enum=list(exporting.FORMATS)), REPO, DOMAIN])
    @described("export", None, EXPORTS)
    def get(self, request: Request) -> HttpResponseBase:
        """All that the key may read. JSONL, the default, has the history and imports back whole."""
        return exporting.export(request.query_params.dict(), actor=self.actor)


def _answer(job: Import) -> Response:
    return Response(ImportWithFilesSerializer(job).data, status=202 if job.is_busy else 200)
