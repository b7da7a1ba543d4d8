"""SAML 2.0: requests by redirect, responses by POST."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from cryptography import x509
from django.utils.crypto import constant_time_compare
from lxml.etree import LxmlError
from onelogin.saml2.authn_request import OneLogin_Saml2_Authn_Request
from onelogin.saml2.errors import OneLogin_Saml2_Error, OneLogin_Saml2_ValidationError
from onelogin.saml2.idp_metadata_parser import OneLogin_Saml2_IdPMetadataParser
from onelogin.saml2.response import OneLogin_Saml2_Response
from onelogin.saml2.settings import OneLogin_Saml2_Settings
from onelogin.saml2.utils import OneLogin_Saml2_Utils

from workspaces.errors import Invalid
from workspaces.sso import safe_http
from workspaces.sso.models import Attempt
from workspaces.sso.protocols.claims import Claims, readable

FAILURES = (OneLogin_Saml2_Error, OneLogin_Saml2_ValidationError, LxmlError, ValueError, TypeError)
SECURITY = {
    "allowRepeatAttributeName": True,
    "allowSingleLabelDomains": True,
    "rejectDeprecatedAlgorithm": True,
    # The default asks for a password, and Entra then refuses those who sign in with something better.
    "requestedAuthnContext": False,
    "wantAttributeStatement": False,
}
# Attributes go by the last part of their name, in lower case.
EMAIL = ["email", "mail", "emailaddress", "urn:oid:0.9.2342.19200300.100.1.3"]
FULL_NAME = ["displayname", "urn:oid:2.16.840.1.113730.3.1.241"]
GIVEN_NAME = ["firstname", "givenname", "urn:oid:2.5.4.42"]
SURNAME = ["lastname", "surname", "urn:oid:2.5.4.4"]


def read_metadata(xml: bytes) -> dict[str, Any]:
    """What `Saml` needs to know of the provider."""
    try:
        idp = OneLogin_Saml2_IdPMetadataParser.parse(xml)["idp"]
        certificates = [idp["x509cert"]] if "x509cert" in idp else idp["x509certMulti"]["signing"]
        for certificate in certificates:
            x509.load_der_x509_certificate(b64decode(certificate))
        config = {"issuer": idp["entityId"], "sso_url": idp["singleSignOnService"]["url"]}
    except (*FAILURES, KeyError, AttributeError):
        needs = "an entity ID, a signing certificate and a sign-on URL with the HTTP-Redirect binding"
        raise Invalid(f"That is not an identity provider's metadata with {needs}.") from None
    safe_http.web_address(config["sso_url"])
    return config | {"certificates": certificates}


def own_metadata(entity_id: str, acs_url: str) -> str:
    terms = {"sp": _service_provider(entity_id, acs_url), "security": dict(SECURITY)}
    return OneLogin_Saml2_Settings(terms, sp_validation_only=True).get_sp_metadata()


@dataclass(frozen=True, kw_only=True)
class Saml:
    entity_id: str
    acs_url: str
    issuer: str
    sso_url: str
    certificates: list[str]

    def departure(self, attempt: Attempt) -> str:
        request = _Request(self._settings(), _request_id(attempt))
        query = {"SAMLRequest": request.get_request(), "RelayState": str(attempt.pk)}
        return OneLogin_Saml2_Utils.redirect(self.sso_url, query)

    def claims(self, attempt: Attempt, query: Mapping[str, Any]) -> Claims:
        if not attempt.ticket or not constant_time_compare(query.get("code", ""), attempt.ticket):
            raise Invalid("The provider's answer came to another browser.")
        try:
            response = _Response(self._settings(), attempt.saml_response)
            response.is_valid(self._received_at(), _request_id(attempt), raise_exceptions=True)
            name_id, attributes = readable(response.get_nameid()), response.get_attributes()
        except FAILURES as error:
            raise Invalid(f"The SAML response is refused: {readable(str(error))}") from None
        if response.answered_requests() != {_request_id(attempt)}:
            raise Invalid("The SAML assertion belongs to another sign-in.")
        if self.entity_id not in response.get_audiences():
            raise Invalid("The SAML assertion does not name this workspace as its audience.")
        return _claims(name_id, attributes)

    def _received_at(self) -> dict[str, str]:
        url = urlsplit(self.acs_url)
        return {
            "https": "on" if url.scheme == "https" else "off",
            "http_host": url.netloc,
            "script_name": url.path,
        }

    def _settings(self) -> OneLogin_Saml2_Settings:
        idp = {
            "entityId": self.issuer,
            "singleSignOnService": {"url": self.sso_url},
            "x509certMulti": {"signing": list(self.certificates)},
        }
        sp = _service_provider(self.entity_id, self.acs_url)
        try:
            return OneLogin_Saml2_Settings({"strict": True, "sp": sp, "idp": idp, "security": dict(SECURITY)})
        except OneLogin_Saml2_Error as error:
            raise Invalid(f"The provider's metadata cannot be used: {error}") from None


class _Request(OneLogin_Saml2_Authn_Request):
    def __init__(self, settings: OneLogin_Saml2_Settings, request_id: str) -> None:
        self.request_id = request_id
        super().__init__(settings, set_nameid_policy=False)

    def _generate_request_id(self) -> str:
        return self.request_id


class _Response(OneLogin_Saml2_Response):
    def answered_requests(self) -> set[str | None]:
        """From the signed part. The library trusts the envelope, which anyone can rewrite for a replay."""
        path = "/saml:Subject/saml:SubjectConfirmation/saml:SubjectConfirmationData"
        return {node.get("InResponseTo") for node in self._query_assertion(path)}


def _request_id(attempt: Attempt) -> str:
    return f"_{attempt.nonce}"


def _service_provider(entity_id: str, acs_url: str) -> dict[str, Any]:
    return {"entityId": entity_id, "assertionConsumerService": {"url": acs_url}}


def _claims(name_id: str, attributes: Mapping[str, list[Any]]) -> Claims:
    firsts = {name.rpartition("/")[2].lower(): values[0] for name, values in attributes.items() if values}

    def first(names: list[str]) -> str:
        return next((readable(firsts[name]) for name in names if name in firsts), "")

    email = first(EMAIL) or (name_id if "@" in name_id else "")
    name = first(FULL_NAME) or f"{first(GIVEN_NAME)} {first(SURNAME)}".strip()
    sent = {name: ", ".join(map(readable, values)) for name, values in attributes.items()}
    return Claims(name_id, email, name, sent={"NameID": name_id} | sent)
