from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.scim.provider import entries


def test_no_request_needs_more_queries_in_a_larger_directory(team, provider):
    group_id = provider.add_group("Staff")

    def round_of_requests(name):
        with CaptureQueriesContext(connection) as queries:
            user_id = provider.add_user(f"{name}@acme.example")
            provider.patch(f"Groups/{group_id}", {"op": "add", "path": "members", "value": entries(user_id)})
            provider.set(user_id, "active", False)
            provider.set(user_id, "active", True)
            provider.list("Users")
            provider.list("Groups", excludedAttributes="members")
            team.owner.visit("scim")
        return len(queries)

    round_of_requests("warm-up")
    few = round_of_requests("first")
    more = [provider.add_user(f"hire{number}@acme.example") for number in range(8)]
    provider.patch(f"Groups/{group_id}", {"op": "add", "path": "members", "value": entries(*more)})
    provider.add_group("Another", *more)

    assert round_of_requests("second") == few
