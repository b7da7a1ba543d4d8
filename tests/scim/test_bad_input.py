import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from django.db import connections
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.scim.provider import ENTERPRISE, ERROR, GROUP, USER, entries, patch_of, replace

SEARCH = "urn:ietf:params:scim:api:messages:2.0:SearchRequest"


def user(name="hire@acme.example", **attributes):
    return {"schemas": [USER], "userName": name, **attributes}


def group(name):
    return {"schemas": [GROUP], "displayName": name}


def filtered(wanted):
    return f"Users?filter={quote(wanted)}"


def test_each_bad_request_gets_a_scim_error_and_changes_nothing(provider):
    known, staff = f"Users/{provider.add_user('known')}", f"Groups/{provider.add_group('Staff')}"
    nested = b"[" * 50_000 + b"]" * 50_000
    requests = [
        *(("POST", "Users", user(name)) for name in ["a\0b", "\ud800", "x" * 255, "", " ", None, 7, ["a"]]),
        *(("POST", "Groups", group(name)) for name in ["a\0b", "\udfff", "x" * 201, " ", {}]),
        *(("POST", "Users", body) for body in [b"", b"{", b"[]", b"null", b"\xff\xfe", nested]),
        ("POST", "Users", user(emails=[{"value": "a\0@acme.example"}])),
        ("POST", "Users", user(title="x" * 20_000)),
        ("POST", "Users", user(active="perhaps")),
        ("POST", "Users/.search", nested),
        ("POST", "Users/.search", {"schemas": [SEARCH], "filter": ["a"]}),
        ("PATCH", known, patch_of(replace("title", "\0"))),
        ("PATCH", known, patch_of(replace("emails[" * 2000, "x"))),
        ("PATCH", known, patch_of(replace("id", "mine"))),
        ("PATCH", known, patch_of({"op": "move", "path": "title"})),
        ("PATCH", staff, patch_of({"op": "add", "path": "members", "value": [7]})),
        ("PATCH", staff, patch_of(replace("displayName", "New"), replace("members", 7))),
        *(("GET", filtered(wanted), None) for wanted in ['title eq "\\u0000"', 'title eq "\\ud800"', "\0"]),
        *(
            ("GET", filtered(wanted), None)
            for wanted in ["title eq", "nothing pr", "not (" * 300, "(" * 3000]
        ),
        *(("GET", path, None) for path in ["Users/%00", "Users/1", "Nothing", "a/b/c", "Users?count=many"]),
        ("DELETE", "Users", None),
    ]
    before = provider.list("")

    for method, path, body in requests:
        response = provider.send(method, path, body)
        assert 400 <= response.status_code < 500, (method, path[:80], str(body)[:80])
        assert response.json()["schemas"] == [ERROR]

    assert provider.list("") == before


def test_odd_but_lawful_searches_are_answered(provider):
    odd = 'a"b\\c$(.*[é😀\n'
    user_id = provider.add_user("known", title=odd)

    for operator in ("eq", "co", "sw", "ew", "ge"):
        assert provider.find("Users", f"title {operator} {json.dumps(odd)}") == [user_id]
    assert provider.find("Users", 'title co ".+"') == []
    assert provider.find("Users", 'meta.created gt "0001-01-01T00:00:00"') == [user_id]
    assert provider.list("Users", startIndex=10**30)["Resources"] == []
    assert provider.list("Users", startIndex=-1, count=10**30)["itemsPerPage"] == 1
    assert provider.list("Users", count=0)["totalResults"] == 1


def test_a_body_over_the_limit_is_refused_in_json(provider):
    response = provider.send("POST", "Users", b" " * 6 * 2**20)

    assert (response.status_code, "5 MB" in response.json()["detail"]) == (413, True)


def test_a_change_to_an_outdated_version_is_refused(provider):
    path = f"Users/{provider.add_user('known')}"
    seen = {"If-Match": provider.send("GET", path)["ETag"]}

    statuses = [
        provider.send("PATCH", path, patch_of(replace("title", new)), **seen).status_code for new in "ab"
    ]

    assert statuses == [200, 412]


NAMES = ["userName", "displayName", "active", "name", "emails", "members", "value", "$ref", "primary", "type"]
NAMES += ["schemas", "meta", "id", "externalId", "manager", ENTERPRISE, f"{ENTERPRISE}:manager", USER, ""]
names = st.sampled_from(NAMES)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4) | names
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)
paths = names | st.builds("{}.{}".format, names, names)
comparisons = st.builds(
    "{} {} {}".format, paths, st.sampled_from(["eq", "ne", "co", "gt"]), scalars.map(json.dumps)
)
selections = st.builds("{}[{}]{}".format, names, comparisons, st.sampled_from(["", ".value"]))
operations = st.fixed_dictionaries(
    {"op": st.sampled_from(["add", "replace", "remove"])},
    optional={"path": paths | selections, "value": values},
)


def test_no_generated_request_breaks_the_server(provider):
    user_id = provider.add_user("hire@acme.example", emails=[{"value": "hire@acme.example"}])
    targets = [f"Users/{user_id}", f"Groups/{provider.add_group('Staff', user_id)}"]

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(operations, st.dictionaries(names, values, max_size=2), comparisons | selections)
    def check(operation, attributes, wanted):
        responses = [provider.send("PATCH", target, patch_of(operation)) for target in targets]
        responses.append(provider.send("PUT", targets[0], user() | attributes))
        responses.append(provider.send("GET", f"?filter={quote(wanted)}"))
        assert max(response.status_code for response in responses) < 500

    check()


def at_once(provider, requests):
    def send(request):
        try:
            return provider.send(*request).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(requests)) as pool:
        return sorted(pool.map(send, requests))


@pytest.mark.committed
def test_requests_at_the_same_moment_make_no_duplicate_and_lose_no_change(team, provider):
    assert at_once(provider, [("POST", "Users", user())] * 6) == [201] + [409] * 5
    assert at_once(provider, [("POST", "Groups", group("Staff"))] * 6) == [201] + [409] * 5

    (group_id,) = provider.find("Groups", "displayName pr")
    ids = [provider.add_user(f"hire{number}@acme.example") for number in range(6)]
    additions = [patch_of({"op": "add", "path": "members", "value": entries(one)}) for one in ids]
    assert at_once(provider, [("PATCH", f"Groups/{group_id}", body) for body in additions]) == [204] * 6
    assert provider.listed_in(group_id) == set(ids)


@pytest.mark.committed
def test_twenty_users_at_once_for_one_seat_admit_one(team, provider):
    team.workspace.seat_limit = 2
    team.workspace.save()

    statuses = at_once(provider, [("POST", "Users", user(f"hire{n}@acme.example")) for n in range(20)])

    assert statuses == [201] + [400] * 19
    assert team.workspace.memberships.count() == 2
