"""Every column that could name a person, and what erasure does about it."""

import re

from django.apps import apps
from django.db import models

from memories.models import Signed
from workspaces.models import Membership, User

PERSONAL = re.compile(
    r"author|owner|assignee|verifier|reviser|inviter|actor|user|person|member|mail|recipient|address|_by|_name"
)
SIGNATURE = {"author_id", "author_name", "key_id", "key_name", "run_id"}

# The sample life must leave its marker in each of these, and erasure must take it out.
ERASED = {
    "account_emailaddress": "email",
    "curation_bulkchange": "options",
    "curation_savedview": "filters",
    "inbox_comment": "text mentions",
    "inbox_notification": "recipient_id",
    "insights_source": "author_id key_id",
    "memories_concern": "detail",
    "memories_decision": "before after description writer_id",
    "memories_memory": "reviser_name verifier_id verifier_name assignee_id branch source",
    "memories_reaction": "query",
    "memories_search": "query",
    "mfa_authenticator": "data",
    "relocation_move": "starter_name",
    "scim_scimuser": "email name user_id key document terms",
    "signon_connection": "test_claims",
    "socialaccount_socialaccount": "uid extra_data",
    "teamwork_caller": "owner_id",
    "teamwork_entry": "change assignee_id",
    "teamwork_run": "owner_id owner_name",
    "teamwork_ticket": "assignee_id assignee_name agent",
    "transfer_origin": "shelf",
    "workspaces_auditentry": "actor_id actor_name key_name subject",
    "workspaces_invitation": "inviter_id inviter_name",
    "workspaces_mail": "subject body",
    "workspaces_user": "email name",
}
# Each has a test of its own.
ERASED_IN_OTHER_LIVES = {
    "erasure_erasure": "person_id sealed_names stand_in_id",
    "transfer_import": "undoer",
    "transfer_item": "payload",
    "workspaces_invitation": "email",
    "workspaces_mail": "recipient",
}
KEPT = {
    "erasure_bar.sealed_address": "A keyed digest, so that someone who was removed stays out.",
    "workspaces_login.address": "A machine's, for ten minutes. Once allowed, it goes with the membership.",
}
ABOUT_NOBODY = {
    "billing_account": "told",
    "curation_bulkchange": "refusals",
    "deliveries_delivery": "data",
    "gates_gate": "last_id",
    "gates_heldwebhook": "repository_id",
    "insights_question": "home_id",
    "memories_assessment": "changes",
    "memories_branchwork": "expected trace",
    "memories_concern": "data",
    "memories_nameanchor": "new_name",
    "memories_merge": "rows",
    "memories_secretscan": "last_id",
    "oauth_client": "redirect_uris",
    "scim_scimgroup": "document terms",
    "signon_attempt": "verifier",
    "signon_connection": "config",
    "socialaccount_socialapp": "settings",
    "teamwork_context": "near",
    "teamwork_presence": "touched",
    "teamwork_pricing": "by_model",
    "teamwork_run": "recent_events",
    "transfer_file": "problems notices",
    "transfer_import": "counts left_out folders",
    "transfer_item": "undo",
    "transfer_origin": "marks",
    "workspaces_cacheentry": "value",
}


def listed(*ledgers):
    return {f"{table}.{name}" for one in ledgers for table, names in one.items() for name in names.split()}


def all_columns():
    for model in apps.get_models(include_auto_created=True):
        for field in model._meta.concrete_fields:
            yield f"{model._meta.db_table}.{field.column}", field


def could_name_someone(field):
    if field.is_relation:
        is_taken_along = field.remote_field.on_delete is models.CASCADE
        return field.related_model in (User, Membership) and not is_taken_along
    if issubclass(field.model, Signed) and field.name in SIGNATURE:
        return False
    if isinstance(field, models.UUIDField):
        return not field.primary_key and field.name not in ("workspace_id", "domain_id")
    is_text = isinstance(field, models.CharField | models.TextField)
    return isinstance(field, models.JSONField | models.EmailField) or (
        is_text and PERSONAL.search(field.name)
    )
