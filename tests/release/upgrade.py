"""Upgrades an installation of 0.1.0 by starting this version on it: `python -m tests.release.upgrade`.

It takes the old source from git, and some minutes. So it is run by hand before a release, and not in CI.
"""

import contextlib
import html
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import flask
import httpx2

from tests.ops.services.observing import sql
from tests.release import tables
from tests.release.stored import lost, records
from tests.sso.loopback import web_server
from tests.support.remote import PASSWORD, Remote
from tests.support.server import ROOT, Server, wait_for

RELEASED = "b749026"
EMAIL, MARKER = "owner@example.com", "upgrademarker"
SETTINGS = {
    "TEAMLORE_REGIONS": "default,eu",
    "TEAMLORE_RATE_LIMIT": "0",
    "TEAMLORE_PRIVATE_NETWORKS": "127.0.0.1/32",
    "TEAMLORE_GITHUB_CLIENT_ID": "sample",
    "TEAMLORE_GITHUB_CLIENT_SECRET": "sample",
}
# No setting moves GitHub, so each version gets a settings module that points it at a stand-in on loopback.
OLD_GITHUB = """
PUBLIC_PROVIDERS["github"] |= dict(
    authorization_endpoint="HERE/login/oauth/authorize", token_endpoint="HERE/login/oauth/access_token",
    api="HERE/api/v3",
)
"""
NEW_GITHUB = 'SOCIALACCOUNT_PROVIDERS = {"github": {"GITHUB_URL": "HERE"}}'
# These run in the old source. Its tests know how to put a row into each of its regional tables.
FILL = """
import json, sys, django
django.setup()
from tests.relocation.everything import fill_remotely
from tests.remote import Remote
from tests.server import Server
folder, url, key, marker, settings = sys.argv[1:]
server = Server(folder, env=json.loads(settings))
server.url = url
fill_remotely(Remote(server, key), "acme", marker)
"""
SET_PASSWORD = f"""
from workspaces.encryption import encrypt
from workspaces.models import User
user = User.objects.get(email={EMAIL!r})
user.set_password({PASSWORD!r})
user.save()
print(encrypt({MARKER!r}))
"""
MOST_PAGES = 150


class Installation(Server):
    """The same data folder and port, whichever source runs on them."""

    def use(self, source, github_settings):
        self.source, folder = source, Path(tempfile.mkdtemp(dir=self.home.path.parent))
        (folder / "with_github.py").write_text(f"from config.settings import *\n{github_settings}")
        self.environment |= {"DJANGO_SETTINGS_MODULE": "with_github", "PYTHONPATH": str(folder)}

    def output_of(self, *arguments):
        return succeeded(self.run(*arguments))

    def read_tables(self):
        return {"control": tables.read(self.home), "eu": tables.read(self.home.region("eu"))}

    def _call(self, arguments):
        return super()._call(arguments) | {"cwd": self.source}


class GitHub:
    def __init__(self):
        self.url, self.email = "", {"email": EMAIL, "primary": True, "verified": True}
        self.app = flask.Flask("github")
        self.app.before_request(lambda: self._answers()[flask.request.path])

    def _answers(self):
        return {
            "/login/oauth/access_token": {"access_token": "token"},
            "/api/v3/user": {"id": 7, "login": "owner", "name": None, "email": None},
            "/api/v3/user/emails": [self.email],
        }

    def sign_in(self, browser):
        page = browser.get("/accounts/with/github/", follow_redirects=False).text
        there = html.unescape(re.search(r'content="0; url=([^"]+)"', page)[1])
        assert there.startswith(self.url), "It would ask the real GitHub."
        asked = dict(parse_qsl(urlsplit(there).query))
        browser.get(asked["redirect_uri"], params={"state": asked["state"], "code": "code"})
        return browser


class OldLore:
    """The client as the old server gave it out, in a checkout of its own."""

    def __init__(self, folder, agent):
        self.file, self.checkout = folder / "lore", folder / "shop"
        self.file.write_bytes(httpx2.get(f"{agent.server.url}/client/lore").raise_for_status().content)
        own = {"HOME": str(folder), "LORE_URL": agent.server.url, "LORE_KEY": agent.key}
        self.environment = {"PATH": os.environ["PATH"], **own}
        self.checkout.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("remote", "add", "origin", "git@example.com:acme/shop.git")
        self.commit("AGENTS.md", "# Rules\n\n## Prices\n\nPrices are kept in cents, never as floats.\n")

    def __call__(self, *arguments, text=None):
        return self._run([sys.executable, "-I", "-S", self.file, *arguments], text)

    def git(self, *arguments):
        self._run(["git", "-c", "user.name=Sample", "-c", f"user.email={EMAIL}", *arguments])

    def commit(self, name, text):
        (self.checkout / name).write_text(text)
        self.git("add", name)
        self.git("commit", "--message", f"Write {name}")

    def _run(self, command, text=None):
        options = {"cwd": self.checkout, "env": self.environment, "input": text}
        return succeeded(subprocess.run(command, **options, capture_output=True, text=True, timeout=300))


def succeeded(result):
    assert result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}"
    return result.stdout


def new_browser(server):
    return httpx2.Client(base_url=server.url, timeout=120, follow_redirects=True)


def with_password(server):
    browser = new_browser(server)
    token = browser.get("/accounts/login/").cookies["teamlore_csrf"]
    browser.post(
        "/accounts/login/", data={"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": token}
    )
    return browser


def is_signed_in(browser):
    return MARKER in browser.get("/w/acme/memories/", params={"q": MARKER}, follow_redirects=False).text


def export(agent):
    url = f"{agent.server.url}/api/v1/export"
    return records(httpx2.get(url, headers=agent.headers, timeout=120).raise_for_status().content)


def broken_pages(browser, slug):
    """Follows a workspace's links, taking one of each kind of page."""
    waiting, kinds, broken = [f"/w/{slug}/"], set(), []
    while waiting and len(kinds) < MOST_PAGES:
        path = waiting.pop(0)
        if (kind := re.sub(r"[^/]*\d[^/]*", "ID", path)) not in kinds:
            kinds.add(kind)
            page = browser.get(path, follow_redirects=False)
            broken += [f"{path} answers {page.status_code}"] * (page.status_code >= 400)
            waiting += re.findall(rf'href="(/w/{slug}/[^"?#]*)', page.text)
    print(f"{len(kinds)} kinds of page of {slug} were opened.")
    return broken


def upgrade(folder, github):
    """Yields what is wrong."""
    (old := folder / "old").mkdir()
    source = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", old], input=source, check=True)
    server = Installation(folder, env=SETTINGS)

    print(f"Filling an installation of {RELEASED} ...", flush=True)
    server.use(old, OLD_GITHUB.replace("HERE", github.url))
    with server:
        acme = Remote.provision(server, "acme", EMAIL, "--region", "eu")
        fill = [sys.executable, "-c", FILL, folder, server.url, acme.key, MARKER, json.dumps(SETTINGS)]
        subprocess.run(
            fill, cwd=old, env=os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}, check=True
        )
        slug = re.search(r"/w/([\w-]+)/", server.output_of("demo", "--email", EMAIL))[1]
        agents = {"acme": acme, slug: Remote.provision(server, slug, EMAIL)}
        sealed = server.output_of("shell", "--no-imports", "-c", SET_PASSWORD).strip()
        session = github.sign_in(with_password(server))
        lore = OldLore(folder, acme)
        lore.commit("billing.py", "CENTS = 100\n")
        for arguments in (["connect", "claude"], ["sync"], ["import", "AGENTS.md"]):
            lore(*arguments)
        lore("learn", "Refunds round down", "Refunds round down to whole cents.", "--path", "billing.py")
        for agent in agents.values():
            agent.wait_until_indexed()
        exported = export(acme)
    before = server.read_tables()

    print("Starting this version on it ...", flush=True)
    server.use(ROOT, NEW_GITHUB.replace("HERE", github.url))
    with server:
        assert list(server.home.path.glob("backups/*-upgrade.zip")), "It made no backup first."
        for agent in agents.values():
            agent.wait_until_indexed()
        wait_for(lambda: not scans_are_waiting(server), 300)
        yield from (f"The export differs at {place}." for place in lost(exported, export(acme)))
        yield from errors_logged(server)
    for name, after in server.read_tables().items():
        yield from tables.report(name, before[name], after)

    print("\nUsing it ...", flush=True)
    with server:
        # With another address, and that unverified, only the link can tell who this is.
        github.email = {"email": "renamed@example.org", "primary": True, "verified": False}
        decrypt = f"from workspaces.crypto import decrypt; print(decrypt({sealed!r}))"
        works = {
            "The old session": is_signed_in(session),
            "The password": is_signed_in(with_password(server)),
            "The linked sign-in": is_signed_in(github.sign_in(new_browser(server))),
            "Keeping strangers out": not is_signed_in(new_browser(server)),
            "A stored secret": MARKER in server.output_of("shell", "-c", decrypt),
            "`teamlore doctor`": server.run("doctor").returncode == 0,
            **{f"The old `lore {name}`": has_worked for name, has_worked in use(lore, acme)},
        }
        print(*(f"{name} {'works' if works[name] else 'FAILS'}." for name in works), sep="\n")
        yield from (f"{name} fails." for name in works if not works[name])
        for name in agents:
            yield from broken_pages(session, name)
        yield from errors_logged(server)

    print("\nRolling back ...", flush=True)
    earlier = Installation(folder / "earlier", env=SETTINGS)
    earlier.home.path.parent.mkdir()
    earlier.use(old, "")
    earlier.output_of("restore", *server.home.path.glob("**/backups/*-upgrade*.zip"))
    with earlier:
        differing = lost(exported, export(Remote(earlier, acme.key)))
        yield from (f"After rolling back, the export differs at {place}." for place in differing)


def use(lore, agent):
    start = {
        "session_id": "a",
        "hook_event_name": "SessionStart",
        "source": "startup",
        "cwd": str(lore.checkout),
    }
    yield "search", "Refunds round down" in lore("search", "how are refunds rounded")
    yield "brief", "Refunds round down" in lore("brief")
    yield "hook", "Refunds round down" in lore("hook", "claude", text=json.dumps(start))
    lore("learn", "Invoices go out on Mondays", "The invoice run starts on Mondays at six.")
    yield "learn", "Invoices go out on Mondays" in agent.tool("lore_search", query="invoice run")
    lore.commit(
        "AGENTS.md", "# Rules\n\n## Prices\n\nPrices are kept in cents, never as floats or strings.\n"
    )
    lore("import", "AGENTS.md")
    prices = [one["body"] for one in export(agent) if "Prices are kept" in one.get("body", "")]
    yield "import", len(prices) == 1 and "or strings" in prices[0]
    lore.git("rm", "billing.py")
    lore.git("commit", "--message", "Drop billing")
    lore("sync")
    yield (
        "sync",
        "billing.py" in str(agent.api("POST", "search", {"query": "refunds"})["results"][0]["warnings"]),
    )
    yield "export", "Invoices go out on Mondays" in lore("export")


def scans_are_waiting(server):
    urls = [home.database_url() for home in (server.home, server.home.region("eu"))]
    return any(sql(url, "SELECT FROM memories_secretscan") for url in urls)


def errors_logged(server):
    return [
        line for line in server.output().splitlines() if '"level": "error"' in line or "Traceback" in line
    ]


def main():
    github = GitHub()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="teamlore-upgrade-")))
        github.url = stack.enter_context(web_server(github.app))
        problems = list(upgrade(folder, github))
    print(f"\n{len(problems)} problems." if problems else "\nNothing was lost.")
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
