"""Sample files, and sending them as a client would."""

import io
import json
import zipfile
from urllib.parse import urlencode

from memories.client.notes.files import MANIFEST
from memories.transfer import tasks
from memories.transfer.readers import read_file, records
from memories.transfer.readers.notes import Note
from tests.drift.checkouts import code

REPO = "acme/shop"
SECTIONS = {
    "Testing": "Run `make test` before each push. The suite needs Docker, and takes about four minutes.",
    "Deploying": "Deploys go out from main through the pipeline. Never deploy by hand on a Friday.",
    "Money": "Amounts are whole cents in `src/cart.py`. Rounding happens once, on the invoice's total.",
}


def guide(sections=SECTIONS, **changes):
    """With `changes` a section gets another text, or with None is left out."""
    parts = (f"## {heading}\n\n{text}\n" for heading, text in (sections | changes).items() if text)
    return "\n".join(["# Shop\n", *parts])


NOTES = {
    "CLAUDE.md": "@AGENTS.md\n@docs/style.md\n",
    "AGENTS.md": guide(),
    "docs/style.md": "# Style\n\nUse tabs. See @../../private.md, @leak.md and @../.env, or `@other.md`.",
    ".cursor/rules/sql.mdc": "---\nglobs: *.sql\n---\nName each column.",
}
OTHERS = {"src/cart.py": code("cart"), "docs/other.md": "Not for agents.", ".env": "PRIVATE=1"}


def decision(number, title, status):
    return (
        f"# {number}. {title}\n\nDate: 2024-01-0{number}\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nOrders must survive a restart.\n\n## Decision\n\nWe will {title.lower()}.\n"
    )


def zipped(files, **manifest):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in (files | ({MANIFEST: json.dumps(manifest)} if manifest else {})).items():
            archive.writestr(path, text)
    return buffer.getvalue()


def post(person, body, **query):
    return person.api("POST", f"imports?{urlencode(query)}", body)


def finish(person, job):
    """Does the worker's part."""
    while job["busy"]:
        tasks.go_on(str(person.team.workspace.pk))
        job = person.ok("GET", f"imports/{job['id']}")
    return job


def send(person, files, gone=(), unread=None, tracked=(), **query):
    response = post(
        person, zipped(files, gone=gone, unread=unread, tracked=tracked), **{"repo": REPO} | query
    )
    assert response.status_code in (200, 202), response.content
    return finish(person, response.json())


def undo(person, job):
    return finish(person, person.ok("POST", f"imports/{job['id']}/undo"))


def counts(job):
    assert not job["error"], job["error"]
    return {name: count for name, count in job["counts"].items() if count}


def listed(person, status="active"):
    return {one["title"]: one for one in person.ok("GET", f"memories?limit=500&status={status}")["results"]}


def export(person, **query):
    response = person.api("GET", f"export?{urlencode(query)}")
    assert response.status_code == 200, response.content
    return response.getvalue()


def entries(path, text):
    data = text if isinstance(text, bytes) else text.encode()
    return list(records.fitted(read_file(path, data, [path]).entries))


def lessons(path, text):
    return [entry.fields for entry in entries(path, text) if isinstance(entry, Note)]


def imported(checkout, *arguments, exit_code=0):
    done = checkout.lore("import", "--json", *arguments)
    assert done.returncode == exit_code, done.stdout + done.stderr
    [job] = json.loads(done.stdout)["imports"]
    return job
