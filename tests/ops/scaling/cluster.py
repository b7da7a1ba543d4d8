"""Two web nodes and two workers with a scheduler each, between nginx and PgBouncer."""

import contextlib
import secrets
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil

from config.home import Home
from config.ops.services import children, postgres
from tests.ops.scaling import programs
from tests.ops.services.observing import descendants, sql
from tests.support.mailbox import Mailbox
from tests.support.server import READY, Server, free_port, wait_for

RATE_LIMIT = 100


class Node(Server):
    def __init__(self, folder, env, roles):
        super().__init__(folder, env, ["--only", roles])
        self.is_web = roles == "web"

    def kill(self):
        """As when its machine is lost: the supervisor goes too, so nothing comes back."""
        for process in (psutil.Process(self.process.pid), *descendants(self)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        # A dying process still takes connections, and nginx does not send a POST twice.
        wait_for(lambda: not self.is_web or _refuses(self.port))

    def _is_ready(self):
        assert self.process.poll() is None, f"The node ended:\n{self.output()}"
        return READY in self.output() and (not self.is_web or self.status() == 200)


class Cluster:
    def __init__(self, folder, stack):
        port, servers = free_port(), Home(folder / "servers")
        self.url = f"https://localhost:{port}"
        self.mailbox = stack.enter_context(Mailbox())
        stack.enter_context(postgres.standalone(servers, durable=False))
        stack.enter_context(children.valkey(servers))
        self.direct_url = _database_of_an_ordinary_role(servers)
        self.settings = {
            "DATABASE_URL": stack.enter_context(programs.pgbouncer(servers)),
            "CELERY_BROKER_URL": servers.broker_url(),
            "TEAMLORE_SECRET_KEY": secrets.token_urlsafe(48),
            "TEAMLORE_URL": self.url,
            "TEAMLORE_PROXY_COUNT": "1",
            "TEAMLORE_RATE_LIMIT": str(RATE_LIMIT),
            "TEAMLORE_EMAIL_URL": self.mailbox.url,
            "WEB_CONCURRENCY": "1",
        }
        self.webs = [Node(folder / f"web-{number}", self.settings, "web") for number in (1, 2)]
        self.workers = [
            Node(folder / f"work-{number}", self.settings, "worker,scheduler") for number in (1, 2)
        ]
        self.nodes = [*self.webs, *self.workers]
        self.authority = stack.enter_context(
            programs.nginx(folder / "nginx", port, [node.port for node in self.webs])
        )
        self.run = self.webs[0].run
        # All at once, on a database that has no tables yet.
        stack.callback(self._on_all, lambda node: node.process and node.stop())
        self._on_all(Node.start)

    def output(self):
        return "\n".join(node.output() for node in self.nodes)

    def visitor(self, address="127.0.0.1"):
        """An HTTP client that comes through nginx from that loopback address."""
        trust = ssl.create_default_context(cafile=self.authority)
        transport = httpx2.HTTPTransport(verify=trust, local_address=address)
        return httpx2.Client(base_url=self.url, transport=transport, headers={"Origin": self.url}, timeout=60)

    def _on_all(self, act):
        with ThreadPoolExecutor(len(self.nodes)) as pool:
            list(pool.map(act, self.nodes))


def _refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def _database_of_an_ordinary_role(servers):
    sql(servers.database_url(), "CREATE ROLE lore LOGIN")
    sql(servers.database_url(), "CREATE DATABASE lore OWNER lore")
    url = servers.database_url().replace("/teamlore?", "/lore?")
    sql(url, "CREATE EXTENSION vector")
    return url
