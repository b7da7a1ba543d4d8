"""What people say to each other about a memory, and what each should hear of. No agent is served either."""

from django.db import models

from memories.models import Memory, Reaction, Revision, Signed
from workspaces.tenancy import scope


class Comment(scope.InDomain, Signed):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="comments")
    text = models.TextField()
    # Each as `person_id`, and as `person_name` what stands after the @.
    mentions = models.JSONField(default=list)
    # The proposal for whose declining it gives the reason.
    proposal = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="reasons")

    class Meta:
        ordering = ["created_at"]


class Notification(scope.InDomain, Signed):
    """It is signed by whoever caused it."""

    class Kind(models.TextChoices):
        MENTION = "mention", "mentioned you"
        ASSIGNMENT = "assignment", "asked you to review it"
        FLAG = "flag", "flagged it"
        COMMENT = "comment", "commented"
        APPROVED = "approved", "approved your proposal"
        DECLINED = "declined", "declined your proposal"
        LAPSED = "lapsed", "took it out of use, so your proposal has lapsed"

    recipient_id = models.UUIDField()
    kind = models.CharField(max_length=12, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="notifications")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    reaction = models.ForeignKey(Reaction, models.CASCADE, null=True, related_name="+")
    read_at = models.DateTimeField(null=True)
    # It has been mailed, or needs no mail.
    is_handled = models.BooleanField(default=False)
    mailed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        indexes = [
            models.Index(name="notification_by_recipient", fields=["recipient_id", "created_at"]),
            models.Index(
                name="notification_to_mail", fields=["workspace_id"], condition=models.Q(is_handled=False)
            ),
        ]

    @property
    def words(self) -> str:
        return self.comment.text if self.comment else self.reaction.note if self.reaction else ""
