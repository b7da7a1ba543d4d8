"""Programs that some tests need. Each is installed into Teamlore's cache when it is first asked for.

`python -m tests.support.tools` installs them all ahead.
"""

import fcntl
import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from config.home import Home, cache_folder
from config.ops.services import front

# The conformance suite needs Node.js 22.
CONDA_PACKAGES = {
    "node": "nodejs 22.*",
    "openssl": "openssl",
    "weed": "seaweedfs",
    "xmlsec1": "libxmlsec1",
}
NPM_PACKAGES = (
    "@anthropic-ai/claude-code@2.1.358",
    "@google/gemini-cli@0.72.0",
    "@modelcontextprotocol/conformance@0.2.0-alpha.12",
    "@openai/codex@0.177.3",
    "axe-core@4.14.1",
)
# In a process of its own, since rattler's threads do not survive the forks of a test run.
INSTALL = """
import asyncio, sys, rattler
async def install(package, prefix):
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
asyncio.run(install(*sys.argv[1:]))
"""


def program(name):
    """The machine's own, or else conda-forge's."""
    if found := shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"):
        return found
    if name == "nginx":
        with tempfile.TemporaryDirectory() as scratch:
            return str(front.program(Home(Path(scratch))))
    if name not in CONDA_PACKAGES:
        pytest.skip(f"{name} is not installed; the system's package manager has it.")
    return shutil.which(name, path=_conda_path(name))


def node_modules():
    npm = shutil.which("npm", path=_conda_path("node"))
    command = (npm, "install", "--silent", "--no-audit", "--no-fund", *NPM_PACKAGES, "--prefix")
    return _installed("npm", command, f"{_conda_path('node')}{os.pathsep}") / "node_modules"


def node_path():
    """What to put on the PATH to run the real agents and the conformance suite."""
    return f"{_conda_path('node')}{os.pathsep}{node_modules() / '.bin'}"


def _conda_path(name):
    prefix = _installed(name, ("-c", INSTALL, CONDA_PACKAGES[name]))
    return f"{prefix / 'bin'}{os.pathsep}{prefix / 'sbin'}"


def _installed(name, command, path=""):
    """The folder that the command has filled. It gets that folder as its last argument."""
    folder = (
        cache_folder() / "test-tools" / f"{name}-{hashlib.sha256(repr(command).encode()).hexdigest()[:8]}"
    )
    if failure := _install(folder, command, path):
        pytest.skip(f"{name} could not be installed: {failure}")
    return folder


@functools.cache
def _install(folder, command, path):
    """Returns why it failed, so that a machine without a network tries only once."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / ".finished").exists():
            return ""
        shutil.rmtree(folder, ignore_errors=True)
        done = subprocess.run(
            [*([sys.executable] if command[0] == "-c" else []), *command, folder],
            env=os.environ | {"PATH": path + os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            return done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        (folder / ".finished").touch()
    return ""


if __name__ == "__main__":
    node_modules()
    for wanted in ("nginx", "openssl", "weed", "xmlsec1"):
        program(wanted)
