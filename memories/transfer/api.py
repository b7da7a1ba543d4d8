"""Imports and exports, over REST."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import NewestFirst, Route, described
from memories.api.serializers import Described, strings
from memories.client.notes.files import IMPORT_MEGABYTES
from memories.transfer import actions, export
from memories.transfer.models import File, Import, Outcome
from memories.transfer.uploads import Upload
from memories.validation.reader import Reader
from workspaces.errors import Invalid
from workspaces.models import Role
from workspaces.seen import MovedOn

CountsSerializer = type(
    "CountsSerializer", (Described,), {name: serializers.IntegerField(default=0) for name in Outcome.values}
)

REPO, DOMAIN = OpenApiParameter("repo"), OpenApiParameter("domain")


class ImportedFileSerializer(serializers.ModelSerializer[File]):
    state = serializers.CharField(help_text=f"One of: {', '.join(File.State.values)}.")
    memories = serializers.IntegerField(source="found", help_text="How many it holds, new or not.")
    problems = strings(help_text=f"The first {File.MOST_PROBLEMS} entries left out, with the cause.")
    notices = strings()

    class Meta:
        model = File
        fields = [
            *("path", "state", "moved_to", "format", "memories", "reason"),
            *("problems", "problem_count", "notices", "notice_count"),
        ]


class ImportSerializer(serializers.ModelSerializer[Import]):
    state = serializers.CharField(help_text=f"One of: {', '.join(Import.State.values)}.")
    author = serializers.CharField(source="author_name")
    busy = serializers.BooleanField(source="is_busy", help_text="Ask again until this is false.")
    progress = serializers.FloatField(help_text="Of the present state, from 0 to 1.")
    counts = CountsSerializer(help_text="Memories by outcome; in a preview, as foreseen.")
    url = serializers.SerializerMethodField(help_text="Its page.")

    class Meta:
        model = Import
        fields = [
            *("id", "name", "repo", "state", "busy", "progress", "counts", "not_undone", "error"),
            *("still_imported", "has_moved_on", "author", "created_at", "url"),
        ]

    def get_url(self, job: Import) -> str:
        return settings.SITE_URL + job.get_absolute_url()


class ImportWithFilesSerializer(ImportSerializer):
    files = serializers.SerializerMethodField()
    left_out = strings(help_text="Files of a zip that could hold memories, and were not read.")

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "files", "left_out", "left_out_count"]

    @extend_schema_field(ImportedFileSerializer(many=True))
    def get_files(self, job: Import) -> Any:
        return ImportedFileSerializer(job.files.defer("data"), many=True).data


class SourcesSerializer(Described):
    paths = strings()
    sketches = serializers.DictField(child=serializers.CharField(), help_text="To find a moved file by.")
    folders = strings(help_text="Imported whole. `.` stands for the engineering docs.")
    commits = strings(help_text="Those that have become memories.")
    harvested = strings(help_text="What `lore harvest` has read.")


ANSWERS = dict.fromkeys([200, 202], ImportWithFilesSerializer)
EXPORTS: dict[Any, Any] = {
    (200, form.content_type.partition(";")[0]): OpenApiTypes.BINARY for form in export.FORMATS.values()
}


class Imports(ListModelMixin, Route):
    rules = {"GET": Role.MEMBER, "POST": Role.MEMBER}
    heavy_methods = ("POST",)
    body_megabytes = IMPORT_MEGABYTES
    serializer_class = ImportSerializer  # type: ignore[assignment]
    pagination_class = NewestFirst

    def get_queryset(self) -> QuerySet[Import]:  # type: ignore[override]
        return actions.visible(self.actor)

    @described("list_imports", None, {200: ImportSerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Lists your imports, newest first. A curator sees everyone's."""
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
        """Imports the body, which is one file or a zip. 202 means that it goes on in the background."""
        if request.content_type.startswith("multipart/"):
            raise Invalid("Send the file itself as the body, as `curl --data-binary @FILE` does.")
        query, upload = request.query_params.dict(), Upload()
        preview = Reader(query).choice("preview", ["true", "false"]) == "true"
        upload.add(query.get("name", ""), request.stream.read() if request.stream else b"")
        return _answer(actions.begin(upload, query, actor=self.actor, preview=preview))


class Sources(Route):
    rules = {"GET": Role.MEMBER}

    @extend_schema(parameters=[REPO, OpenApiParameter("folder"), OpenApiParameter("checkout", bool)])
    @described("imported_sources", None, {200: SourcesSerializer})
    def get(self, request: Request) -> Response:
        """Lists the files that were imported from a folder, or from any checkout of a repository."""
        return Response(actions.sources(request.query_params.dict(), actor=self.actor))


class OneImport(Route):
    rules = {"GET": Role.MEMBER}

    @described("read_import", None, {200: ImportWithFilesSerializer})
    def get(self, request: Request, import_id: UUID) -> Response:
        """Returns an import's progress and results."""
        return Response(ImportWithFilesSerializer(actions.find(import_id, actor=self.actor)).data)


class Discard(Route):
    rules = {"POST": Role.MEMBER}

    @described("discard_import", None, {200: ImportSerializer})
    def post(self, request: Request, import_id: UUID) -> Response:
        """Discards a preview, and the files that were uploaded for it."""
        job = actions.find(import_id, actor=self.actor)
        actions.discard(job, actor=self.actor)
        return Response(ImportSerializer(job).data)


class Start(Route):
    rules = {"POST": Role.MEMBER}
    heavy_methods = ("POST",)

    @described("start_import", None, ANSWERS)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Starts a previewed import. If it would now do something else, it answers 409 with a new preview."""
        job = actions.start(actions.find(import_id, actor=self.actor), actor=self.actor)
        if job.state == Import.State.PREVIEW:
            raise MovedOn(
                "Nothing was changed: it would no longer do what its preview showed. Read it again."
            )
        return _answer(job)


class Undo(Route):
    rules = {"POST": Role.MEMBER}
    heavy_methods = ("POST",)

    @described("undo_import", None, ANSWERS)
    def post(self, request: Request, import_id: UUID) -> Response:
        """Undoes an import, except for memories that someone has worked on since."""
        return _answer(actions.undo(actions.find(import_id, actor=self.actor), actor=self.actor))


class Export(Route):
    rules = {"GET": Role.VIEWER}
    heavy_methods = ("GET",)

    @extend_schema(parameters=[OpenApiParameter("format", enum=list(export.FORMATS)), REPO, DOMAIN])
    @described("export", None, EXPORTS)
    def get(self, request: Request) -> HttpResponseBase:
        """Exports all that the key can read. JSONL, the default, has the history and can be imported
        again.
        """
        return export.export(request.query_params.dict(), actor=self.actor)


def _answer(job: Import) -> Response:
    return Response(ImportWithFilesSerializer(job).data, status=202 if job.is_busy else 200)
