"""What the admin routes take and give. Unlike the others, these also check the shape of a request."""

from typing import Any

from rest_framework import serializers

from memories.api.serializers import Described, strings
from workspaces.models import Domain, Invitation, Key, Membership, Role


class MemberSerializer(serializers.ModelSerializer[Membership]):
    email = serializers.EmailField(source="user.email")
    name = serializers.CharField(source="user.name")
    role = serializers.CharField(help_text="The highest of their own role and their groups'.")
    own_role = serializers.CharField()
    groups: Any = serializers.SlugRelatedField(slug_field="name", many=True, read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "email", "name", "role", "own_role", "groups", "created_at", "last_visit_at"]
        read_only_fields = fields


class NewRoleSerializer(Described):
    role = serializers.ChoiceField(Role.choices)


class NewInvitationSerializer(Described):
    email = serializers.EmailField(max_length=254)
    role = serializers.ChoiceField(Role.choices, default=Role.MEMBER)


class InvitationSerializer(serializers.ModelSerializer[Invitation]):
    invited_by = serializers.CharField(source="inviter_name")
    role = serializers.CharField()
    link = serializers.CharField(help_text="Empty if the role is above the caller's own.")

    class Meta:
        model = Invitation
        fields = ["id", "email", "role", "link", "invited_by", "created_at", "expires_at"]
        read_only_fields = fields


class PolicySerializer(serializers.ModelSerializer[Domain]):
    repo_patterns = strings(300, required=False, max_length=100, help_text="Such as `acme/billing-*`.")
    members = strings(254, required=False, help_text="Its readers' addresses, while it is restricted.")
    groups = strings(200, required=False, help_text="The names of the groups that read it.")
    is_archived = serializers.BooleanField(required=False)

    class Meta:
        model = Domain
        fields = [
            *("name", "description", "repo_patterns", "recheck_days", "holds_writes"),
            *("is_restricted", "members", "groups", "is_archived"),
        ]


class DomainSerializer(PolicySerializer):
    repo_patterns = strings(source="patterns")
    members: Any = serializers.SerializerMethodField()
    groups: Any = serializers.SlugRelatedField(slug_field="name", many=True, read_only=True)
    is_archived = serializers.BooleanField()

    class Meta(PolicySerializer.Meta):
        fields = ["id", "slug", *PolicySerializer.Meta.fields, "created_at"]

    def get_members(self, domain: Domain) -> list[str]:
        return [membership.user.email for membership in domain.members.all()]


class NewKeySerializer(Described):
    name = serializers.CharField(max_length=80)
    can_write = serializers.BooleanField(default=True)
    days = serializers.IntegerField(
        min_value=1, max_value=3_650, required=False, help_text="Until it expires."
    )
    domains = strings(100, required=False, min_length=1, help_text="Limits it to these.")
    is_service = serializers.BooleanField(
        default=False, help_text="It is the workspace's, and not the caller's."
    )
    is_admin = serializers.BooleanField(default=False, help_text="It is made for administration.")


class KeySerializer(serializers.ModelSerializer[Key]):
    owner = serializers.EmailField(source="user.email", allow_null=True, help_text="Null for a service key.")
    domains: Any = serializers.SlugRelatedField(slug_field="slug", many=True, read_only=True)

    class Meta:
        model = Key
        fields = [
            *("id", "name", "owner", "ending", "can_write", "is_admin", "is_narrowed", "domains"),
            *("created_at", "expires_at", "revoked_at", "last_used_at", "last_client"),
        ]
        read_only_fields = fields


class MadeKeySerializer(KeySerializer):
    key = serializers.CharField(source="secret", help_text="It is shown only this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class AuditQuerySerializer(Described):
    trail = serializers.ChoiceField(["workspace", "memories"], default="workspace")
    q = serializers.CharField(required=False, help_text="A person, a key or a subject.")
    action = serializers.CharField(required=False)
    since = serializers.DateField(required=False, help_text="The first day, in UTC.")
    until = serializers.DateField(required=False, help_text="The last day, in UTC.")


class AuditEntrySerializer(Described):
    id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    actor = serializers.CharField(source="who")
    key = serializers.CharField(source="key_name")
    action = serializers.CharField()
    subject = serializers.CharField(source="about")


class RepositorySerializer(Described):
    id = serializers.UUIDField(allow_null=True, help_text="Null while only memories name it.")
    name = serializers.CharField(source="repository.name")
    memories = serializers.IntegerField()
    anchored = serializers.IntegerField(help_text="Memories that name a path of it.")
    other_names = strings()
    merged = strings(help_text="The repositories that were merged into it.")
    branch = serializers.CharField(source="repository.branch")
    commit = serializers.CharField(source="repository.commit")
    synced_at = serializers.DateTimeField(source="repository.synced_at", allow_null=True)
    has_webhook = serializers.BooleanField(source="repository.has_webhook")


class NewWebhookSerializer(Described):
    repo = serializers.CharField(help_text="Its address, or owner/name.")


class WebhookSerializer(Described):
    url = serializers.URLField()
    secret = serializers.CharField(help_text="It is shown only this once.")


class MergingSerializer(Described):
    repo = serializers.CharField(help_text="The name that goes.")
    into = serializers.CharField()


class SeparatingSerializer(Described):
    name = serializers.CharField(help_text="One of its `merged` or `other_names`.")
