"""One name for a repository, however it was addressed."""

import re

LONGEST = 1_000
URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?[^/]*(?P<path>.*)")
SCP = re.compile(r"(?:[^/]*@)?[^/:]{2,}:(?P<path>.*)")
HOST_FIRST = re.compile(r"[^/]+\.[a-z]{2,}(?P<path>/[^/]+/.+)")
FOLDER = re.compile(r"[/~]|\.\.?/|[a-z]:/|file://")
WORKTREE = re.compile(r"/\.git/.*|(?:/\.[a-z]+/|/?\.)worktrees/.*")
FORGE_PAGE = re.compile(r"(?<=.)/-/.*|^([^/]+/[^/]+)/(?:tree|blob|pull|issues|commit)/.*")
# Azure and Bitbucket Server put these in one form of an address and not in the other.
FORGE_DETOUR = re.compile(r"^(?:v3|scm)/(?=.+/)|(?<=/)_git/")


def repo_name(address: str) -> str:
    """`owner/name`, without host or credentials. A folder on disk tells only the name."""
    address = address[:LONGEST].strip().lower().replace("\\", "/")
    if FOLDER.match(address):
        return _trim(WORKTREE.sub("", address)).rpartition("/")[2]
    match = URL.fullmatch(address) or SCP.fullmatch(address) or HOST_FIRST.fullmatch(address)
    if match is None:
        return _trim(address)
    path = re.split("[?#]", match["path"])[0].strip("/")
    return _trim(FORGE_DETOUR.sub("", FORGE_PAGE.sub(r"\1", path)))


def _trim(path: str) -> str:
    return path.strip("/").removesuffix(".git").strip("/")
