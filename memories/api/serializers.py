from rest_framework import serializers

from memories.actions.bulk import MOST_AT_ONCE
from memories.actions.decide import Choice
from memories.actions.learn import Outcome
from memories.models import CONTENT_FIELDS, Kind, Memory, Standing, Verdict
from memories.review.models import WARNINGS, Reason
from memories.search.actions import DEFAULT_LIMIT, MOST_HITS
from memories.validation import drafts
from memories.validation.reader import REPO_LIMIT

Described = serializers.Serializer[None]


def optional(**options: object) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, **options)  # type: ignore[arg-type]


def strings(each: int | None = None, **options: object) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(max_length=each), **options)  # type: ignore[arg-type]


def as_member() -> serializers.BooleanField:
    return serializers.BooleanField(required=False, help_text="Acts with a member's rights at most.")


def repository(**options: object) -> serializers.CharField:
    return optional(max_length=REPO_LIMIT, **options)


class WarningSerializer(Described):
    reason = serializers.ChoiceField([*WARNINGS, Reason.OVERDUE])
    detail = serializers.CharField()


class MemorySerializer(serializers.ModelSerializer[Memory]):
    id = serializers.CharField(source="short_id")
    domain = serializers.CharField(source="domain.slug")
    author = serializers.CharField(source="author_name")
    revised_by = serializers.CharField(source="reviser_name", help_text="Empty while it has its first text.")
    standing = serializers.ChoiceField(Standing.choices)
    warnings = WarningSerializer(many=True)
    supersedes = serializers.SerializerMethodField(help_text="The latest memory that this one replaced.")
    superseded_by = serializers.CharField(source="successor.short_id", allow_null=True)

    class Meta:
        model = Memory
        fields = [
            *("id", *CONTENT_FIELDS, "supersedes", "superseded_by", "domain", "status", "version"),
            *("trust", "standing", "people_helped", "pinned", "warnings"),
            *("author", "revised_by", "client", "branch", "commit", "evidence_url", "source", "source_date"),
            *("created_at", "confirmed_at", "verified_at"),
        ]
        read_only_fields = fields

    def get_supersedes(self, memory: Memory) -> str | None:
        latest = max(memory.predecessors.all(), key=lambda one: one.written_at, default=None)
        return latest.short_id if latest else None


class OneMemorySerializer(MemorySerializer):
    sources = strings(help_text="All the imported files that say it.")

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "sources"]


class HitSerializer(MemorySerializer):
    score = serializers.FloatField(help_text="Comparable within one answer only.")
    weak = serializers.BooleanField(help_text="It may have little to do with the query.")

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "score", "weak"]


class AnswerSerializer(Described):
    results = HitSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    notices = strings()


class NamedSerializer(Described):
    id = serializers.CharField(source="short_id")
    title = serializers.CharField()


class NearMatchSerializer(Described):
    id = serializers.CharField(source="memory.short_id")
    title = serializers.CharField(source="memory.title")
    excerpt = serializers.CharField(help_text="The part of its text that bears most on the new memory.")


class WrittenSerializer(MemorySerializer):
    outcome = serializers.ChoiceField([outcome.value for outcome in Outcome])
    near_matches = NearMatchSerializer(
        many=True, help_text="Older memories on the same subject. `settle` says which of them no longer hold."
    )
    notices = strings(help_text="What was redacted, and what became of `supersedes`.")

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "outcome", "near_matches", "notices"]


class ConcernSerializer(Described):
    reason = serializers.ChoiceField(Reason.choices)
    detail = serializers.CharField(source="summary")
    other = serializers.CharField(source="other.short_id", allow_null=True)
    raised_at = serializers.DateTimeField()


class QueuedSerializer(MemorySerializer):
    concerns = ConcernSerializer(many=True, source="queued_concerns")
    served = serializers.IntegerField(help_text="Times in the last 30 days.")

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "concerns", "served", "snoozed_until"]


class QuerySerializer(Described):
    query = serializers.CharField(help_text="Words, a pasted error, or a memory's id or topic.")
    limit = serializers.IntegerField(min_value=1, max_value=MOST_HITS, default=DEFAULT_LIMIT)
    repo = repository(help_text="Prefers this repository's memories and excludes none.")
    paths = strings(
        drafts.PATH_LIMIT,
        required=False,
        max_length=drafts.MOST_PATHS,
        help_text="Prefers memories about these.",
    )
    domain = optional()


class ContentSerializer(Described):
    title = serializers.CharField(max_length=drafts.TITLE_LIMIT)
    body = serializers.CharField(max_length=drafts.BODY_LIMIT)
    why = optional(max_length=drafts.WHY_LIMIT)
    kind = serializers.ChoiceField(Kind.choices, required=False)
    repo = repository()
    paths = strings(drafts.PATH_LIMIT, required=False, max_length=drafts.MOST_PATHS)
    tags = strings(drafts.NAME_LIMIT, required=False, max_length=drafts.MOST_TAGS)
    topic = optional(max_length=drafts.NAME_LIMIT)
    expires_on = serializers.DateField(required=False, allow_null=True)


class NewMemorySerializer(ContentSerializer):
    symptoms = strings(
        drafts.SYMPTOM_LIMIT,
        required=False,
        max_length=drafts.MOST_SYMPTOMS,
        help_text="What someone who needs it would see or ask. They end the body, and each is indexed alone.",
    )
    supersedes = optional(max_length=drafts.NAME_LIMIT)
    domain = optional()
    branch = optional(max_length=drafts.NAME_LIMIT)
    commit = optional(max_length=drafts.COMMIT_LIMIT)
    evidence_url = optional(max_length=drafts.LINK_LIMIT, help_text="Starts with https:// or http://.")
    source = optional(max_length=drafts.PATH_LIMIT, help_text="Where it came from, such as a file.")  # type: ignore[assignment]


class OneNewMemorySerializer(NewMemorySerializer):
    as_member = serializers.BooleanField(
        required=False,
        help_text="Writes as over MCP, where replacing a pinned or verified memory becomes a proposal.",
    )


class CorrectionSerializer(ContentSerializer):
    version = serializers.IntegerField(
        min_value=1, required=False, help_text="Answers 409 if the memory has moved on."
    )
    as_member = as_member()


class NewMemoriesSerializer(Described):
    memories = NewMemorySerializer(many=True, max_length=MOST_AT_ONCE)  # type: ignore[call-arg]


class IdsSerializer(Described):
    ids = strings()
    notices = strings()


class ReactionSerializer(Described):
    verdict = serializers.ChoiceField(Verdict.choices)
    note = optional(max_length=drafts.NOTE_LIMIT)


class SettlementSerializer(Described):
    replaces = strings(required=False, help_text="The ids of memories that no longer hold.")
    both_hold = strings(required=False, help_text="The ids of memories that are still true beside it.")
    as_member = serializers.BooleanField(required=False, help_text="As when learning.")


class ReactedSerializer(MemorySerializer):
    notices = strings()

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "notices"]


class DecisionSerializer(Described):
    decision = serializers.ChoiceField(Choice.values)
    other = optional(help_text="For `supersede` and `merge`: the memory that takes this one's place.")
    assignee = optional(help_text="For `assign`: a member's e-mail address.")
    reason = optional(max_length=drafts.NOTE_LIMIT, help_text="For `decline`: what its author is told.")
    as_member = as_member()


class StatusSerializer(Described):
    memories = serializers.IntegerField(help_text="Active memories.")
    indexing = serializers.IntegerField(help_text="Memories with background work still to do.")
    search = serializers.ChoiceField(["hybrid", "keywords"])


class ErrorSerializer(Described):
    detail = serializers.CharField()
    field = serializers.CharField(required=False)
