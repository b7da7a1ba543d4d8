import json

import pytest

from tests.support.cast import later


@pytest.fixture
def support(team):
    return team.workspace.domains.create(name="Support", slug="support")


def make_key(person, **form):
    return person.submit("connect", name="Made", can_write="write", **form)


def test_a_grant_is_listed_as_a_sign_in_to_its_person_and_to_admins(team, agent):
    agent.sign_in()

    for person in (team.member, team.admin):
        page = person.visit("connect").text
        assert 'Sample agent</bdi> <span class="badge accent">Signed in' in page
        assert "for localhost:7000" in page
    assert "Sample agent" not in team.teammate.visit("connect").text
    assert team.teammate.submit("revoke_key", agent.key.pk).status_code == 404


def test_the_set_up_for_signing_in_has_no_key_and_shows_the_first_call(team, agent):
    page = team.member.visit("connect", by="sign-in")
    assert "claude mcp add --scope user --transport http teamlore http://testserver/mcp<" in page.text
    assert "Bearer" not in page.text
    assert "Connected." not in page.text

    agent.sign_in().call()

    assert "Connected." in team.member.visit("connect", by="sign-in", since=page.context["since"]).text
    with later(days=1):
        assert "Connected." not in team.member.visit("connect", by="sign-in").text


def test_cursors_key_goes_to_the_address_that_offers_no_oauth(team):
    page = make_key(team.member)

    [cursor] = [setup for setup in page.context["setups"] if setup.client == "Cursor"]
    assert json.loads(cursor.text)["mcpServers"]["teamlore"] == {
        "url": "http://testserver/mcp/key",
        "headers": {"Authorization": f"Bearer {page.context['secret']}"},
    }


def test_narrowing_is_offered_only_to_someone_who_reaches_several_domains(team, support):
    assert "Limit it to" in team.member.visit("connect", by="key").text

    support.is_restricted = True
    support.save()

    assert "Limit it to" not in team.member.visit("connect", by="key").text
    assert "only reach domains that you can" in make_key(team.member, domains=[support.pk]).text
    assert not team.workspace.keys.filter(name="Made").exists()


def test_a_narrowed_key_reaches_only_the_chosen_domains(team, support):
    team.owner.learn("Builds need the cache flag", domain="engineering")
    wanted = team.owner.learn("Refunds need a ticket", domain="support")

    page = make_key(team.member, domains=[support.pk])
    team.member.secret = page.context["secret"]

    assert "Only Support" in page.text
    assert [memory["id"] for memory in team.member.ok("GET", "memories")["results"]] == [wanted]


def test_an_admin_makes_a_service_key_that_belongs_to_nobody(team):
    assert "service key" in team.admin.visit("connect", by="key").text

    page = make_key(team.admin, is_service="on")
    team.admin.secret = page.context["secret"]

    assert page.context["key"].user is None
    assert "Service key" in page.text
    assert team.admin.read(team.admin.learn("The nightly build is slow"))["author"] == "Made"


def test_a_member_cannot_make_a_service_key(team):
    assert "service key" not in team.member.visit("connect", by="key").text
    assert make_key(team.member, is_service="on").status_code == 403
    assert not team.workspace.keys.filter(name="Made").exists()
