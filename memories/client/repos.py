"""One spelling for a repository's address, however it was written. The server uses this too."""

from __future__ import annotations

import re
from urllib.parse import unquote

LONGEST = 1_000
# Of the commits by which a repository is known.
ID_LENGTH = 12
URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?(?P<host>[^/:]*)[^/]*(?P<path>.*)")
SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]{2,}):(?P<path>.*)")
HOST_FIRST = re.compile(r"(?P<host>[^/]+\.[a-z]{2,})(?P<path>/[^/]+/.+)")
FOLDER = re.compile(r"[/~]|\.\.?/|[a-z]:/|file://")
WORKTREE = re.compile(r"/\.git/.*|(?:/\.[a-z]+/|/?\.)worktrees/.*")
FORGE_PAGE = re.compile(r"(?<=.)/-/.*|^([^/]+/[^/]+)/(?:tree|blob|pull|issues|commit)/.*")
# Azure and Bitbucket Server put these in one form of an address and not in the other.
FORGE_DETOUR = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")
# People with two accounts give SSH aliases such as github.com-work and work.github.com.
PUBLIC_FORGE = re.compile(r"(?:.*[._-])?(github\.com|gitlab\.com|bitbucket\.org)(?:[_-].*)?")
AZURE = "dev.azure.com"
AZURE_HOST = re.compile(r"(?:ssh\.)?dev\.azure\.com|vs-ssh\.visualstudio\.com|(?P<org>.+)\.visualstudio\.com")
# A copy of a template goes on from its last commit just as a renamed repository does, so only names tell.
TEMPLATE = re.compile(r"template|starter|boilerplate|skeleton|scaffold|cookiecutter|\b(?:seed|base)$")
MAIN_BRANCHES = ("main", "master", "trunk")


def repo_name(address: str) -> str:
    """`owner/name`, without host or credentials. A folder on disk tells only the name."""
    return _parse(address)[0]


def repo_address(address: str) -> str:
    """`owner/name@host`, or the name alone where no host is known."""
    return "@".join(filter(None, _parse(address))).removeprefix("@")


def plain_name(address: str) -> str:
    return address.partition("@")[0]


def short_name(address: str) -> str:
    return plain_name(address).rpartition("/")[2]


def _parse(address: str) -> tuple[str, str]:
    address = address[:LONGEST].strip().lower().replace("\\", "/")
    if FOLDER.match(address):
        return _trim(WORKTREE.sub("", address)).rpartition("/")[2], ""
    match = URL.fullmatch(address) or SCP.fullmatch(address) or HOST_FIRST.fullmatch(address)
    if match is None:
        return _trim(address), ""
    path, host = re.split("[?#]", match["path"])[0].strip("/"), match["host"]
    if azure := AZURE_HOST.fullmatch(host):
        path, host = _azure_path(path, azure["org"]), AZURE
    name = _trim(FORGE_DETOUR.sub("", FORGE_PAGE.sub(r"\1", path)))
    return name, _host(host) if name else ""


def _azure_path(path: str, organisation: str | None) -> str:
    """As `organisation/project/_git/name`, of which some forms leave parts out."""
    path = "%20".join(unquote(path).lower().split())
    if organisation:
        path = f"{organisation}/{path.removeprefix('defaultcollection/')}"
    return re.sub(r"^([^/]+)/_git/([^/]+)", r"\1/\2/_git/\2", path)


def _host(host: str) -> str:
    if forge := PUBLIC_FORGE.fullmatch(host):
        return forge[1]
    # A name without a dot is most likely an SSH alias, which differs from one machine to the next.
    return re.sub(r"^(?:ssh|www)\.(?=.*\.)", "", host) if re.fullmatch(r"[\w-]+(?:\.[\w-]+)+", host) else ""


def _trim(path: str) -> str:
    return path.strip("/").removesuffix(".git").strip("/")
