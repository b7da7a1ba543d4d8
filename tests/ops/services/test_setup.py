"""bin/start, on a miniature project so that little has to be installed."""

import os
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.ops.services.observing import refusal
from tests.support.server import ROOT

PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "miniature"
version = "1"
scripts = {teamlore = "miniature:main"}
"""


@pytest.fixture
def checkout(tmp_path):
    checkout = tmp_path / "my checkout"
    shutil.copytree(ROOT / "bin", checkout / "bin")
    (checkout / "pyproject.toml").write_text(PROJECT)
    (checkout / "requirements.txt").write_text("six==1.17.0\n")
    (checkout / "miniature").mkdir()
    (checkout / "miniature/__init__.py").write_text("import six, sys\ndef main(): print(sys.argv[1:])")
    return checkout


def start(checkout, *arguments, **environment):
    command = [checkout / "bin/start", *arguments]
    return subprocess.run(command, env=os.environ | environment, cwd="/", capture_output=True, text=True)


def test_it_installs_once_and_again_only_after_a_move_or_new_pins(checkout):
    assert start(checkout, "--host", "a b").stdout.endswith("['serve', '--host', 'a b']\n")
    assert start(checkout, PIP_NO_INDEX="1").stdout == "['serve']\n"

    moved = checkout.rename(checkout.with_name("moved away"))
    assert start(moved).stdout.endswith("['serve']\n")

    (moved / "requirements.txt").write_text("six==1.16.0\n")
    offline = start(moved, PIP_NO_INDEX="1")
    assert offline.returncode == 1
    assert "six==1.16.0" in offline.stderr
    assert offline.stderr.endswith("The Python packages could not be installed; the reason is above.\n")


def test_a_machine_without_a_recent_python_is_told_so(checkout, tmp_path):
    for tool in ("dirname", "sed"):
        (tmp_path / tool).symlink_to(shutil.which(tool))

    assert "needs Python 3.11 or later" in refusal(start(checkout, PATH=str(tmp_path)))


@pytest.mark.parametrize(("file", "extra"), [("requirements.txt", None), ("requirements-dev.txt", "dev")])
def test_the_pins_satisfy_the_project(file, extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = map(Requirement, project["dependencies"] + project["optional-dependencies"].get(extra, []))
    pinned = pins(file)

    assert [str(each) for each in wanted if not is_met(each, pinned)] == []


def test_the_tests_run_on_the_versions_that_users_get():
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


def pins(file):
    lines = [line for line in (ROOT / file).read_text().splitlines() if not line.startswith("#")]
    return {
        pin.name: str(pin.specifier).removeprefix("==")
        for pin in map(Requirement, lines)
        if not pin.marker or pin.marker.evaluate()
    }


def is_met(requirement, pinned):
    version = pinned.get(canonicalize_name(requirement.name))
    return version is not None and version in requirement.specifier
