"""The identity providers that the tests sign in through."""

from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit

import flask
import requests
from saml2 import BINDING_HTTP_REDIRECT, xmldsig
from saml2.config import IdPConfig
from saml2.metadata import entity_descriptor
from saml2.saml import AUTHN_PASSWORD, NAMEID_FORMAT_EMAILADDRESS, NameID
from saml2.server import Server

from tests.sso.certificates import self_signed
from tests.support import tools

ASK = '<form method="post"><input name="email" aria-label="Address"><button>Authorize</button></form>'
ANSWER = """<form method="post" action="{{ acs_url }}">
{% for name, value in form.items() %}<input type="hidden" name="{{ name }}" value="{{ value }}">{% endfor %}
<button>Return</button></form>"""


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class OidcProvider:
    """oidc-provider-mock, which accepts only registered clients with their secrets."""

    def __init__(self, url):
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False

    def register(self, redirect_uri, method="client_secret_basic"):
        terms = {"redirect_uris": [redirect_uri], "token_endpoint_auth_method": method}
        client = self.http.post(f"{self.url}/oauth2/clients", json=terms).json()
        return {"client_id": client["client_id"], "secret": client["client_secret"]}

    def authorize(self, url, subject, claims):
        """Signs in at the provider, and returns where it sends the browser."""
        self.http.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()
        return self.http.post(url, {"sub": subject}, allow_redirects=False).headers["Location"]


class SamlProvider:
    """pysaml2, signing with xmlsec1, behind two small pages."""

    def __init__(self, folder):
        self.certificate, self.key = self_signed(folder)
        self.xmlsec = tools.program("xmlsec1")
        self.app = flask.Flask("provider")
        self.app.add_url_rule("/metadata", view_func=self.metadata)
        self.app.add_url_rule("/sso", view_func=self._sign_in_page, methods=["GET", "POST"])
        self.url = self.server = None

    def metadata(self):
        return str(entity_descriptor(self._config()))

    def trust(self, metadata):
        self.server = Server(config=self._config(metadata={"inline": [metadata]}))

    def answer(self, url, email, attributes=None, **changes):
        """The form that the browser would post back."""
        query = query_of(url)
        terms = self._terms(query) | {
            "name_id": NameID(format=NAMEID_FORMAT_EMAILADDRESS, text=email),
            "authn": {"class_ref": AUTHN_PASSWORD},
            "sign_assertion": True,
            "sign_response": False,
            "sign_alg": xmldsig.SIG_RSA_SHA256,
            "digest_alg": xmldsig.DIGEST_SHA256,
        }
        response = self.server.create_authn_response(attributes or {}, **terms | changes)
        return {"SAMLResponse": b64encode(str(response).encode()).decode(), "RelayState": query["RelayState"]}

    def _terms(self, query):
        request = self.server.parse_authn_request(query["SAMLRequest"], BINDING_HTTP_REDIRECT)
        terms = self.server.response_args(request.message)
        return {name: terms[name] for name in ("in_response_to", "destination", "sp_entity_id")}

    def _sign_in_page(self):
        if flask.request.method == "GET":
            return ASK
        form = self.answer(flask.request.url, flask.request.form["email"])
        acs_url = self._terms(flask.request.args)["destination"]
        return flask.render_template_string(ANSWER, acs_url=acs_url, form=form)

    def _config(self, **more):
        endpoints = {"single_sign_on_service": [(f"{self.url}/sso", BINDING_HTTP_REDIRECT)]}
        terms = {"entityid": f"{self.url}/metadata", "cert_file": self.certificate, "key_file": self.key}
        terms["xmlsec_binary"] = self.xmlsec
        return IdPConfig().load(terms | {"service": {"idp": {"endpoints": endpoints}}} | more)
