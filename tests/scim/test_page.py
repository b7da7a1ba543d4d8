from tests.scim.provider import prove
from workspaces.actions import members, seats
from workspaces.models import Role
from workspaces.scim import actions
from workspaces.scim.models import Obstacle


def shown(page):
    return [(str(person), person.standing) for person in page.context["page"]]


def test_only_admins_see_or_change_provisioning(team, provider):
    assert team.admin.visit("scim").status_code == 200
    assert team.curator.visit("scim").status_code == 403
    for route in ("scim", "scim_revoke_token", "scim_role", "scim_retry"):
        assert team.curator.submit(route, role="viewer").status_code == 403
        assert team.admin.submit(route, role="viewer").status_code == 200


def test_a_new_workspace_is_told_its_first_steps(team):
    page = team.admin.visit("scim").text

    for step in ("Prove an e-mail domain first", "Make a token", "http://testserver/scim/v2"):
        assert step in page


def test_the_starting_role_can_be_raised_to_curator_and_no_higher(team, provider):
    team.admin.submit("scim_role", role="curator")
    team.admin.submit("scim_role", role="admin")

    provider.add_user("hire@acme.example")

    assert provider.membership("hire@acme.example").role == Role.CURATOR


def test_the_page_says_how_each_person_stands_and_why(team, provider):
    provider.add_user("a@acme.example")
    provider.add_user("b@acme.example", active=False)
    provider.add_user("c@acme.example")
    provider.add_user("d@other.example")
    members.remove_member(provider.membership("c@acme.example"), actor=team.owner.actor)

    page = team.admin.visit("scim")

    assert shown(page) == [
        ("d@other.example", "waiting"),
        ("a@acme.example", "member"),
        ("b@acme.example", "deactivated"),
        ("c@acme.example", "removed"),
    ]
    assert Obstacle.UNPROVED.label in page.text
    assert team.url("scim_retry") in page.text
    assert shown(team.admin.visit("scim", standing="member")) == [("a@acme.example", "member")]
    assert shown(team.admin.visit("scim", q="OTHER")) == [("d@other.example", "waiting")]
    assert len(shown(team.admin.visit("scim", q="\0", page="x"))) == 4


def test_once_their_domain_is_proved_trying_again_lets_people_in_with_their_groups(
    team, provider, monkeypatch
):
    monkeypatch.setattr(actions, "BATCH", 2)
    addresses = {f"hire{number}@other.example" for number in range(3)}
    provider.add_group("Staff", provider.add_user("x@unproved.example"), *map(provider.add_user, addresses))
    assert "Nobody could be let in" in team.admin.submit("scim_retry").text

    prove(team, "other.example")

    assert "2 people were let in. Try again" in team.admin.submit("scim_retry").text
    assert "1 person was let in." in team.admin.submit("scim_retry").text
    assert provider.members_of("Staff") == addresses


def test_trying_again_stops_at_the_seat_limit_and_keeps_those_let_in(team, provider):
    for number in range(2):
        provider.add_user(f"hire{number}@other.example")
    prove(team, "other.example")
    seats.set_seat_limit(2, actor=team.owner.actor)

    page = team.owner.submit("scim_retry")

    assert "1 person was let in. There is no free seat" in page.text
    assert shown(page) == [("hire1@other.example", "waiting"), ("hire0@other.example", "member")]
