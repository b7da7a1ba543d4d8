"""An identity provider, reduced to the requests that it sends."""

import json
from urllib.parse import urlencode

from django.test import Client
from django.utils import timezone

from workspaces.scim.tokens import issue_token
from workspaces.tenancy.actors import Actor

USER = "urn:ietf:params:scim:schemas:core:2.0:User"
GROUP = "urn:ietf:params:scim:schemas:core:2.0:Group"
ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
PATCH = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
ERROR = "urn:ietf:params:scim:api:messages:2.0:Error"


def prove(team, name):
    team.workspace.email_domains.create(name=name, proved_at=timezone.now())


def patch_of(*operations):
    return {"schemas": [PATCH], "Operations": operations}


def replace(path, value):
    return {"op": "replace", "path": path, "value": value}


def entries(*ids):
    return [{"value": one} for one in ids]


class Provider:
    def __init__(self, team):
        self.workspace = team.workspace
        self.token = issue_token(actor=Actor.system(team.workspace))

    def send(self, method, path, body=None, **headers):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body)
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        media_type = "application/scim+json; charset=utf-8"
        return Client().generic(method, f"/scim/v2/{path}", data, media_type, headers=headers)

    def ok(self, method, path, body=None):
        response = self.send(method, path, body)
        assert response.status_code in (200, 201, 204), response.content
        return response.json() if response.content else None

    def add_user(self, user_name, **attributes):
        return self.ok("POST", "Users", {"schemas": [USER], "userName": user_name, **attributes})["id"]

    def add_group(self, name, *ids):
        return self.ok("POST", "Groups", {"schemas": [GROUP], "displayName": name, "members": entries(*ids)})[
            "id"
        ]

    def patch(self, path, *operations):
        return self.ok("PATCH", path, patch_of(*operations))

    def set(self, user_id, path, value):
        return self.patch(f"Users/{user_id}", replace(path, value))

    def list(self, path, **query):
        return self.ok("GET", f"{path}?{urlencode(query)}")

    def find(self, path, wanted):
        return [resource["id"] for resource in self.list(path, filter=wanted)["Resources"]]

    def listed_in(self, group_id):
        return {member["value"] for member in self.ok("GET", f"Groups/{group_id}").get("members", [])}

    # What came of it in the workspace

    def membership(self, email):
        return self.workspace.memberships.filter(user__email=email).first()

    def obstacle(self, user_id):
        return self.workspace.scim_users.get(pk=user_id).obstacle

    def members_of(self, name):
        return set(self.workspace.groups.get(name=name).members.values_list("user__email", flat=True))

    def audit(self):
        entries = self.workspace.audit.filter(actor_name="SCIM").order_by("created_at")
        return list(entries.values_list("action", flat=True))
