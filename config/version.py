import contextlib
import tomllib
from importlib import metadata
from pathlib import Path


def version() -> str:
    """A checkout goes by its own file, since what was installed from it keeps the version of that day."""
    with contextlib.suppress(OSError, KeyError):
        project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
        if project["name"] == "teamlore":
            return str(project["version"])
    return metadata.version("teamlore")
