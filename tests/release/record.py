"""Keeps the public surface and samples of stored data under this version: `python -m tests.release.record`.

It replaces what is there, so raise the version in pyproject.toml first. `--surface` leaves the samples alone.
"""

import json
import os
import sys
from pathlib import Path

import django

from config.version import version

FOLDER = Path(__file__).parent
# Down to here each entry has a line of its own, so that a diff names what changed.
DEPTHS = {"openapi": 3, "tools": 2, "commands": 1, "settings": 1}


def compact(value, depth):
    if depth and value and isinstance(value, dict):
        entries = (f"{json.dumps(name)}:{compact(value[name], depth - 1)}" for name in sorted(value))
        return "{\n" + ",\n".join(entries) + "\n}"
    if depth and value and isinstance(value, list):
        return "[\n" + ",\n".join(compact(item, 0) for item in value) + "\n]"
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def folder_of_this_version():
    (FOLDER / version()).mkdir(exist_ok=True)
    return FOLDER / version()


def record():
    from tests.release import stored
    from tests.release.surface import PARTS

    for part, read in PARTS.items():
        path = folder_of_this_version() / f"{part}.json"
        path.write_text(compact(read(), DEPTHS[part]) + "\n")
        print(path)
    if "--surface" not in sys.argv:
        print(*stored.record(folder_of_this_version()), sep="\n")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    record()
