from base64 import urlsafe_b64encode
from datetime import timedelta
from hashlib import sha256

import flask
import jwt
import pytest
import time_machine
from cryptography.hazmat.primitives.asymmetric import ec
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.sso.company import NEWCOMER, Company, signed_in_as, text_of
from tests.sso.loopback import OTHER_SITE, web_server
from tests.sso.providers import query_of
from workspaces.sso import sessions
from workspaces.sso.models import Attempt

KEY, ANOTHER_KEY = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())


@pytest.fixture
def answer_with(company):
    """Signs on through a provider that sends whatever ID token the test asks for."""
    app, state = flask.Flask("provider"), {}
    public = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)

    @app.route("/<path:path>", methods=["GET", "POST"])
    def answer(path):
        if path == "token_endpoint":
            digest = urlsafe_b64encode(sha256(flask.request.form["code_verifier"].encode()).digest())
            assert digest.decode().rstrip("=") == state["asked"]["code_challenge"]
            return {"access_token": "token", "id_token": state["token"]}
        endpoints = ["authorization_endpoint", "token_endpoint", "jwks_uri", "userinfo_endpoint"]
        answers = {"jwks_uri": {"keys": [public]}, "userinfo_endpoint": {"sub": "1", "email": NEWCOMER}}
        return answers.get(path, {"issuer": url} | {name: f"{url}/{name}" for name in endpoints})

    def sign_on(key=KEY, algorithm="ES256", **changes):
        browser = Client()
        asked = state["asked"] = query_of(company.leave(browser))
        claims = {"iss": url, "sub": "1", "aud": "id", "nonce": asked["nonce"], "email": NEWCOMER}
        claims |= {"exp": timezone.now() + timedelta(minutes=5)} | changes
        state["token"] = jwt.encode(claims, key, algorithm)
        return browser.get(company.own.redirect_uri, {"state": asked["state"], "code": "code"}, follow=True)

    with web_server(app, OTHER_SITE) as url:
        company.team.owner.submit("set_up_oidc", issuer=url, client_id="id", secret="secret")
        yield sign_on


def test_a_token_without_an_address_is_completed_from_the_user_information(answer_with):
    assert signed_in_as(answer_with(email=None).client) == NEWCOMER


def test_a_token_is_refused_unless_all_of_it_is_right(answer_with):
    faults = [
        ({"key": ANOTHER_KEY}, "Signature verification failed"),
        ({"key": None, "algorithm": "none"}, "alg value is not allowed"),
        ({"key": "secret" * 6, "algorithm": "HS256"}, "alg value is not allowed"),
        ({"aud": "another client"}, "Audience"),
        ({"aud": ["id", "another"], "azp": "another"}, "for another client"),
        ({"iss": "https://another.example"}, "from another issuer"),
        ({"nonce": "earlier"}, "belongs to another sign-in"),
        ({"exp": 1}, "expired"),
        ({"email": None, "sub": "2"}, "about someone else"),
    ]
    for changes, reason in faults:
        page = answer_with(**changes)
        assert reason in text_of(page)
        assert signed_in_as(page.client) is None
    assert signed_in_as(answer_with().client) == NEWCOMER


def test_an_answer_works_once_and_only_in_the_browser_that_asked(acme):
    browser, other = Client(), Client()
    acme.leave(other)
    answer = acme.provider.authorize(acme.leave(browser), "someone", {"email": NEWCOMER})

    assert "another browser" in text_of(other.get(answer))
    assert signed_in_as(other) is None
    browser.get(answer)
    assert signed_in_as(browser) == NEWCOMER
    assert "used already" in text_of(browser.get(answer))


def test_an_answer_counts_only_at_the_workspace_that_asked(acme, rivals):
    others = Company(rivals, "rivals.example")
    others.connect(acme.provider)
    browser = Client()
    state = query_of(others.leave(browser))["state"]

    page = browser.get(acme.own.redirect_uri, {"state": state, "code": "meant for Acme"})

    assert "Start again" in text_of(page)


def test_an_attempt_runs_out_and_is_swept_away(acme):
    browser = Client()
    url = acme.leave(browser)

    with time_machine.travel(timedelta(minutes=16)):
        assert "took too long" in text_of(acme.come_back(browser, url, NEWCOMER))
        acme.leave(browser)
    assert Attempt.objects.count() == 1


def test_one_address_cannot_start_sign_ins_without_end(acme, client, monkeypatch):
    monkeypatch.setattr(sessions, "MOST_A_MINUTE", 2)

    with time_machine.travel(timezone.now(), tick=False):
        assert [client.get(acme.own.start).status_code for _ in range(3)] == [200, 200, 429]


def test_a_refusal_at_the_provider_is_explained(acme):
    browser = Client()
    refusal = {"state": query_of(acme.leave(browser))["state"], "error": "access_denied"}

    page = browser.get(acme.own.redirect_uri, refusal | {"error_description": "Not <b>assigned\0"})

    assert b"refused (access_denied). Not &lt;b&gt;assigned" in page.content


def test_someone_lands_on_the_page_that_they_wanted_if_it_is_ours(acme):
    def landing(wanted):
        browser = Client()
        return acme.come_back(browser, acme.leave(browser, next=wanted), NEWCOMER).redirect_chain[0][0]

    assert landing(acme.team.url("connect")) == acme.team.url("connect")
    assert landing("//elsewhere.example/") == acme.workspace.get_absolute_url()


def test_nonsense_at_the_callback_is_refused(acme, client):
    assert client.get(acme.own.redirect_uri, {"state": "\0"}).status_code == 400
    assert client.get(reverse("signon_return", args=[acme.domain.pk])).status_code == 404
