"""This node lacks the far region's database. A plain HTTP server shows what arrives at its address."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.test import Client

from tests.support.server import free_port
from workspaces.regions import middleware
from workspaces.tenancy import outages
from workspaces.tenancy.regions import Region as Place
from workspaces.tenancy.regions import RegionAway

# No JSON and no form, so a node that parsed it would refuse it.
BODY = b"\xff not parsed " * 20_000


class Region(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        for name, value in [("Set-Cookie", "a=1; HttpOnly"), ("Set-Cookie", "b=2"), ("Location", "/there")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"from afar")

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def region(overseas, settings):
    with ThreadingHTTPServer(("127.0.0.1", 0), Region) as server:
        server.seen, server.status = [], 303
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        settings.REGIONS["far"] |= {"DATABASE": "", "URL": f"http://127.0.0.1:{server.server_port}"}
        yield server
        server.shutdown()


def test_each_kind_of_request_is_passed_on_whole_and_its_answer_back(overseas, region):
    owner, workspace = overseas.owner, overseas.workspace
    browser = Client(enforce_csrf_checks=True)
    paths = {
        "/mcp?tools=full": owner.send,
        "/api/v1/memories": owner.send,
        f"/api/v1/webhooks/{workspace.pk}/{workspace.pk}": browser.generic,
        overseas.url("general"): browser.generic,
    }
    for path, send in paths.items():
        response = send("POST", path, BODY)
        assert (response.status_code, response["Location"], response.getvalue()) == (
            303,
            "/there",
            b"from afar",
        )
        assert (response.cookies["a"]["httponly"], response.cookies["b"].value) == (True, "2")

    assert [(path, body) for path, _, body in region.seen] == [(path, BODY) for path in paths]
    assert region.seen[0][1]["Authorization"] == f"Bearer {owner.secret}"


def test_its_own_workspaces_and_unknown_keys_are_answered_here(team, region):
    assert team.owner.ok("GET", "status")["memories"] == 0
    assert team.owner.send("GET", "/api/v1/status", Authorization="Bearer unknown").status_code == 401
    assert region.seen == []


def test_the_region_answers_as_the_address_that_was_asked(overseas, region, far, settings):
    overseas.owner.api("GET", "status").getvalue()
    settings.REGIONS["far"]["DATABASE"] = far.database
    for title in ("One", "Two"):
        overseas.owner.learn(title)
    passed_on = {middleware.HEADER: region.seen[0][1][middleware.HEADER], "Host": "localhost"}

    listed = overseas.owner.send("GET", "/api/v1/memories?limit=1", **passed_on)

    assert listed.json()["next"].startswith("http://testserver/")


def test_a_request_is_passed_on_once_at_most(overseas, region):
    assert overseas.owner.send("GET", "/api/v1/status", **{middleware.HEADER: "any"}).status_code == 503
    assert region.seen == []


@pytest.mark.parametrize("fault", ["nothing listens", "its proxy has no node"])
def test_a_region_that_does_not_answer_is_a_clear_503(overseas, region, settings, fault):
    region.status = 502
    if fault == "nothing listens":
        settings.REGIONS["far"]["URL"] = f"http://127.0.0.1:{free_port()}"

    for response in (overseas.owner.api("GET", "status"), overseas.owner.visit("overview")):
        assert (response.status_code, response["Retry-After"]) == (503, "5")
        assert "The region Far away" in response.text


def test_a_key_is_revoked_here_while_the_regions_nodes_are_down(overseas, region, settings):
    settings.REGIONS["far"]["URL"] = f"http://127.0.0.1:{free_port()}"
    owner, member = overseas.owner, overseas.member
    assert member.send("POST", "/api/v1/memories", BODY).status_code == 503
    assert overseas.url("members") in owner.visit("overview").text

    assert owner.browser.post(overseas.url("revoke_key", member.key.pk)).status_code == 302

    assert member.api("GET", "status").status_code == 401


def test_a_region_that_hangs_holds_only_some_threads(rf, monkeypatch):
    monkeypatch.setattr(middleware, "QUEUE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as hanging, ThreadPoolExecutor(middleware.AT_ONCE) as pool:
        far = Place("far", "Far away", url=f"http://127.0.0.1:{hanging.getsockname()[1]}")
        for _ in range(middleware.AT_ONCE):
            pool.submit(middleware.send, rf.get("/mcp"), far)
        held = [hanging.accept()[0] for _ in range(middleware.AT_ONCE)]

        with pytest.raises(RegionAway):
            middleware.send(rf.get("/mcp"), far)

        assert not outages.may_try(far.url)
        for connection in held:
            connection.close()
    outages.forget(far.url)
