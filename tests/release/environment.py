"""The names of the settings that Teamlore and `lore` read from the environment."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ("config", "workspaces", "billing", "memories")
OURS = re.compile(r"(?:TEAM)?LORE_[A-Z_]*[A-Z]|DATABASE_URL|CELERY_BROKER_URL|WEB_CONCURRENCY|PROMETHEUS_\w+")
REGION = "TEAMLORE_REGION_NAME"
# Some names are put together, and some are read only once another is set. Nothing is connected to.
GIVEN = {
    "TEAMLORE_SECRET_KEY": "unused",
    "TEAMLORE_URL": "https://example.com",
    "DATABASE_URL": "postgresql:///control",
    "CELERY_BROKER_URL": "memory://",
    "TEAMLORE_REGIONS": "name",
    f"{REGION}_DATABASE_URL": "postgresql:///region",
    **{f"TEAMLORE_{provider}_CLIENT_ID": "unused" for provider in ("GITHUB", "GOOGLE", "MICROSOFT")},
}
LOAD_SETTINGS = """
import os
kind, look_up = type(os.environ), type(os.environ).__getitem__
kind.__getitem__ = lambda environ, name: print(name) or look_up(environ, name)
import config.settings
"""


def names():
    return sorted(filter(OURS.fullmatch, {*_read_by_the_settings(), *_written_in_the_source()}))


def _read_by_the_settings():
    given = {name: value for name, value in os.environ.items() if not OURS.fullmatch(name)} | GIVEN
    return subprocess.check_output(
        [sys.executable, "-c", LOAD_SETTINGS], cwd=ROOT, env=given, text=True
    ).split()


def _written_in_the_source():
    """The supervisor, the commands and the client read theirs only as they run."""
    files = {path for package in PACKAGES for path in (ROOT / package).rglob("*.py")}
    sources = (path.read_text() for path in files - {ROOT / "config/settings_table.py"})
    for source in filter(re.compile(r"LORE_|environ|variable\(").search, sources):
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Constant(str(text)):
                    yield text
                case ast.Call(
                    ast.Name("variable") | ast.Attribute(attr="variable"), [_, ast.Constant(setting)]
                ):
                    yield f"{REGION}_{setting}"
