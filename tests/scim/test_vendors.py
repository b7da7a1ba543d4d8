"""Requests in the shapes that Okta's and Microsoft's documentation give."""

import pytest

from tests.scim.provider import ENTERPRISE, GROUP, USER

HIRE = "hire@acme.example"


def test_okta_looks_up_creates_replaces_and_deactivates_a_user(provider):
    nobody = provider.list("Users", filter=f'userName eq "{HIRE}"', startIndex=1, count=100)
    assert (nobody["totalResults"], nobody["startIndex"], nobody["Resources"]) == (0, 1, [])

    profile = {
        "name": {"givenName": "New", "familyName": "Hire"},
        "emails": [{"primary": True, "value": HIRE, "type": "work"}],
        "externalId": "00u1",
        "locale": "en-US",
        "groups": [],
        "password": "placeholder",
        "active": True,
    }
    created = provider.send("POST", "Users", {"schemas": [USER], "userName": HIRE, **profile})
    user = created.json()
    assert (created.status_code, created["Content-Type"]) == (201, "application/scim+json")
    assert created["Location"] == f"http://testserver/scim/v2/Users/{user['id']}"
    assert provider.find("Users", 'userName eq "HIRE@Acme.example"') == [user["id"]]

    provider.ok("PUT", f"Users/{user['id']}", user | {"name": {"givenName": "Old", "familyName": "Hand"}})
    assert provider.membership(HIRE).user.name == "Old Hand"

    answer = provider.patch(f"Users/{user['id']}", {"op": "replace", "value": {"active": False}})
    assert (answer["active"], provider.membership(HIRE)) == (False, None)


def test_okta_pages_through_users_in_a_steady_order(provider):
    ids = [provider.add_user(f"hire{number}") for number in range(5)]
    provider.set(ids[0], "title", "Changed")

    pages = [provider.list("Users", startIndex=start, count=2) for start in (1, 3, 5, 7)]

    assert [user["id"] for page in pages for user in page["Resources"]] == ids
    assert [(page["totalResults"], page["itemsPerPage"]) for page in pages] == [
        (5, 2),
        (5, 2),
        (5, 1),
        (5, 0),
    ]


def test_okta_pushes_and_renames_a_group(provider):
    leaver, joiner = provider.add_user("leaver@acme.example"), provider.add_user(HIRE)
    group_id = provider.add_group("Staff", leaver)

    provider.patch(f"Groups/{group_id}", {"op": "replace", "value": {"id": group_id, "displayName": "All"}})
    provider.patch(
        f"Groups/{group_id}",
        {"op": "remove", "path": f'members[value eq "{leaver}"]'},
        {"op": "add", "path": "members", "value": [{"value": joiner, "display": HIRE}]},
    )
    assert provider.members_of("All") == {HIRE}

    whole = {
        "schemas": [GROUP],
        "id": group_id,
        "displayName": "All",
        "members": [{"value": leaver, "display": None}],
    }
    provider.ok("PUT", f"Groups/{group_id}", whole)
    assert provider.members_of("All") == {"leaver@acme.example"}


@pytest.fixture
def entra_user(provider):
    sent = {
        "schemas": [USER, ENTERPRISE, "urn:ietf:params:scim:schemas:extension:Custom:2.0:User"],
        "externalId": "Hire-1",
        "userName": "Hire@acme.onmicrosoft.example",
        "active": True,
        "emails": [{"primary": True, "type": "work", "value": "Hire@acme.example"}],
        "addresses": [{"type": "work", "postalCode": "1000"}],
        "meta": {"resourceType": "User"},
        "roles": [],
        ENTERPRISE: {"department": "Platform", "manager": {"value": "m1"}},
        "urn:ietf:params:scim:schemas:extension:Custom:2.0:User": {"tag": "x"},
    }
    return provider.ok("POST", "Users?aadOptscim062020", sent)["id"]


def test_entra_finds_a_user_by_each_attribute_that_it_matches_on(provider, entra_user):
    for wanted in [
        'externalId eq "Hire-1"',
        'UserName Eq "hire@acme.onmicrosoft.example"',
        f'emails[type eq "work"].value eq "{HIRE}"',
        f'id eq "{entra_user}" and manager eq "m1"',
    ]:
        assert provider.find("Users", wanted) == [entra_user]
    for wanted in [
        'externalId eq "hire-1"',
        f'emails[type eq "home"].value eq "{HIRE}"',
        f'id eq "{entra_user}" and manager eq "m2"',
    ]:
        assert provider.find("Users", wanted) == []


def test_entra_deactivates_and_reactivates_with_strings(provider, entra_user):
    provider.patch(f"Users/{entra_user}", {"op": "Replace", "path": "active", "value": "False"})
    assert provider.membership(HIRE) is None

    provider.patch(f"Users/{entra_user}", {"op": "Replace", "path": "active", "value": "True"})
    assert provider.membership(HIRE)


@pytest.mark.parametrize("manager", ["m2", {"value": "m2"}, [{"$ref": None, "value": "m2"}]])
def test_entra_changes_several_attributes_at_once(provider, entra_user, manager):
    user = provider.patch(
        f"Users/{entra_user}",
        {"op": "Replace", "path": 'emails[type eq "work"].value', "value": "moved@acme.example"},
        {"op": "Add", "path": 'emails[type eq "other"].value', "value": "other@acme.local"},
        {"op": "Add", "path": 'phoneNumbers[type eq "mobile"].value', "value": "555"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": manager},
        {"op": "replace", "value": {"name.givenName": "Given", f"{ENTERPRISE}:employeeNumber": "7"}},
        {"op": "Remove", "path": f"{ENTERPRISE}:department"},
    )

    assert user[ENTERPRISE] == {"employeeNumber": "7", "manager": {"value": "m2"}}
    assert [email["value"] for email in user["emails"]] == ["moved@acme.example", "other@acme.local"]
    assert provider.membership("moved@acme.example").user.name == "Given"


def test_entra_creates_finds_fills_and_empties_a_group(provider, entra_user):
    schemas = [GROUP, "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"]
    sent = {"schemas": schemas, "externalId": "g1", "displayName": "Staff", "meta": {"resourceType": "Group"}}
    group_id = provider.ok("POST", "Groups", sent)["id"]
    change = {"path": "members", "value": [{"$ref": None, "value": entra_user}]}
    is_member = f'id eq "{group_id}" and members eq "{entra_user}"'

    assert provider.patch(f"Groups/{group_id}", {"op": "Add", **change}) is None
    assert provider.members_of("Staff") == {HIRE}
    assert provider.find("Groups", is_member) == [group_id]
    assert provider.find("Groups", f'members[value eq "{entra_user}"]') == [group_id]
    (found,) = provider.list("Groups", filter='displayName eq "staff"', excludedAttributes="members")[
        "Resources"
    ]
    assert (found["id"], "members" in found) == (group_id, False)

    provider.patch(f"Groups/{group_id}", {"op": "Remove", **change})
    assert provider.members_of("Staff") == set()
    assert provider.find("Groups", is_member) == []
