"""The two steps of `lore sync`: ask what the server has, then send a commit's files."""

import zlib
from typing import IO, Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.actions import syncing
from memories.api.base import JSONParser, Route
from memories.api.serializers import Described, optional, strings
from memories.api.views import described
from memories.intake.documents import read_json
from memories.review.drift.listing import OBJECT_ID, Relation
from workspaces.bodies import MEGABYTE
from workspaces.errors import Invalid
from workspaces.models import Role

UNPACKED_MEGABYTES = 64


def mapping(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.CharField(), **options)


class RepositorySerializer(Described):
    repo = serializers.CharField(source="repository.name")
    branch = serializers.CharField(source="repository.branch")
    commit = serializers.CharField(source="repository.commit", help_text="Empty before the first sync.")


class WantedSerializer(RepositorySerializer):
    listed_commit = serializers.CharField(source="repository.listed_commit", help_text="Renames start here.")
    paths = strings(help_text="Files that memories name: send their sketches.")
    blobs = strings(help_text="Earlier versions of those files: send their sketches too.")


class ListingSerializer(Described):
    repo = serializers.CharField()
    branch = serializers.CharField()
    replaces_branch = serializers.BooleanField(default=False, help_text="It is now the main branch.")
    commit = serializers.RegexField(f"^(?:{OBJECT_ID.pattern})$")
    committed_at = serializers.DateTimeField()
    ancestors = strings(required=False, help_text="Newest first.")
    base = optional(help_text="The server's commit, which `relation` is about.")
    relation = serializers.ChoiceField([relation.value for relation in Relation], required=False)
    files = mapping(help_text="From each path to its blob's id.")
    renames = mapping(required=False, allow_null=True, help_text="From old paths to their present ones.")
    renames_since = optional(help_text="The commit that `renames` start from, if it is not `base`.")
    sketches = mapping(required=False, help_text="From blobs' ids to their sketches.")


class SyncedSerializer(RepositorySerializer):
    ignored = serializers.CharField(help_text="Why nothing was changed; empty when the commit was taken.")
    files = serializers.IntegerField(source="repository.file_count")
    anchored = serializers.IntegerField(help_text="Memories that name a path of this repository.")
    warnings = serializers.DictField(child=serializers.IntegerField(), help_text="Open ones, by reason.")
    indexing = serializers.IntegerField(help_text="Memories that the worker has yet to check.")
    notices = strings()


class GzipParser(JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        is_packed = parser_context["request"].headers.get("Content-Encoding", "").lower() == "gzip"
        return read_json(_unpack(stream.read()) if is_packed else stream.read())


class Sync(Route):
    rules = {"GET": Role.MEMBER, "POST": Role.MEMBER}
    parser_classes = [GzipParser]
    body_megabytes = 20

    @extend_schema(parameters=[OpenApiParameter("repo", required=True)])
    @described("begin_sync", None, {200: WantedSerializer})
    def get(self, request: Request) -> Response:
        """Where the last sync ended, and which files the server would like sketches of."""
        wanted: Any = syncing.begin_sync(request.query_params.get("repo"), actor=self.actor)
        return Response(WantedSerializer(wanted).data)

    @described("sync", ListingSerializer, {200: SyncedSerializer})
    def post(self, request: Request) -> Response:
        """The files of one commit of the main branch, as JSON or gzipped JSON. 409 means: begin again."""
        synced: Any = syncing.sync(request.data, actor=self.actor)
        return Response(SyncedSerializer(synced).data)


def _unpack(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        body = unpacker.decompress(packed, UNPACKED_MEGABYTES * MEGABYTE + 1)
    except zlib.error:
        raise Invalid("The body is not gzip, though Content-Encoding says so.") from None
    if len(body) > UNPACKED_MEGABYTES * MEGABYTE:
        raise Invalid(f"Unpacked, the body is over the limit of {UNPACKED_MEGABYTES} MB.")
    if not unpacker.eof:
        raise Invalid("The gzipped body is cut short. Send it again.")
    return body
