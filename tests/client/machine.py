"""A developer's machine: an empty home, a checkout, and the downloaded `lore` on the PATH."""

import json
import os
import subprocess
import sys
import uuid

from memories.views.downloads import one_file

PATIENCE_SECONDS = 180


class Machine:
    def __init__(self, folder, repo=None, cache=None):
        """Machines that share a `cache` unpack and compile `lore` once between them."""
        self.home, self.checkout, self.bin = folder / "home", folder / "checkout", folder / "bin"
        self.repo = repo or f"sample/shop-{uuid.uuid4().hex[:6]}"
        self.settings = self.home / ".config/lore"
        self.environment = {"HOME": str(self.home), "PATH": f"{self.bin}:{os.defpath}", "LANG": "C.UTF-8"}
        if cache:
            self.environment["XDG_CACHE_HOME"] = str(cache)
        for made in (self.home, self.checkout, self.bin):
            made.mkdir(parents=True)
        # The bare interpreter, which has none of the project's packages.
        (self.bin / "python3").symlink_to(
            os.environ.get("LORE_TEST_PYTHON") or os.path.realpath(sys.executable)
        )
        (self.bin / "lore").write_bytes(one_file())
        (self.bin / "lore").chmod(0o755)
        self.git("init", "--initial-branch=refunds")
        self.git("remote", "add", "origin", f"https://ci:hunter2@git.example.com/{self.repo}.git")
        self.git("commit", "--allow-empty", "--message=Begin")
        self.commit = self.git("rev-parse", "HEAD")

    def git(self, *arguments):
        done = self.run("git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, name, text):
        file = self.checkout / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def log_in(self, url, key, workspace="sample"):
        """As `lore login` leaves things."""
        self.settings.mkdir(parents=True, exist_ok=True)
        file = self.settings / "logins.json"
        file.write_text(json.dumps({"logins": [{"url": url, "key": key, "workspace": workspace}]}))
        file.chmod(0o600)
        return self

    def run(self, *command, given="", **variables):
        return subprocess.run(
            command,
            cwd=self.checkout,
            env=self.environment | variables,
            input=given,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def lore(self, *arguments, code=0, **options):
        done = self.run("lore", *arguments, **options)
        assert (done.returncode, "Traceback" in done.stderr) == (code, False), done.stdout + done.stderr
        return done.stdout + done.stderr

    def answer(self, *arguments, **options):
        return json.JSONDecoder().raw_decode(self.lore(*arguments, "--json", **options))[0]

    def hook(self, client, event, *flags, **variables):
        return json.loads(self.lore("hook", client, *flags, given=json.dumps(event), **variables) or "{}")

    def kept(self, tray):
        return [json.loads(file.read_text()) for file in sorted((self.settings / tray).glob("*.json"))]
