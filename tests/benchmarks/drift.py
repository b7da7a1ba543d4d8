"""Measures drift on real histories, through the REST API: python -m tests.benchmarks.drift FOLDER

Each subfolder has notes.md, tree_before.txt and tree_after.txt (`git ls-tree -r`), changes.txt and
renames_by_commit.txt (`--name-status`), and truth.json with the `renamed`, `deleted` and `intact` paths.
"""

import json
import os
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from memories.client.mainline import follow

pytest_plugins = ["tests.drift.conftest"]

PIECE = 15_000


def sections(notes):
    """Split at headings outside code."""
    found, is_code = [""], False
    for line in notes.splitlines(keepends=True):
        is_code ^= line.lstrip().startswith("```")
        if not is_code and re.match(r"#{1,6} ", line):
            found.append("")
        found[-1] += line
    return [
        section[at : at + PIECE]
        for section in found
        if section.strip()
        for at in range(0, len(section), PIECE)
    ]


def large_pieces(notes):
    pieces = [""]
    for section in sections(notes):
        if len(pieces[-1] + section) > PIECE:
            pieces.append("")
        pieces[-1] += section
    return pieces


def files_in(listing):
    rows = (line.split(maxsplit=3) for line in listing.read_text().splitlines())
    return {path + "/" * (kind == "commit"): blob for _, kind, blob, path in rows}


def renames_in(history):
    def read(name):
        return re.findall(r"^R\d*\t(.+)\t(.+)$", (history / name).read_text(), re.MULTILINE)

    return follow(read("renames_by_commit.txt"), read("changes.txt"), files_in(history / "tree_after.txt"))


def replay(team, history, split, has_history):
    """Returns the paths that were anchored, and those reported moved or deleted with where they went."""
    # Only now has pytest set Django up.
    from memories.drift.models import Anchor
    from memories.models import Memory
    from memories.review.models import Concern
    from workspaces.tenancy import scope

    repo = f"{history.name}/{split.__name__}-{has_history}".lower()
    common = {"repo": repo, "branch": "main", "committed_at": "2025-01-01T00:00:00Z", "relation": "ahead"}
    team.owner.ok(
        "POST", "sync", common | {"commit": "a" * 40, "files": files_in(history / "tree_before.txt")}
    )
    pieces = split((history / "notes.md").read_text())
    lessons = [{"title": f"Part {place}", "body": body, "repo": repo} for place, body in enumerate(pieces)]
    team.owner.ok("POST", "memories/bulk", {"memories": lessons})
    # Pinned, so that each move is reported and not mended.
    with team.scope(), scope.writing():
        Memory.objects.filter(repo=repo).update(pinned=True)
    after = {"commit": "b" * 40, "base": "a" * 40, "files": files_in(history / "tree_after.txt")}
    team.owner.ok("POST", "sync", common | after | {"renames": renames_in(history) if has_history else None})
    with team.scope():
        warnings = Concern.objects.filter(memory__repo=repo, reason__in=["path_moved", "path_deleted"])
        anchored = set(Anchor.objects.filter(memory__repo=repo).values_list("path", flat=True))
        return anchored, {one.data["path"]: one.data["new_path"] for one in warnings}


def score(history, anchored, reported):
    truth = json.loads((history / "truth.json").read_text())
    gone, intact = {*truth["renamed"], *truth["deleted"]}, set(truth["intact"])
    for path in sorted(gone - reported.keys()):
        print(f"  missed in {history.name}: {path}")
    return {
        "gone": len(gone),
        "warned": len(gone & reported.keys()),
        "moved": len(truth["renamed"]),
        "with the right new path": sum(reported.get(old) == new for old, new in truth["renamed"].items()),
        "intact": len(intact),
        "anchored": len(intact & anchored),
        "falsely reported": len(intact & reported.keys()),
        "reported beyond the truth": len(reported.keys() - gone - intact),
    }


def measure_histories(team):
    histories = sorted(path.parent for path in Path(os.environ["DRIFT_DATA"]).glob("*/truth.json"))
    assert histories, "No subfolder has a truth.json."
    for has_history in (True, False):
        for split in (large_pieces, sections):
            print(f"\n{split.__name__}, {'with' if has_history else 'without'} history")
            total = Counter()
            for history in histories:
                total.update(score(history, *replay(team, history, split, has_history)))
            print("  " + ", ".join(f"{name} {count}" for name, count in total.items()))


if __name__ == "__main__":
    # pytest provides the database and the workspace.
    os.environ["DRIFT_DATA"] = sys.argv[1]
    sys.exit(pytest.main([__file__, "-qs", "-o", "python_functions=measure_*"]))
