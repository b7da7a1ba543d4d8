"""How many outdated memories carry a warning, and how many others, through a server of its own.

Run `python -m tests.benchmarks.conflicts FILE...`. A file holds decision records (`superseded_by`), edits to
notes (`old`, `new`), labelled pairs (`a`, `b`), or a BEIR corpus in which nothing is known to be outdated.
"""

import sys
import tempfile
from collections import defaultdict
from itertools import count
from pathlib import Path

from tests.conflicts.fit import read_lines
from tests.support.remote import Remote
from tests.support.server import Server

NAMES = (f"sample-{number}" for number in count())


def workspace(server):
    return Remote.provision(server, next(NAMES), "writer@example.com")


def learn(member, memory):
    """Its id, and those that its writer is asked about."""
    answer = member.api("POST", "memories", memory)
    return answer["id"], [one["id"] for one in answer["near_matches"]]


def warnings(member):
    """For each memory, each warning's reason with its detail."""
    member.wait_until_indexed()
    found, route = {}, "memories?limit=100"
    while route:
        page = member.api("GET", route)
        found |= {one["id"]: [(w["reason"], w["detail"]) for w in one["warnings"]] for one in page["results"]}
        route = page["next"] and page["next"].partition("/api/v1/")[2]
    return found


def share(label, flags):
    flags = list(map(bool, flags))
    print(f"  {label:<46}{sum(flags):5} of {len(flags):<5}{sum(flags) / len(flags):.1%}", flush=True)


def has(found, reason):
    return any(one == reason for one, _ in found)


def decisions(server, rows):
    """Each project in a workspace of its own, in order."""
    projects, shown, warned, named, others, asked = defaultdict(list), [], [], [], [], []
    for row in rows:
        projects[row["repo"]].append(row)
    for records in projects.values():
        member = workspace(server)
        written = {
            one["file"]: learn(member, {"title": one["title"], "body": one["text"]}) for one in records
        }
        found = warnings(member)
        asked += [near for _, near in written.values()]
        for record in records:
            own = written[record["file"]][0]
            if successor := written.get(record.get("superseded_by")):
                shown.append(own in successor[1])
                warned.append(found[own])
                named.append(any(successor[0] in detail for _, detail in found[own]))
            else:
                others.append(found[own])
    share("Superseded, and shown to its successor's writer", shown)
    share("Superseded, and warned", warned)
    share("Superseded, and its successor named", named)
    share("Others warned", others)
    share("Others in a conflict", (has(one, "conflict") for one in others))
    share("Writers asked", asked)


def edits(server, rows):
    """Each pair alone: the two are erased before the next."""
    member, found = workspace(server), defaultdict(list)
    for row in rows:
        texts = (row["heading"], row["old"]), (row["new_heading"], row["new"])
        ids = [learn(member, {"title": title, "body": body})[0] for title, body in texts]
        found[row["label"]].append(warnings(member)[ids[0]])
        for one in set(ids):
            member.api("DELETE", f"memories/{one}")
    share("Outdated, and warned", found["outdates"])
    share("Compatible, and in a conflict", (has(one, "conflict") for one in found["compatible"]))


def pairs(server, rows):
    """All in one workspace: first each pair's older memory, then the later ones."""
    member = workspace(server)
    older, later = ([learn(member, row[side]) for row in rows] for side in "ab")
    found = warnings(member)
    for label in ("conflict", "compatible"):
        both = [(a[0], b) for row, a, b in zip(rows, older, later, strict=True) if row["label"] == label]
        about = [[one for one in found[own] if successor[0] in one[1]] for own, successor in both]
        share(f"{label}: shown to the later one's writer", (own in near for own, (_, near) in both))
        share(f"{label}: warned of the later one", about)
        share(f"{label}: in a conflict with it", (has(one, "conflict") for one in about))


def corpus(server, rows):
    member = workspace(server)
    texts = [
        {"title": row["title"][:200], "body": row["text"].strip()[:16_000] or row["title"]} for row in rows
    ]
    for start in range(0, len(texts), 500):
        member.api("POST", "memories/bulk", {"memories": texts[start : start + 500]})
    found = warnings(member).values()
    for reason in ("newer_note", "conflict"):
        share(f"With {reason}", (has(one, reason) for one in found))


def main(*paths):
    kinds = {"old": edits, "file": decisions, "a": pairs, "_id": corpus}
    with tempfile.TemporaryDirectory() as folder, Server(folder, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        for path in paths:
            print(Path(path).name)
            rows = read_lines(path)
            next(measure for field, measure in kinds.items() if field in rows[0])(server, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
