import oidc_provider_mock
import pytest

from tests.sso import loopback
from tests.sso.company import Company
from tests.sso.providers import OidcProvider, SamlProvider


@pytest.fixture(scope="session")
def oidc_provider():
    application = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
    with loopback.web_server(application, loopback.OTHER_SITE) as url:
        yield OidcProvider(url)


@pytest.fixture(scope="session")
def saml_provider(tmp_path_factory):
    provider = SamlProvider(tmp_path_factory.mktemp("saml"))
    with loopback.web_server(provider.app, loopback.OTHER_SITE) as provider.url:
        yield provider


@pytest.fixture
def zone(settings):
    with loopback.dns_server() as server:
        settings.DNS_SERVER = "{}:{}".format(*server.server_address)
        yield server


@pytest.fixture
def providers_allowed(settings, monkeypatch):
    settings.PRIVATE_NETWORKS = [loopback.OTHER_SITE]
    # Lets the provider itself speak plain HTTP.
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")


@pytest.fixture
def company(team, providers_allowed):
    return Company(team)


@pytest.fixture
def acme(company, oidc_provider):
    """The company, with OpenID Connect set up by its owner."""
    company.connect(oidc_provider)
    return company
