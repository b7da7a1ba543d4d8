"""Real git repositories, with a forge on disk behind an address that looks like any team's."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

REPO = "acme/shop"
ADDRESS = "https://ci:hunter2@forge.invalid/Acme/Shop.git"
PROJECT = Path(__file__).parents[2]
# Each commit is a minute after the one before, as commits made by people are.
_clock = itertools.count(1_700_000_000, 60)


def code(subject, lines=range(40)):
    return "".join(f"{subject}_{line} = compute({line})\n" for line in lines)


class Checkout:
    def __init__(self, folder, forge, environment):
        self.folder, self.forge, self.environment = folder, forge, environment

    @classmethod
    def create(cls, root, url="", key=""):
        forge = root / "forge.git"
        (root / ".gitconfig").write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
            '[protocol]\nallow = never\n[protocol "file"]\nallow = always\n'
            f'[url "{forge.as_uri()}"]\ninsteadOf = {ADDRESS}\n'
        )
        environment = {"PATH": os.environ["PATH"], "HOME": str(root), "GIT_CONFIG_NOSYSTEM": "1"}
        outside = cls(root, forge, environment | {"LORE_URL": url, "LORE_KEY": key})
        outside.git("init", "--bare", forge)
        return outside.clone("checkout")

    def clone(self, name, *options):
        folder = self.forge.parent / name
        self.git("clone", *options, ADDRESS, folder)
        return Checkout(folder, self.forge, self.environment)

    def git(self, *arguments):
        now = f"{next(_clock)} +0000"
        environment = self.environment | {"GIT_AUTHOR_DATE": now, "GIT_COMMITTER_DATE": now}
        done = subprocess.run(
            ["git", *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, write=None, move=None, delete=(), push=True, message="Change"):
        for old, new in (move or {}).items():
            (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
            self.git("mv", old, new)
        for path in delete:
            self.git("rm", "-r", path)
        for path, text in (write or {}).items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)
        if push:
            self.push()
        return self.git("rev-parse", "HEAD")

    def push(self):
        self.git("push", "--force", "origin", "HEAD")

    def go_offline(self):
        self.forge.rename(self.forge.with_suffix(".away"))

    def lore(self, *arguments, given="", **variables):
        # Without site-packages, as on a machine that has nothing but Python.
        command = [sys.executable, "-S", "-m", "memories.client", *arguments]
        environment = self.environment | {"PYTHONPATH": str(PROJECT)} | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, input=given, capture_output=True, text=True
        )

    def sync(self, *options, **variables):
        done = self.lore("sync", "--json", *options, **variables)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
