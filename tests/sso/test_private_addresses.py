"""Connections go only to this module's own servers on loopback. Other addresses are only classified."""

import contextlib
import socket
import ssl
import time

import flask
import pytest

from tests.sso.certificates import self_signed
from tests.sso.company import NEWCOMER, text_of
from tests.sso.loopback import OTHER_SITE, web_server
from workspaces.errors import Invalid
from workspaces.sso import safe_http
from workspaces.sso.checks import check_settings

PRIVATE = """0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.0.1 172.16.0.1 192.168.0.1 224.0.0.1 240.0.0.1
:: ::1 fd00::1 fe80::1%lo fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::"""


@pytest.fixture
def serve():
    """Starts a server that answers everything with the view. Returns its URL and the requests it gets."""

    def start(view, host=OTHER_SITE, tls=None):
        app, seen = flask.Flask("site"), []
        app.before_request(lambda: seen.append(flask.request.path) or view())
        return servers.enter_context(web_server(app, host, tls)), seen

    with contextlib.ExitStack() as servers:
        yield start


@pytest.fixture
def inner(serve, providers_allowed):
    """A server at an address that the operator has not allowed."""
    return serve(dict, "127.0.0.1")


def test_only_addresses_on_the_internet_are_public():
    public = ["11.0.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"]

    assert [address for address in [*PRIVATE.split(), *public] if safe_http.is_public(address)] == public


@pytest.mark.parametrize(("route", "field"), [("set_up_oidc", "issuer"), ("set_up_saml", "metadata_url")])
def test_an_admins_url_may_not_lead_to_a_private_address(team, inner, settings, route, field):
    url, seen = inner
    form = {field: url, "client_id": "id", "secret": "secret"}

    assert "leads to a private address" in text_of(team.admin.submit(route, **form))
    assert seen == []
    settings.PRIVATE_NETWORKS = ["127.0.0.0/8"]
    team.admin.submit(route, **form)
    assert len(seen) == 1


def test_a_redirect_is_checked_like_the_first_request(serve, inner):
    url, seen = inner
    outer, _ = serve(lambda: flask.redirect(url))

    with pytest.raises(Invalid, match="private address"):
        safe_http.get(outer)
    assert seen == []


@pytest.mark.parametrize("endpoint", ["token_endpoint", "jwks_uri", "userinfo_endpoint"])
def test_an_endpoint_from_the_discovery_document_is_checked_when_it_is_used(acme, inner, endpoint):
    (url, seen), connection = inner, acme.connection
    connection.config[endpoint] = url
    connection.save()

    assert "private address" in text_of(acme.sign_on("" if endpoint == "userinfo_endpoint" else NEWCOMER))
    assert seen == []


def test_the_connection_goes_to_the_address_that_was_checked(serve, providers_allowed, monkeypatch):
    url, _ = serve(lambda: flask.request.host)
    answers, usual = iter([OTHER_SITE, "127.0.0.1"]), socket.getaddrinfo

    def fickle(host, *args, **options):
        return usual(next(answers) if host == "fickle.example" else host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", fickle)
    by_name = url.replace(OTHER_SITE, "fickle.example")

    assert safe_http.get(by_name).body.startswith(b"fickle.example:")
    with pytest.raises(Invalid, match="private address"):
        safe_http.get(by_name)


def test_plain_http_is_only_for_networks_that_the_operator_allows(inner, monkeypatch):
    url, seen = inner
    monkeypatch.setattr(safe_http, "is_public", lambda address: True)

    with pytest.raises(Invalid, match="must start with https"):
        safe_http.get(url)
    assert seen == []


def test_https_needs_a_certificate_that_this_machine_trusts(serve, providers_allowed, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path, OTHER_SITE)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    url, _ = serve(lambda: "hello", tls=tls)

    with pytest.raises(Invalid, match=r"certificate of .* is refused"):
        safe_http.get(url)
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    assert safe_http.get(url).body == b"hello"


def test_a_credential_follows_no_redirect(serve, providers_allowed):
    elsewhere, seen = serve(dict)
    url, _ = serve(lambda: flask.redirect(elsewhere, 307))

    with pytest.raises(Invalid, match="status 307"):
        safe_http.get(url, bearer="token")
    assert safe_http.post(url, {"client_secret": "secret"}, {}).status == 307
    assert seen == []
    assert safe_http.get(url).json() == {}


def test_huge_slow_and_circular_answers_are_given_up(serve, providers_allowed, monkeypatch):
    def drip():
        for _ in range(200):
            time.sleep(0.05)
            yield " "

    for view, reason in [(lambda: "x" * 2**21, "more than 1 MB"), (lambda: flask.redirect("/"), "too many")]:
        with pytest.raises(Invalid, match=reason):
            safe_http.get(serve(view)[0])
    monkeypatch.setattr(safe_http, "PATIENCE_SECONDS", 0.5)
    with pytest.raises(Invalid, match="in time"):
        safe_http.get(serve(drip)[0])


def test_only_web_addresses_are_taken():
    for url in [
        "javascript:alert(1)",
        "ftp://a.example",
        "https://",
        "https://a:b@a.example",
        "https://[",
        None,
    ]:
        with pytest.raises(Invalid, match="not a web address"):
            safe_http.web_address(url)


def test_a_provider_without_its_secret_is_found_at_start(settings):
    assert check_settings() == []
    settings.PUBLIC_PROVIDERS = {"github": {"client_id": "id", "secret": ""}}

    assert [error.id for error in check_settings()] == ["signon.E003"]
