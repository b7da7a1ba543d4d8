import tomllib
from importlib import metadata
from pathlib import Path


def version() -> str:
    try:
        return metadata.version("teamlore")
    except metadata.PackageNotFoundError:
        # A checkout that has not been installed.
        project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
        return str(project["version"])
