from rest_framework import serializers

from memories.api.serializers import (
    Described,
    MemorySerializer,
    NearMatchSerializer,
    optional,
    repository,
    strings,
)
from memories.intake.drafts import MOST_PATHS, TITLE_LIMIT
from memories.models import CONTENT_FIELDS, Revision
from memories.teamwork import recalling
from memories.teamwork.brief.giving import BUDGET, LEAST_BUDGET, MOST_BUDGET
from memories.teamwork.models import Entry, Presence, Priority, State, Ticket, Type
from memories.teamwork.tickets import drafts

ASSIGNEE = "A member's e-mail address or name, `me`, or `nobody`."
AGENT = "A name that tells apart agents which share a run, or a key and a client."


class TicketSerializer(serializers.ModelSerializer[Ticket]):
    id = serializers.CharField(source="__str__", help_text="Such as T-12.")
    domain = serializers.CharField(source="domain.slug")
    author = serializers.CharField(source="author_name")
    assignee = serializers.CharField(source="assignee_name", help_text="Empty while nobody has it.")

    class Meta:
        model = Ticket
        fields = [
            *("id", "title", "body", "type", "priority", "state", "repo", "domain"),
            *("assignee", "agent", "author", "created_at", "updated_at", "closed_at"),
        ]
        read_only_fields = fields


class TicketEntrySerializer(serializers.ModelSerializer[Entry]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Entry
        fields = ["author", "client", "change", "comment", "created_at"]
        read_only_fields = fields


class WholeTicketSerializer(TicketSerializer):
    memories = NearMatchSerializer(many=True)
    history = TicketEntrySerializer(many=True, source="entries")
    notices = strings(default=list, help_text="What was redacted, and on closing the request for a lesson.")

    class Meta(TicketSerializer.Meta):
        fields = [*TicketSerializer.Meta.fields, "memories", "history", "notices"]


class TicketFilterSerializer(Described):
    state = serializers.ChoiceField(State.choices, required=False)
    priority = serializers.ChoiceField(Priority.choices, required=False)
    type = serializers.ChoiceField(Type.choices, required=False)
    repo = repository()
    assignee = optional(help_text=ASSIGNEE)
    domain = optional()


class TicketDraftSerializer(TicketFilterSerializer):
    title = serializers.CharField(max_length=TITLE_LIMIT)
    body = optional(max_length=drafts.BODY_LIMIT)
    comment = optional(max_length=drafts.COMMENT_LIMIT)
    memories = strings(required=False, max_length=drafts.MOST_LINKS, help_text="Ids of memories to link.")


class AgentSerializer(Described):
    agent = optional(help_text=AGENT)


class ClaimSerializer(AgentSerializer):
    comment = optional(max_length=drafts.COMMENT_LIMIT)


class NextClaimSerializer(ClaimSerializer):
    priority = serializers.ChoiceField(Priority.choices, required=False)
    type = serializers.ChoiceField(Type.choices, required=False)
    repo = repository()
    domain = optional()


class PresenceSerializer(serializers.ModelSerializer[Presence]):
    person = serializers.CharField(source="author_name")
    run = serializers.UUIDField(source="run_id", allow_null=True)
    ticket = serializers.CharField(allow_null=True, help_text="The one that it has claimed.")
    paths = strings()
    expires_at = serializers.DateTimeField()

    class Meta:
        model = Presence
        fields = [
            *("person", "agent", "client", "run", "task", "ticket"),
            *("repo", "branch", "paths", "seen_at", "expires_at"),
        ]
        read_only_fields = fields


class PresenceListSerializer(Described):
    results = PresenceSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class CheckInSerializer(AgentSerializer):
    task = optional(max_length=TITLE_LIMIT)
    repo = repository()
    branch = optional()
    paths = strings(required=False, max_length=MOST_PATHS)


class OverlapSerializer(Described):
    paths = strings()
    other = PresenceSerializer()


class CheckedInSerializer(Described):
    presence = PresenceSerializer()
    overlaps = OverlapSerializer(many=True)
    notices = strings()


class RepoSerializer(Described):
    repo = repository()


class BriefQuerySerializer(RepoSerializer):
    budget = serializers.IntegerField(min_value=LEAST_BUDGET, max_value=MOST_BUDGET, default=BUDGET)


class BriefSerializer(Described):
    repo = serializers.CharField()
    text = serializers.CharField(help_text="As an agent reads it. Empty when there is nothing to say.")
    tokens = serializers.IntegerField(help_text="An estimate.")
    rules = MemorySerializer(many=True)
    decisions = MemorySerializer(many=True)
    recent = MemorySerializer(many=True)
    working = PresenceSerializer(many=True)
    tickets = TicketSerializer(many=True)


class RecallSerializer(Described):
    ids = strings(max_length=recalling.MOST_AT_ONCE, help_text="Ids, topics, or `project/*`.")
    revision = serializers.IntegerField(required=False, min_value=1)


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Revision
        fields = ["number", *CONTENT_FIELDS, "author", "created_at"]
        read_only_fields = fields


class RecalledSerializer(Described):
    results = MemorySerializer(many=True)
    next = serializers.URLField(allow_null=True)
    revision = RevisionSerializer(allow_null=True, help_text="The earlier text that was asked for.")
    notices = strings()
