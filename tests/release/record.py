"""Keeps the public surface under the version in pyproject.toml: `python -m tests.release.record`."""

import json
import os
import tomllib
from pathlib import Path

import django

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
    version = tomllib.loads((FOLDER.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    (FOLDER / version).mkdir(exist_ok=True)
    return FOLDER / version


def record():
    from tests.release.surface import PARTS

    for part, read in PARTS.items():
        path = folder_of_this_version() / f"{part}.json"
        path.write_text(compact(read(), DEPTHS[part]) + "\n")
        print(path)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    record()
