"""The lists of memories, of revisions and of reactions."""

from rest_framework import serializers

from memories.api.serializers import Described, MemorySerializer, optional
from memories.filters import ORDERS
from memories.models import CONTENT_FIELDS, Reaction, Revision


class ListingSerializer(Described):
    q = optional(help_text="Only close matches of this search, at most 500.")
    sort = serializers.ChoiceField(list(ORDERS), required=False)
    offset = serializers.IntegerField(
        min_value=0, required=False, help_text="With `sort`, in place of `cursor`."
    )


class ListedSerializer(MemorySerializer):
    times_served = serializers.IntegerField()
    times_helped = serializers.IntegerField()

    class Meta(MemorySerializer.Meta):
        fields = [*MemorySerializer.Meta.fields, "times_served", "times_helped"]


class ListedRevisionSerializer(serializers.ModelSerializer[Revision]):
    author = serializers.CharField(source="author_name")
    state = serializers.CharField(help_text="`current`, `earlier`, `proposed` or `declined`.")

    class Meta:
        model = Revision
        fields = ["id", "number", "state", *CONTENT_FIELDS, "author", "client", "created_at"]
        read_only_fields = fields


class PastReactionSerializer(serializers.ModelSerializer[Reaction]):
    author = serializers.CharField(source="author_name")
    revision = serializers.IntegerField(source="revision.number", allow_null=True)

    class Meta:
        model = Reaction
        fields = ["id", "verdict", "note", "revision", "author", "client", "created_at"]
        read_only_fields = fields
