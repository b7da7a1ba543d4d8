from base64 import b64decode, b64encode
from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.core.cache import cache
from django.test import Client
from saml2 import xmldsig

from tests.sso.company import NEWCOMER, Company, destination, signed_in_as, text_of
from tests.sso.providers import SamlProvider, query_of
from workspaces.models import User
from workspaces.sso.models import Attempt


@pytest.fixture
def idp(company, saml_provider, client):
    company.team.owner.submit("set_up_saml", metadata=saml_provider.metadata())
    saml_provider.trust(client.get(company.own.entity_id).text)
    return saml_provider


def bring(company, browser, form):
    """As in a browser, the POST from the provider's site has no cookies, and the GET that follows has."""
    received = Client(enforce_csrf_checks=True).post(company.own.acs_url, form)
    return browser.get(received.url, follow=True) if received.status_code == 302 else received


def sign_on(company, idp, email=NEWCOMER, edit=None, **options):
    browser = Client()
    form = idp.answer(company.leave(browser), email, **options)
    return bring(company, browser, edited(form, *edit) if edit else form)


def edited(form, old, new):
    xml = b64decode(form["SAMLResponse"]).decode()
    assert old in xml
    return form | {"SAMLResponse": b64encode(xml.replace(old, new, 1).encode()).decode()}


def assert_refused(page, reason):
    assert reason in text_of(page)
    assert signed_in_as(page.client) is None


@pytest.mark.parametrize("signing", [{}, {"sign_assertion": False, "sign_response": True}])
def test_a_signed_assertion_or_response_signs_someone_in(company, idp, signing):
    assert signed_in_as(sign_on(company, idp, **signing).client) == NEWCOMER


def test_the_address_and_name_are_read_from_attributes(company, idp):
    claims = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims"
    attributes = {f"{claims}/emailaddress": [NEWCOMER], "givenName": ["New"], "lastName": ["Comer"]}

    sign_on(company, idp, "opaque-id", attributes=attributes)

    assert User.objects.get(email=NEWCOMER).name == "New Comer"


def test_unsigned_altered_and_weakly_signed_assertions_are_refused(company, idp):
    assert_refused(sign_on(company, idp, sign_assertion=False), "No Signature found")
    assert_refused(sign_on(company, idp, edit=("newcomer@", "owner@")), "Signature validation failed")
    assert_refused(sign_on(company, idp, sign_alg=xmldsig.SIG_RSA_SHA1), "Deprecated signature algorithm")


def test_an_assertion_signed_with_another_key_is_refused(company, idp, tmp_path, client):
    forger = SamlProvider(tmp_path)
    forger.url = idp.url
    forger.trust(client.get(company.own.entity_id).text)

    assert_refused(sign_on(company, forger), "Signature validation failed")


def test_an_assertion_for_another_audience_is_refused(company, idp):
    assert_refused(sign_on(company, idp, sp_entity_id="https://another.example"), "not a valid audience")


def test_an_expired_assertion_is_refused(company, idp):
    browser = Client()
    url = company.leave(browser)
    with time_machine.travel(-timedelta(hours=3)):
        form = idp.answer(url, NEWCOMER)

    assert_refused(bring(company, browser, form), "expired")


def test_a_replay_is_refused_however_it_is_wrapped_and_with_the_cache_lost(company, idp):
    browser = Client()
    form = idp.answer(company.leave(browser), NEWCOMER)
    first_request = f' InResponseTo="_{Attempt.objects.get().nonce}"'
    assert signed_in_as(bring(company, browser, form).client) == NEWCOMER
    cache.clear()

    def replay(envelope):
        thief = Client()
        state = query_of(company.leave(thief))["RelayState"]
        new_request = envelope.format(Attempt.objects.get(pk=state).nonce)
        return bring(company, thief, edited(form, first_request, new_request) | {"RelayState": state})

    assert_refused(bring(company, Client(), form), "used already")
    assert_refused(replay(first_request), "does not match")
    assert_refused(replay(' InResponseTo="_{}"'), "SubjectConfirmation was not found")
    assert_refused(replay(""), "belongs to another sign-in")


def test_whoever_passes_their_link_to_a_colleague_does_not_get_the_colleagues_sign_in(company, idp):
    trickster = Client()
    form = idp.answer(company.leave(trickster), NEWCOMER)

    assert_refused(bring(company, Client(), form), "another browser")
    assert_refused(trickster.get(company.own.redirect_uri, {"state": form["RelayState"]}), "another browser")


@pytest.mark.parametrize(
    "state", ["", "/", "https://elsewhere.example/w/", "http://testserver/w/acme/", "x\0"]
)
def test_a_tile_at_the_provider_starts_a_sign_in_and_is_not_one(company, idp, state):
    form = idp.answer(company.leave(Client()), NEWCOMER, in_response_to=None)

    page = bring(company, Client(), form | {"RelayState": state})

    assert destination(page).startswith(f"{idp.url}/sso?SAMLRequest=")
    assert signed_in_as(page.client) is None


def test_the_entity_id_ends_in_no_slash(company, idp):
    assert company.own.entity_id.endswith("/saml/metadata")
    assert company.own.entity_id in company.team.owner.visit("set_up_saml").text


def test_a_provider_that_knows_the_entity_id_with_a_slash_goes_on_working(company, idp, client):
    slashed = f"{company.own.entity_id}/"
    import_module("workspaces.sso.migrations.0002_keep_entity_ids").keep(apps, None)
    metadata = client.get(slashed).text
    idp.trust(metadata)

    assert f'entityID="{slashed}"' in metadata
    assert signed_in_as(sign_on(company, idp).client) == NEWCOMER

    company.team.owner.submit("set_up_saml", metadata=idp.metadata().replace("/sso", "/moved"))
    assert f'entityID="{slashed}"' in client.get(slashed).text
    company.team.owner.submit("set_up_saml", metadata=idp.metadata().replace("/metadata", "/another"))
    assert f'entityID="{slashed[:-1]}"' in client.get(slashed).text


def test_what_is_not_a_saml_response_is_refused(company, idp):
    with_entity = b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'
    for nonsense in ["", "\0é", b64encode(b"<a/>").decode(), b64encode(with_entity).decode()]:
        browser = Client()
        form = {"SAMLResponse": nonsense, "RelayState": query_of(company.leave(browser))["RelayState"]}
        assert_refused(bring(company, browser, form), "The SAML response is refused")


def test_what_is_not_a_providers_metadata_is_refused(team, saml_provider, client):
    own = client.get(Company(team).own.entity_id).text
    by_post_only = saml_provider.metadata().replace("HTTP-Redirect", "HTTP-POST")
    for xml in ["nonsense", "<a/>", own, by_post_only]:
        assert "not an identity provider's metadata" in text_of(
            team.admin.submit("set_up_saml", metadata=xml)
        )
    script = saml_provider.metadata().replace(f"{saml_provider.url}/sso", "javascript:alert(1)")
    assert "not a web address" in text_of(team.admin.submit("set_up_saml", metadata=script))
