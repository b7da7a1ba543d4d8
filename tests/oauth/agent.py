"""An OAuth client that takes each step by hand, so that a test can take one wrongly."""

from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.test import Client

CALLBACK = "http://localhost:7000/callback"
RESOURCE = "http://testserver/mcp"
VERIFIER = "v" * 50
CHALLENGE = urlsafe_b64encode(sha256(VERIFIER.encode()).digest()).decode().rstrip("=")


def register(**metadata):
    metadata = {"client_name": "Sample agent", "redirect_uris": [CALLBACK]} | metadata
    return Client().post("/oauth/register", metadata, "application/json")


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def error_of(response):
    return response.json().get("error")


class Agent:
    """In any step, a parameter set to None is left out."""

    def __init__(self, person, client_id=None):
        self.person = person
        self.client_id = client_id or register().json()["client_id"]
        self.tokens = {}

    def link(self, **changes):
        usual = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "scope": "read write",
            "state": "a state",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": RESOURCE,
        }
        return f"/oauth/authorize?{urlencode(_present(usual | changes))}"

    def ask(self, **changes):
        return self.person.browser.get(self.link(**changes))

    def answer(self, form=None, **changes):
        usual = {"workspace": self.person.team.workspace.slug, "access": "write"}
        return self.person.browser.post(self.link(**changes), usual | (form or {}))

    def code(self, form=None, **changes):
        return query_of(self.answer(form, **changes)["Location"])["code"]

    def exchange(self, code, **changes):
        usual = {"grant_type": "authorization_code", "redirect_uri": CALLBACK, "code_verifier": VERIFIER}
        return self._trade(usual | {"code": code} | changes)

    def refresh(self, **changes):
        usual = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
        return self._trade(usual | changes)

    def sign_in(self, form=None, **changes):
        response = self.exchange(self.code(form, **changes))
        assert response.status_code == 200, response.content
        return self

    def send(self, method, path, body=None):
        return self.person.send(method, path, body, Authorization=f"Bearer {self.tokens['access_token']}")

    def call(self, tool="lore_search", path="/mcp", **arguments):
        params = {"name": tool, "arguments": arguments or {"query": "anything"}}
        return self.send("POST", path, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})

    @property
    def key(self):
        return self.person.user.keys.filter(grant__client=self.client_id).latest("created_at")

    def _trade(self, form):
        form = _present({"client_id": self.client_id, "resource": RESOURCE} | form)
        response = Client().post("/oauth/token", urlencode(form), "application/x-www-form-urlencoded")
        if response.status_code == 200:
            self.tokens = response.json()
        return response


def _present(parameters):
    return {name: value for name, value in parameters.items() if value is not None}
