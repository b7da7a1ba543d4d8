"""Real places for remote backups, on loopback: SeaweedFS for S3, and OpenSSH for SFTP."""

import contextlib
import json
import pwd
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import httpx2

from config.home import Home
from config.ops.services import programs
from config.ops.services.account import Account
from tests import quick
from tests.support import tools
from tests.support.server import free_port, wait_for

# Like many of Amazon's, the secret has characters that mean something in an address.
KEY, SECRET = "sample-key", "sample/secret+of-the-storage"


@dataclass(frozen=True)
class S3:
    port: int
    folder: Path
    process: subprocess.Popen
    # The same objects, with no signing.
    filer: httpx2.Client

    def place(self, bucket):
        """Always with a key: without one restic would ask the cloud's metadata service."""
        return f"s3:http://{KEY}:{SECRET}@127.0.0.1:{self.port}/{bucket}"

    def new_bucket(self, name):
        self.filer.post(f"/buckets/{name}/").raise_for_status()
        return self.place(name)

    def put(self, bucket, objects):
        for name, content in objects.items():
            self.filer.put(f"/buckets/{bucket}/{name}", content=content).raise_for_status()

    def objects(self, folder="/buckets"):
        listing = self.filer.get(f"{folder}/?limit=100000", headers={"Accept": "application/json"})
        for entry in (listing.is_success and listing.json()["Entries"]) or []:
            # Go's mark of a folder.
            yield from self.objects(entry["FullPath"]) if entry["Mode"] >> 31 else [entry["FullPath"]]

    def find(self, markers):
        """Those that are in a file on its disk or, since it compresses some, in an object or its name."""
        files = [path.read_bytes() for path in self.folder.rglob("*") if path.is_file()]
        files += [name.encode() + self.filer.get(name).content for name in self.objects()]
        return [marker for marker in markers if any(marker in file for file in files)]


@contextlib.contextmanager
def seaweedfs(folder):
    quick.needs("a storage server")
    (data := folder / "data").mkdir(parents=True)
    credentials = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "teamlore", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    options = ports | {
        "ip": "127.0.0.1",
        "dir": data,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.peers": "none",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
        "volume.minFreeSpace": "10MiB",
    }
    command = [tools.program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
    with _running(command, folder, ports["s3.port"]) as process:
        wait_for(lambda: httpx2.get(f"http://127.0.0.1:{ports['master.port']}/dir/assign").is_success)
        with httpx2.Client(base_url=f"http://127.0.0.1:{ports['filer.port']}", timeout=60) as filer:
            yield S3(ports["s3.port"], data, process, filer)
    for name, port in ports.items():
        for left in Path("/tmp").glob(f"seaweedfs-{name.partition('.')[0]}*-{port}.sock"):
            left.unlink()


@contextlib.contextmanager
def sshd():
    """Yields the setting for a folder on it. It is not run as root, for which it would need an account."""
    quick.needs("an SSH server")
    account, port = Account.for_services(), free_port()
    with tempfile.TemporaryDirectory(prefix="teamlore-sshd-") as name:
        folder = Path(name)
        executables = programs.ensure(Home(folder / "home"), "ssh")
        for key in ("host", "client"):
            subprocess.run(
                [executables / "ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True
            )
        (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        options = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "client.pub",
            "PasswordAuthentication": "no",
            "PidFile": "none",
            "StrictModes": "no",
            "Subsystem": "sftp internal-sftp",
            "ForceCommand": "internal-sftp",
        }
        (folder / "config").write_text("".join(f"{name} {value}\n" for name, value in options.items()))
        account.take_over(folder)
        command = [executables / "sshd", "-D", "-e", "-f", folder / "config"]
        credentials = {"user": account.uid, "group": account.gid} if account.is_another else {}
        with _running(command, folder, port, **credentials):
            user = pwd.getpwuid(account.uid).pw_name
            yield f"sftp://{user}@127.0.0.1:{port}/{folder}/backups?identity={folder}/client&known_hosts={folder}/known"


@contextlib.contextmanager
def _running(command, folder, port, **options):
    def is_listening():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, **options)
    try:
        wait_for(is_listening)
        yield process
    finally:
        process.kill()
        process.wait()
