"""The protocol's conformance suite and real coding agents, against the running server. They come from npm."""

import http.client
import json
import os
import shlex
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from tests.support import tools
from tests.support.remote import Remote
from workspaces.views.connect import key_setups

SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        *("tools-list", "http-header-validation", "dns-rebinding-protection"),
        *("server-sse-multiple-streams", "server-stateless", "caching"),
    ],
}
NO_TELEMETRY = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_TELEMETRY": "1", "NO_COLOR": "1"}


@pytest.fixture(scope="module")
def member(server):
    return Remote.provision(server, "outside-clients", "agents@example.com")


@pytest.fixture
def run(tmp_path):
    """With an empty home, a clean environment and no account."""
    path = [tools.node_path(), os.defpath]
    environment = {"HOME": str(tmp_path), "PATH": os.pathsep.join(path), **NO_TELEMETRY}

    def run(*command):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="module")
def with_key(member):
    """The suite cannot send a key, so this passes its requests on unchanged but for one."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = http.client.HTTPConnection("127.0.0.1", member.server.port)
            upstream.request(self.command, self.path, body, dict(self.headers) | member.headers)
            response = upstream.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "connection":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())
            upstream.close()

        do_GET = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{relay.server_port}/mcp"
        relay.shutdown()


@pytest.mark.parametrize(
    ("version", "scenario"), [(version, one) for version in SCENARIOS for one in SCENARIOS[version]]
)
def test_the_conformance_scenario_passes(run, with_key, version, scenario):
    expected = Path(__file__).with_name("conformance-expected.yml")
    options = [
        "--url",
        with_key,
        "--spec-version",
        version,
        "--scenario",
        scenario,
        "--expected-failures",
        expected,
    ]

    assert "Passed: 0/" not in run("conformance", "server", *options)


@pytest.mark.parametrize("client", ["Claude Code", "Gemini CLI"])
def test_the_connect_pages_command_connects_the_real_client(run, member, tmp_path, client):
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/trustedFolders.json").write_text(json.dumps({str(tmp_path): "TRUST_FOLDER"}))
    (tmp_path / ".gemini/settings.json").write_text(
        json.dumps({"privacy": {"usageStatisticsEnabled": False}})
    )
    [setup] = [one for one in key_setups(f"{member.server.url}/mcp", member.key) if one.client == client]
    command = shlex.split(setup.text)

    run(*command)

    assert " Connected" in run(command[0], "mcp", "list")


def test_a_body_sent_in_chunks_is_read_and_held_to_the_limit(member):
    def send(*chunks):
        return httpx2.post(f"{member.server.url}/api/v1/search", content=iter(chunks), headers=member.headers)

    assert send(b'{"query":', b'"deploys"}').json()["results"] == []
    assert send(b'{"query":"', b"x" * 2**20, b'"}').status_code == 413
