"""Imports a folder of real notes into a throwaway server, and checks that nothing of them is lost.

    python -m tests.benchmarks.transfer FOLDER

FOLDER has a SOURCES.tsv whose first column lists the files, as KIND/PROJECT/PATH. Each project is imported
with `lore import`.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.remote import Remote
from tests.support.server import ROOT, Server

pytest_plugins = ["tests.transfer.conftest"]

VARIANTS = {"BOM": ("utf-8-sig", "\n"), "CRLF": ("utf-8", "\r\n"), "UTF-16": ("utf-16", "\r\n")}
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
WORD = re.compile(r"[^\W\d_]{2,}")


def lore(person, *arguments):
    environment = os.environ | {"LORE_URL": person.server.url, "LORE_KEY": person.key}
    command = [sys.executable, "-m", "memories.client", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True).stdout


def import_all(person, folder, projects):
    """Returns the report on each file, and the outcomes in all."""
    reports, outcomes = {}, Counter()
    for project in projects:
        answer = lore(person, "import", "--json", folder / project, "--repo", project.replace("__", "/"))
        [job] = json.loads(answer)["imports"]
        reports |= {f"{project}/{file['path']}": file for file in job["files"]}
        outcomes += Counter(job["counts"])
    return reports, dict(outcomes)


def text_of(file):
    return file.read_text(encoding="utf-8-sig")


def check_text(folder, paths, memories):
    """Words of a Markdown file that are in none of its memories, and code blocks that were cut."""
    by_file = defaultdict(list)
    for one in memories:
        by_file[one["repo"], one["source"]].append(
            "\n".join(one.get(f, "") for f in ("title", "body", "why"))
        )
    lost, cut, blocks = Counter(), [], 0
    for path in paths:
        kind, project, source = path.split("/", 2)
        texts = by_file[f"{kind}/{project}".replace("__", "/").lower(), source]
        text = FRONT_MATTER.sub("", text_of(folder / path))
        if texts and not text.startswith("{"):
            lost.update(set(WORD.findall(text)) - set(WORD.findall(" ".join(texts))))
            squeezed = ["".join(one.split()) for one in texts]
            for code in (token.content for token in MarkdownIt().parse(text) if token.type == "fence"):
                blocks += 1
                cut += [] if any("".join(code.split()) in one for one in squeezed) else [(source, len(code))]
    print(f"Words in no memory of their file: {dict(lost)}")
    print(f"Code blocks not found whole: {len(cut)} of {blocks} {cut}")


def measure_notes(server, folder, scratch):
    paths = [line.split("\t")[0] for line in (folder / "SOURCES.tsv").read_text().splitlines()[1:]]
    projects = sorted({"/".join(path.split("/")[:2]) for path in paths})
    person, other = (Remote.provision(server, name, "sample@example.com") for name in ("notes", "restored"))
    reports, outcomes = import_all(person, folder, projects)
    states = Counter(reports[path]["state"] if path in reports else "not found" for path in paths)
    print(f"{len(paths)} files: {dict(states)}; memories: {outcomes}")
    for path, file in reports.items():
        for cause in filter(None, [file["reason"], *file["problems"], *file["notices"]]):
            print(f"  {path}: {cause}")
    exported = lore(person, "export")
    memories = [record for record in map(json.loads, exported.splitlines()) if record["type"] == "memory"]
    sizes = [round(size) for size in statistics.quantiles([len(one["body"]) for one in memories], n=20)]
    print(f"Characters in a body: 5% {sizes[0]}, median {sizes[9]}, 95% {sizes[-1]}")
    check_text(folder, paths, memories)
    print(f"Again: {import_all(person, folder, projects)[1]}")
    for name, (encoding, end) in VARIANTS.items():
        for path in paths:
            (scratch / name / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name / path).write_text(text_of(folder / path), encoding=encoding, newline=end)
        print(f"With {name}: {import_all(person, scratch / name, projects)[1]}")
    (scratch / "export.jsonl").write_text(exported, encoding="utf-8")
    lore(other, "import", scratch / "export.jsonl")
    print(f"Export, import and export again are the same bytes: {lore(other, 'export') == exported}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, Server(home, env={"TEAMLORE_RATE_LIMIT": "0"}) as running:
        measure_notes(running, options.folder.resolve(), Path(home))
