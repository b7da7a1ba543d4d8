"""Comments, over REST."""

from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.actions import access
from memories.api.base import NewestFirst, Route, described
from memories.api.serializers import Described, strings
from memories.inbox import actions
from memories.inbox.models import Comment
from workspaces.models import Role


class NewCommentSerializer(Described):
    text = serializers.CharField(
        max_length=actions.TEXT_LIMIT,
        help_text="Markdown. An @ before a name or an address mentions someone.",
    )


class CommentSerializer(serializers.ModelSerializer[Comment]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Comment
        fields = ["id", "text", "author", "client", "created_at"]
        read_only_fields = fields


class CommentedSerializer(CommentSerializer):
    notices = strings(help_text="What was redacted, and who could not be told.")

    class Meta(CommentSerializer.Meta):
        fields = [*CommentSerializer.Meta.fields, "notices"]


class Comments(Route):
    rules = {"GET": Role.VIEWER, "POST": Role.MEMBER}
    pagination_class = NewestFirst

    @described("list_comments", None, {200: CommentSerializer(many=True)})
    def get(self, request: Request, short_id: str) -> Response:
        """Lists a memory's comments, newest first. Searches, hooks and tools never return comments."""
        return self.listing(access.find(short_id).comments.all(), CommentSerializer)

    @described("comment", NewCommentSerializer, {201: CommentedSerializer})
    def post(self, request: Request, short_id: str) -> Response:
        """Adds a comment to a memory."""
        commented = actions.comment(access.find(short_id), request.data, actor=self.actor)
        return Response(
            {**CommentSerializer(commented.comment).data, "notices": commented.notices}, status=201
        )


class OneComment(Route):
    rules = {"DELETE": Role.MEMBER}

    @described("delete_comment", None, {204: None})
    def delete(self, request: Request, short_id: str, comment_id: UUID) -> Response:
        """Deletes a comment of your own. A curator can delete anyone's."""
        actions.remove_comment(
            get_object_or_404(access.find(short_id).comments, pk=comment_id), actor=self.actor
        )
        return Response(status=204)
