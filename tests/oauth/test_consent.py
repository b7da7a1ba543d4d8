import pytest
from django.test import Client

from tests.oauth.agent import CALLBACK, Agent, query_of, register
from workspaces.actions.members import add_member
from workspaces.actions.workspaces import delete_workspace
from workspaces.models import Role
from workspaces.oauth.models import Grant


@pytest.fixture
def also_at_rivals(team, rivals):
    return add_member(team.member.user, Role.MEMBER, actor=rivals.owner.actor)


def offered(response):
    return [name for _, name in response.context["form"].fields["workspace"].choices]


def test_the_page_names_the_client_and_where_its_access_goes(team):
    uri = "https://agent.example/callback"
    client_id = register(client_name="<b>Sample</b>", redirect_uris=[uri]).json()["client_id"]

    response = Agent(team.member, client_id).ask(redirect_uri=uri)

    assert "&lt;b&gt;Sample&lt;/b&gt;" in response.text
    assert 'id="destination">agent.example<' in response.text
    assert "not verified" in response.text
    assert "That is a website" in response.text
    assert "frame-ancestors 'none'" in response["Content-Security-Policy"]


def test_allowing_returns_a_code_with_the_state_and_the_issuer_and_is_audited(team, agent):
    location = agent.answer()["Location"]

    assert location.startswith(f"{CALLBACK}?code=")
    assert query_of(location).items() >= {"state": "a state", "iss": "http://testserver/oauth"}.items()
    entry = team.workspace.audit.get(action="grant.approved")
    assert (entry.subject, entry.actor_id) == ("Sample agent at localhost:7000", team.member.user.pk)


def test_cancelling_tells_the_client_and_grants_nothing(agent):
    told = query_of(agent.answer({"deny": ""})["Location"])

    assert told == {"error": "access_denied", "state": "a state", "iss": "http://testserver/oauth"}
    assert not Grant.objects.exists()


def test_the_token_opens_the_workspace_that_was_chosen(team, rivals, agent, also_at_rivals):
    team.owner.learn("Deploys need the staging flag")
    theirs = rivals.owner.learn("Deploys need the canary flag")
    assert offered(agent.ask()) == ["Acme", "Rivals"]

    found = agent.sign_in({"workspace": "rivals"}).call(query="deploys need flag").text

    assert theirs in found
    assert "staging" not in found


@pytest.mark.parametrize("obstacle", ["not a member", "second factor", "deleted"])
def test_a_workspace_closed_to_this_sign_in_is_neither_offered_nor_accepted(
    rivals, agent, also_at_rivals, obstacle
):
    if obstacle == "not a member":
        also_at_rivals.delete()
    elif obstacle == "deleted":
        delete_workspace(actor=rivals.owner.actor)
    else:
        rivals.workspace.requires_second_factor = True
        rivals.workspace.save()

    page = agent.ask()

    assert offered(page) == ["Acme"]
    assert ("Rivals is closed to this sign-in" in page.text) == (obstacle != "not a member")
    assert "not open to this sign-in" in agent.answer({"workspace": "rivals"}).text
    assert not Grant.objects.exists()


def test_someone_in_no_workspace_is_told_the_first_step(team, agent):
    team.member.membership.delete()

    assert "You are in no workspace yet" in agent.ask().text


@pytest.mark.parametrize(
    ("who", "asked", "chosen", "granted"),
    [
        ("member", "read write", "write", "read write"),
        ("member", None, "write", "read write"),
        ("member", "openid offline_access", "write", "read write"),
        ("member", "read write", "read", "read"),
        ("member", "read offline_access", "write", "read"),
        ("viewer", "read write", "write", "read"),
    ],
)
def test_writing_takes_the_client_the_person_and_the_role_to_agree(team, who, asked, chosen, granted):
    agent = Agent(getattr(team, who)).sign_in({"access": chosen}, scope=asked)

    assert agent.tokens["scope"] == granted
    assert agent.key.can_write == ("write" in granted)


def test_a_loopback_client_may_change_its_port_and_nothing_else(agent):
    assert agent.answer(redirect_uri="http://localhost:7001/callback").status_code == 303

    for uri in ["http://localhost:7000/other", f"{CALLBACK}?more", "https://agent.example/callback", "\x00"]:
        response = agent.answer(redirect_uri=uri)
        assert response.status_code == 400
        assert "Tell the agent" not in response.text


@pytest.mark.parametrize("client_id", ["unknown", "\x00", None])
def test_an_unknown_client_gets_a_page_with_advice(agent, client_id):
    response = agent.ask(client_id=client_id)

    assert response.status_code == 400
    assert "add it again" in response.text


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge": None, "code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "http://testserver/api/v1"}, "invalid_target"),
    ],
)
def test_a_bad_request_grants_nothing_and_sends_nobody_anywhere_unasked(agent, change, error):
    response = agent.answer(**change)

    assert response.status_code == 400
    assert (
        query_of(response.context["link"]).items()
        >= {"error": error, "iss": "http://testserver/oauth"}.items()
    )
    assert not Grant.objects.exists()


def test_an_earlier_approval_never_stands_in_for_consent(agent):
    agent.sign_in()

    assert agent.ask(prompt="none", workspace="acme", access="write").status_code == 200
    assert Grant.objects.count() == 1


def test_another_site_cannot_send_the_form(team, agent):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(team.member.user)

    assert browser.post(agent.link(), {"workspace": "acme", "access": "write"}).status_code == 403
