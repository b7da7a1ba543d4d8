"""The routes that `lore hook` calls."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.api.base import Route, described
from memories.api.serializers import Described, optional, repository, strings
from memories.repositories import names
from memories.teamwork import anchored
from memories.teamwork.hooks.actions import handle_event
from memories.teamwork.hooks.events import CLIENTS, MOST_PATHS, PATH_LIMIT, USAGE, EventKind
from memories.teamwork.runs.actions import hook_status
from memories.validation.reader import Reader
from workspaces.models import Role


class HookEventSerializer(Described):
    client = serializers.ChoiceField(list(CLIENTS))
    session = serializers.CharField(help_text="The client's own id. With the person, it names the run.")
    event = serializers.ChoiceField([kind.value for kind in EventKind])
    event_id = optional(help_text="The same in both firings of an event that is fired twice.")
    agent = optional(help_text="A subagent's id.")
    repo = repository()
    branch = optional()
    commit = optional()
    model = optional()
    fresh = serializers.BooleanField(default=False, help_text="The context is new, compacted or cleared.")
    text = optional(help_text="The prompt, or the failed command with its output.")
    paths = strings(
        PATH_LIMIT, required=False, max_length=MOST_PATHS, help_text="The files that were read or edited."
    )
    commands = strings(
        PATH_LIMIT,
        required=False,
        max_length=MOST_PATHS,
        help_text="On `command`: those of `hooks/anchors` that the agent runs.",
    )
    loaded = strings(
        PATH_LIMIT,
        required=False,
        max_length=MOST_PATHS,
        help_text="Files, and folders ending in /, that the client loads anyway.",
    )
    tool = optional(help_text="The Teamlore tool that is about to be called.")
    arguments = serializers.DictField(required=False)
    continued = serializers.BooleanField(default=False, help_text="A stop hook has already made it go on.")
    silent = serializers.BooleanField(
        default=False, help_text="No answer is wanted, as at a headless `stop`."
    )
    nested = serializers.BooleanField(
        default=False, help_text="`repo` is a submodule or another clone within the agent's project."
    )
    with_brief = serializers.BooleanField(
        default=False, help_text="If this is the run's first `prompt`, its answer begins with the brief."
    )
    missed_brief = serializers.BooleanField(
        default=False, help_text="The brief did not arrive in time, so this answer is to begin with it."
    )
    shell_tied = serializers.BooleanField(
        default=False, help_text="On Gemini CLI's `start`: `lore` in its shell will name this session."
    )
    usage = serializers.DictField(
        child=serializers.IntegerField(), required=False, help_text=f"Running totals: {', '.join(USAGE)}."
    )


class HookReplySerializer(Described):
    run = serializers.UUIDField()
    context = serializers.CharField(help_text="For the model.")  # type: ignore[assignment]
    request = serializers.CharField(help_text="On `stop`: asks the model to go on, once.")
    notice = serializers.CharField(help_text="For the person.")
    anchors = serializers.CharField(help_text="The present `version` of `hooks/anchors`, or nothing.")


class AnchorsSerializer(Described):
    version = serializers.CharField()
    paths = strings(help_text="Files, and folders without their last slash.")
    globs = strings()
    commands = strings(help_text="Each is a program, and words that its line must have.")


class AnchorsQuerySerializer(Described):
    repo = repository()


class HookStatusSerializer(Described):
    repositories = strings(help_text="Those that were synced, or that a memory names.")
    other_names = strings(help_text="Those of their forks, and their earlier ones.")
    roots = strings(help_text="Their first commits.")
    repo = serializers.CharField(help_text="The name of the one that `Lore-Checkout` describes.")
    notices = strings()
    workspace = serializers.CharField()
    person = serializers.CharField()
    role = serializers.CharField()
    last_events = serializers.DictField(child=serializers.DateTimeField(), help_text="By client.")


class Hooks(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.VIEWER}

    @described("hook_status", None, {200: HookStatusSerializer})
    def get(self, request: Request) -> Response:
        """Returns the repositories that the workspace knows, and when your hooks last called."""
        return Response(hook_status(self.actor))

    @described("hook_event", HookEventSerializer, {200: HookReplySerializer})
    def post(self, request: Request) -> Response:
        """Takes one event from an agent's hooks, and returns what to tell the agent."""
        reply = handle_event(request.data, actor=self.actor)
        return Response(vars(reply) | {"run": reply.run.pk})


class Anchors(Route):
    rules = {"GET": Role.VIEWER}

    @extend_schema("hook_anchors", parameters=[AnchorsQuerySerializer], responses={200: AnchorsSerializer})
    def get(self, request: Request) -> Response:
        """Lists the files and commands that a repository's memories are about. Hooks send no others."""
        repo = names.known_repo(Reader(request.query_params.dict()).repo()) or self.actor.repo
        return Response(anchored.index(repo, actor=self.actor))
