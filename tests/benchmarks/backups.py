"""Times a backup and a restore: `python -m tests.benchmarks.backups [MEMORIES]`."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from config.ops.services import programs
from tests.support.server import Server

# Stretches of the manual, with blends of their real vectors.
FILL = """
from pathlib import Path
from types import SimpleNamespace
from memories.bench.server import scratch
from memories.bench.scale import Blender
from memories.embeddings.local import get_encoder
texts = [text for page in sorted(Path("docs").glob("*.md")) for text in page.read_text().split("\\n## ")]
sources = [SimpleNamespace(lesson={{"title": text.splitlines()[0], "body": text}}) for text in texts[:100]]
with scratch("backup", keep=True) as workspace:
    Blender(sources, get_encoder()).fill(workspace, {count}, lambda _: None)
"""


def timed(what, run):
    began, used = time.monotonic(), _processor_seconds()
    result = run()
    assert result.returncode == 0, result.stderr
    print(f"{what}: {time.monotonic() - began:.1f} s, {_processor_seconds() - used:.1f} s of processor")


def _processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(folder, count):
    file = folder / "backup.zip"
    with Server(folder / "original") as server:
        timed("Filling", lambda: server.run("shell", "--no-imports", "-c", FILL.format(count=count)))
        dump = [programs.ensure(server.home, "postgres") / "pg_dump", "-Fc", server.home.database_url()]
        timed("pg_dump alone", lambda: subprocess.run([*dump, "-f", folder / "plain"], capture_output=True))
        timed("teamlore backup", lambda: server.run("backup", file))
    timed("teamlore restore", lambda: Server(folder / "restored").run("restore", file))
    for path in (folder / "plain", file):
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), int(sys.argv[1]) if sys.argv[1:] else 5_000)
