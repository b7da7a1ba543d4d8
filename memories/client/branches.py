"""Whether the side branch on which a memory was written changes what it names, and has reached main.

A squash or a rebase makes new commits, so the work is recognised by its lines. Short hashes of a few of them
are left with the server, for a clone that comes after the branch has been deleted.
"""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, timezone
from hashlib import blake2b
from typing import Any

from . import mainline, names
from .errors import Failure
from .git import Change, Git
from .repos import MAIN_BRANCHES
from .server import Server
from .sources import Name

MOST_FILES = 50
MOST_MARKS = 32
MOST_COMMITS = 500
# The share of the work's lines that main must have changed alike. A review may have reworked the rest.
MERGED = 2 / 3
MERGED_AND_DELETED = 1 / 3
# Nothing in anyone's settings may change the patch.
PATCH = ("diff-tree", "-r", "-p", "-U0", "--no-renames", "--full-index", "--root")
CHANGED_LINE = re.compile(r"^(?!\+\+\+ |--- )([+-]|Binary files )(.*\w.*)$", re.MULTILINE)


class Branches:
    def __init__(self, git: Git, main: str, commit: str, files: dict[str, str]) -> None:
        self.git, self.main, self.commit, self.files = git, main, commit, files

    def check(self, asked: list[dict[str, Any]], *, is_offline: bool = False) -> list[dict[str, Any]]:
        """Answers the server's list, but for the branches of which this clone can say nothing."""
        if not asked:
            return []
        refs = self.git.run("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
        self.refs = dict(line.split(" ") for line in refs.splitlines())
        self.known = self.git.commits(
            one for item in asked for one in [item["commit"], *_ends(item["trace"])]
        )
        at_remote = None if is_offline else self.git.tips_at_remote("*")
        # A branch that is gone from the remote may have gone into commits that this clone has not fetched.
        self.at_remote = at_remote if at_remote and at_remote.get(self.main) == self.commit else None
        self.is_alone = not self.git.address
        return [{"id": item["id"], **answer} for item in asked if (answer := self._answer(item))]

    def _answer(self, item: dict[str, Any]) -> dict[str, Any]:
        branch, trace = item["branch"], item["trace"]
        local, fetched = (
            self.refs.get(f"refs/{place}/{branch}") for place in ("heads", f"remotes/{self.git.remote}")
        )
        is_pushed = branch in (self.at_remote or {})
        was_pushed = bool(is_pushed or fetched or trace.get("was_pushed"))
        remembered = self.known.get(trace.get("tip", "")) or self.known.get(item["commit"], "")
        is_behind = local and fetched and self.git.is_ancestor(local, fetched)
        head = (fetched if is_behind else local or fetched) or remembered
        answer = self._look_at(item, head) if head else {}
        traces = [one for one in (answer.pop("early", None), answer.get("trace"), trace) if one]
        if "trace" in answer:
            answer["trace"]["was_pushed"] = was_pushed
        share = max(map(self._share_merged, traces), default=0)
        if share >= MERGED:
            return {**answer, "state": "merged"}
        is_gone = (self.at_remote is not None or self.is_alone) and not is_pushed
        # Only a clone that had a branch which was never pushed can tell that it is gone.
        is_missed = was_pushed or (not local and answer)
        if is_gone and is_missed and traces and not self._lives_on(head, branch):
            return {**answer, "state": "merged" if share >= MERGED_AND_DELETED else "deleted"}
        is_there = is_pushed or (local and not was_pushed)
        return {**answer, "state": "open"} if is_there or (answer and local and not is_gone) else {}

    def _lives_on(self, head: str, branch: str) -> bool:
        """Under another name, or in a branch that it was merged into."""
        holders = self.git.ask(
            "for-each-ref", "--format=%(refname)", "--contains", head, "refs/heads", "refs/remotes"
        )
        return any(not ref.endswith(f"/{branch}") for ref in holders.splitlines()) if head else False

    def _look_at(self, item: dict[str, Any], head: str) -> dict[str, Any]:
        base = self.git.ask("merge-base", self.commit, head)
        listed = self.git.run(
            "rev-list", "--format=%at %ct", f"--max-count={MOST_COMMITS}", head, f"^{self.commit}"
        )
        commits = re.findall(r"commit (\w+)\n(\d+) (\d+)", listed)
        # What the branch went on to do later is not what the memory was about.
        tip = next((commit for commit, authored, _ in commits if int(authored) <= item["until"]), "")
        if not (base and tip):
            return {}
        active_at = datetime.fromtimestamp(min(int(commits[0][2]), 2**32), timezone.utc).isoformat()
        early_base = self.git.ask("merge-base", self.commit, tip) or base
        files = self._concerned(item, self.git.changes(early_base, tip))[:MOST_FILES]
        if not files:
            return {"active_at": active_at, "is_unrelated": True}
        answer = {"active_at": active_at, "trace": self._trace(base, head, files)}
        return answer if tip == head else {**answer, "early": self._trace(early_base, tip, files)}

    def _concerned(self, item: dict[str, Any], changes: list[Change]) -> list[str]:
        """The changed files that the memory names, or in which the branch changes a name that it gives."""
        named = set(self.named_among(item, [one.path for one in changes]))
        states = {Name(one["kind"], one["name"]): one["state"] for one in item["names"]}
        defined, used = names.touched(self.git, changes, set(states))
        # A string or a variable of the environment is defined nowhere. It counts if main lacks it.
        novel = {name for name in used if states[name] != "present"}
        novel -= names.find(self.git, self.files, (name for name in novel if states[name] == "new")).keys()
        named.update(defined.values(), map(used.__getitem__, novel))
        return sorted(named or (one.path for one in changes if item["speaks_of_branch"]))

    def named_among(self, item: dict[str, Any], paths: list[str]) -> list[str]:
        return [path for path in paths if any(self._means(written, path) for written in item["paths"])]

    def _means(self, written: str, path: str) -> bool:
        is_new = path not in self.files
        path, written = f"/{path}", "/" + written.lstrip("/")
        if path.endswith(written) or (written.endswith(path) and path.count("/") > 1):
            return True
        # A folder, if it is the branch that brings it.
        above, found, _ = path.partition(written.rstrip("/") + "/")
        return bool(found) and is_new and not any(f"/{one}".startswith(above + found) for one in self.files)

    def _trace(self, base: str, tip: str, files: list[str]) -> dict[str, Any]:
        marks = _marks(self.git.run("--literal-pathspecs", *PATCH, base, tip, "--", *files))
        return {"base": base, "tip": tip, "files": files, "marks": sorted(marks)[:MOST_MARKS]}

    def _share_merged(self, trace: dict[str, Any]) -> float:
        known = self.git.commits(_ends(trace))
        if trace["tip"] in known and self.git.is_ancestor(trace["tip"], self.commit):
            return 1
        span = [self.commit, f"^{trace['base']}"] if trace["base"] in known else [self.commit]
        files = ["--", *trace["files"]]
        commits = self.git.run(
            "--literal-pathspecs", "rev-list", f"--max-count={MOST_COMMITS}", *span, *files
        )
        on_main = _marks(self.git.run("--literal-pathspecs", *PATCH, "--stdin", *files, given=commits))
        return len(on_main.intersection(trace["marks"])) / max(len(trace["marks"]), 1)


def report_own(server: Server, folder: str, memory: dict[str, Any]) -> None:
    """For a memory that was just learned here: no other clone may have its branch for days."""
    if memory.get("branch", "") in ("", *MAIN_BRANCHES) or not memory.get("repo"):
        return
    # The memory is stored, and the next sync asks again.
    with suppress(Failure):
        asked = server.get("sync/questions", repo=memory["repo"], memory=memory["id"])
        git = Git(folder)
        if not asked["branches"] or not (commit := mainline.tip(git, asked["branch"])):
            return
        branches, [item] = Branches(git, asked["branch"], commit, git.files(commit)), asked["branches"]
        answer = {
            "id": item["id"],
            "state": "open",
            **next(iter(branches.check([item], is_offline=True)), {}),
        }
        answer["edited"] = branches.named_among(item, git.uncommitted())
        server.post_packed("sync/questions", {"repo": memory["repo"], "branches": [answer]})


def _ends(trace: dict[str, Any]) -> list[str]:
    return [trace["base"], trace["tip"]] if trace else []


def _marks(patch: str) -> set[str]:
    lines = {sign + "".join(line.split()) for sign, line in CHANGED_LINE.findall(patch)}
    return {blake2b(line.encode(errors="replace"), digest_size=3).hexdigest() for line in lines}
