from typing import Any

from django.conf import settings
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from memories.api.serializers import Described, strings
from memories.transfer.models import File, Import, Outcome

CountsSerializer = type(
    "CountsSerializer", (Described,), {name: serializers.IntegerField(default=0) for name in Outcome.values}
)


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
    left_out = strings(help_text="Files of a zip that could hold notes, and were not read.")

    class Meta(ImportSerializer.Meta):
        fields = [*ImportSerializer.Meta.fields, "files", "left_out", "left_out_count"]

    @extend_schema_field(ImportedFileSerializer(many=True))
    def get_files(self, job: Import) -> Any:
        return ImportedFileSerializer(job.files.defer("data"), many=True).data


class SourcesSerializer(Described):
    paths = strings()
    sketches = serializers.DictField(child=serializers.CharField(), help_text="To find a moved file by.")
