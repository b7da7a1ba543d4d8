"""A real nginx and a real PgBouncer, on loopback, each with a configuration of its own."""

import contextlib
import os
import socket
import subprocess

from config.ops.services.account import Account
from tests.support.server import ROOT, free_port, wait_for
from tests.support.tools import program

NGINX = """
daemon off; master_process off; pid nginx.pid; user {user};
events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    access_log off;
    {site}
}}
"""
# In turn, so that one client's transactions hardly ever meet the same session.
PGBOUNCER = """
[databases]
lore = host={sockets} user=lore
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {size}
server_round_robin = 1
"""
POOL_SIZE = 8


@contextlib.contextmanager
def pgbouncer(home):
    """Yields the URL of the database `lore` in that folder's PostgreSQL."""
    port, account, settings = free_port(), Account.for_services(), home.sockets / "pgbouncer.ini"
    settings.write_text(PGBOUNCER.format(sockets=home.sockets, port=port, size=POOL_SIZE))
    settings.chmod(0o644)
    as_whom = {"user": account.uid, "group": account.gid} if account.is_another else {}
    with _listening([program("pgbouncer"), "--quiet", settings], port, **as_whom):
        yield f"postgresql://lore@127.0.0.1:{port}/lore"


@contextlib.contextmanager
def nginx(folder, port, node_ports):
    """The sample in deploy/, with other ports and files. Yields the certificate of its authority."""
    folder.mkdir()
    _certify(folder)
    site = (ROOT / "deploy/nginx.conf").read_text()
    for usual, own in {
        "server 127.0.0.1:8000;": " ".join(f"server 127.0.0.1:{each};" for each in node_ports),
        "listen 443": f"listen 127.0.0.1:{port}",
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "/etc/ssl/teamlore": str(folder),
    }.items():
        assert usual in site
        site = site.replace(usual, own)
    (folder / "nginx.conf").write_text(
        NGINX.format(site=site, user="root" if os.geteuid() == 0 else "nobody")
    )
    with _listening([program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"], port):
        yield folder / "authority.pem"


def _certify(folder):
    def issue(options):
        command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 {options}"
        subprocess.run([program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)

    issue("-subj /CN=Sample -keyout authority.key -out authority.pem -addext keyUsage=critical,keyCertSign")
    issue(
        "-subj /CN=localhost -keyout key.pem -out certificate.pem -CA authority.pem -CAkey authority.key "
        "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
    )


@contextlib.contextmanager
def _listening(command, port, **options):
    def is_up():
        assert process.poll() is None, f"{command[0]} ended."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, **options) as process:
        try:
            wait_for(is_up)
            yield
        finally:
            process.kill()
