"""`lore sync`, `lore check`, and the forges' webhooks."""

import hmac
import zlib
from typing import IO, Any
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import JSONParser, Route, described
from memories.api.serializers import Described, optional, strings
from memories.drift import actions
from memories.drift.check import CHANGES, TOUCHED, Affected
from memories.drift.models import BranchWork, NameAnchor
from memories.drift.sync import OBJECT_ID, Relation
from memories.repositories.actions import webhook_secret
from memories.repositories.models import Repository
from memories.review.models import DRIFT
from memories.teamwork import webhooks
from memories.validation.reader import read_json
from workspaces.auth.access import Rule, declare
from workspaces.auth.limits import MEGABYTE
from workspaces.errors import Denied, Invalid, Missing, Refusal
from workspaces.models import Role, Workspace
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor

UNPACKED_MEGABYTES = 64

NO_SUCH_WEBHOOK = "There is no such webhook. An admin of the workspace can make one in its settings."


# The two steps of `lore sync`: ask what the server has, then send a commit's files.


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
    heavy_methods = ("POST",)
    parser_classes = [GzipParser]
    body_megabytes = 20

    @extend_schema(parameters=[OpenApiParameter("repo", required=True)])
    @described("begin_sync", None, {200: WantedSerializer})
    def get(self, request: Request) -> Response:
        """Starts `lore sync`: returns the last synced commit, and the files that memories name."""
        wanted: Any = actions.begin_sync(request.query_params.get("repo"), actor=self.actor)
        return Response(WantedSerializer(wanted).data)

    @described("sync", ListingSerializer, {200: SyncedSerializer})
    def post(self, request: Request) -> Response:
        """Sends the file list of a commit on the main branch, as JSON or gzipped JSON. After 409, start
        again.
        """
        synced: Any = actions.sync(request.data, actor=self.actor)
        return Response(SyncedSerializer(synced).data)


# Then what only a clone can find out: which names the code has, and what became of branches.


class NameSerializer(Described):
    kind = serializers.CharField(help_text="code, word, flag, script, target or package.")
    name = serializers.CharField(source="text")


class NameStateSerializer(Described):
    kind = serializers.CharField()
    name = serializers.CharField()
    since = optional(help_text="The commit of which the asked state holds.")
    state = serializers.ChoiceField(NameAnchor.State.choices)
    witness = optional(help_text="A file that has it.")
    files = strings(required=False, help_text="The few files that define it.")


class NameAnswerSerializer(NameStateSerializer):
    was = serializers.CharField(help_text="The state that was asked about.")
    gone_in = optional()
    new_name = optional()


class BranchAnswerSerializer(Described):
    id = serializers.CharField(help_text="The memory's.")
    state = serializers.ChoiceField(BranchWork.State.choices)
    active_at = serializers.DateTimeField(required=False, help_text="Of the branch's last commit.")
    edited = strings(required=False, help_text="Named files with changes that are not committed.")
    is_unrelated = serializers.BooleanField(required=False)
    trace = serializers.DictField(required=False, help_text="Ids and hashes by which its work is recognised.")


class QuestionsSerializer(RepositorySerializer):
    names = NameStateSerializer(many=True)
    branches = serializers.ListField(
        child=serializers.DictField(), help_text="One for each memory from a branch."
    )


class AnswersSerializer(Described):
    repo = serializers.CharField()
    commit = optional(help_text="With names: the one whose files were sent last.")
    names = NameAnswerSerializer(many=True, required=False)
    branches = BranchAnswerSerializer(many=True, required=False)


class Questions(Route):
    rules = {"GET": Role.MEMBER, "POST": Role.MEMBER}
    heavy_methods = ("POST",)
    parser_classes = [GzipParser]
    body_megabytes = 20

    @extend_schema(parameters=[OpenApiParameter("repo", required=True), OpenApiParameter("memory")])
    @described("sync_questions", None, {200: QuestionsSerializer})
    def get(self, request: Request) -> Response:
        """Lists the code names and branches that the client should look for in the synced commit."""
        query = request.query_params
        asked = actions.questions(query.get("repo"), query.get("memory", ""), actor=self.actor)
        # They are plain already, and there may be tens of thousands.
        about: Any = asked
        return Response(
            {**RepositorySerializer(about).data, "names": asked.names, "branches": asked.branches}
        )

    @described("sync_answers", AnswersSerializer, {200: SyncedSerializer})
    def post(self, request: Request) -> Response:
        """Sends what the client found out about those names and branches. After 409, sync again."""
        synced: Any = actions.answer_questions(request.data, actor=self.actor)
        return Response(SyncedSerializer(synced).data)


# The two steps of `lore check`: ask which names memories give, then send what the change does.


class NamesSerializer(RepositorySerializer):
    names = NameSerializer(many=True)


class FileChangeSerializer(Described):
    path = serializers.CharField(help_text="A folder's ends in a slash.")
    change = serializers.ChoiceField(CHANGES)
    new_path = optional()


class NameChangeSerializer(NameSerializer):
    is_gone = serializers.BooleanField(default=False)
    new_name = optional()
    path = optional()
    line = serializers.IntegerField(required=False, allow_null=True)


class ChangeSerializer(Described):
    repo = serializers.CharField()
    files = FileChangeSerializer(many=True, required=False)
    namesakes = strings(required=False, help_text="Other files that are called like a changed one.")
    names = NameChangeSerializer(many=True, required=False)


class CauseSerializer(Described):
    reason = serializers.CharField()
    detail = serializers.CharField()
    path = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)


class AffectedSerializer(Described):
    id = serializers.CharField(source="memory.short_id")
    reasons = strings(help_text=f"Of: {', '.join([*DRIFT, TOUCHED])}.")
    outdated = serializers.BooleanField(source="is_outdated")
    title = serializers.CharField(
        help_text="Empty in a restricted domain, whose details name nothing either."
    )
    url = serializers.SerializerMethodField()
    details = CauseSerializer(many=True)

    def get_url(self, affected: Affected) -> str:
        return settings.SITE_URL + affected.memory.get_absolute_url()


class CheckedSerializer(Described):
    repo = serializers.CharField()
    memories = AffectedSerializer(many=True)


class Check(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.VIEWER}
    heavy_methods = ("POST",)
    parser_classes = [GzipParser]
    body_megabytes = 20

    @extend_schema(parameters=[OpenApiParameter("repo", required=True)])
    @described("begin_check", None, {200: NamesSerializer})
    def get(self, request: Request) -> Response:
        """Starts `lore check`: lists the code names that this repository's memories mention."""
        asked: Any = actions.begin_check(request.query_params.get("repo"), actor=self.actor)
        return Response(NamesSerializer(asked).data)

    @described("check", ChangeSerializer, {200: CheckedSerializer})
    def post(self, request: Request) -> Response:
        """Lists the memories that a change touches or makes outdated. Nothing is stored."""
        repository, affected = actions.check_change(request.data, actor=self.actor)
        checked: Any = {"repo": repository.name, "memories": affected}
        return Response(CheckedSerializer(checked).data)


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


# Events from GitHub and GitLab. They carry no key: the repository's own secret vouches for them.


@csrf_exempt
@require_POST
def webhook(request: HttpRequest, workspace_id: UUID, repository_id: UUID) -> JsonResponse:
    try:
        workspace = Workspace.objects.filter(pk=workspace_id).first()
        if workspace is None:
            raise Missing(NO_SUCH_WEBHOOK)
        with scope.enter(Actor.system(workspace)):
            return _deliver(request, repository_id)
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status, headers=refusal.headers)


declare(webhook, Rule.SIGNATURE)
vars(webhook)["body_megabytes"] = 20


def _deliver(request: HttpRequest, repository_id: UUID) -> JsonResponse:
    """What is of no use is still a success, since forges switch off a webhook that keeps failing."""
    repository = Repository.objects.filter(pk=repository_id).first()
    if repository is None or not repository.has_webhook:
        raise Missing(NO_SUCH_WEBHOOK)
    if not _is_signed(request, webhook_secret(repository)):
        raise Denied(
            "The signature or token is missing or wrong. Give GitHub or GitLab this webhook's secret."
        )
    event = request.headers.get("X-GitHub-Event") or request.headers.get("X-Gitlab-Event", "push")
    receipt = webhooks.receive(repository, event, request.body)
    answer = {"ignored": receipt.ignored, "notices": receipt.notices}
    return JsonResponse(answer, status=202 if receipt.is_held else 200)


def _is_signed(request: HttpRequest, secret: str) -> bool:
    if signature := request.headers.get("X-Hub-Signature-256"):
        digest = hmac.new(secret.encode(), request.body, "sha256").hexdigest()
        return constant_time_compare(signature, f"sha256={digest}")
    return constant_time_compare(request.headers.get("X-Gitlab-Token", ""), secret)
