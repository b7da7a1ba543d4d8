"""Every reader and the zip: a bad file is named with its cause, and never stops an import."""

import gzip
import io
import json
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.transfer import actions, readers, stage, tasks, uploads
from memories.transfer.readers.notes import Unreadable
from memories.transfer.uploads import Upload
from tests.benchmarks.text_shapes import read_whole
from tests.fuzzing.mutating import AWKWARD_TEXT, mutated, repeated, spliced
from tests.fuzzing.runs import examples, no_hang, one_try
from tests.transfer.files import counts, decision, entries, export, finish, guide, listed, post, zipped

OF_FILES = [
    *(
        "# ",
        "## ",
        "---\n",
        "```",
        "~~~",
        "- ",
        "> ",
        "1. ",
        "|-",
        "**Why:**",
        "<!--",
        "-->",
        "@a.md",
        "](a.md)",
    ),
    *(
        "&a ",
        "*a",
        "!!python/object ",
        "? ",
        ": ",
        "Superseded by ",
        "%00",
        "\\u0000",
        "\\ud800",
        "1e999",
        "null",
    ),
    *("\n\n", "\r", "\0", "\ufeff", "连接", *"a \n\t,;|\"'[]{}:\\"),
]
OBJECTS = {
    "mem0.json": {
        "results": [{"id": "1", "memory": "Use UTC.", "categories": ["time"], "metadata": {"a": 1}}]
    },
    "rows.json": [
        {"title": "Use UTC", "body": "Always.", "tags": ["a"], "repo": "a/b", "expires_on": "2099-01-01"}
    ],
    "memory.json": {
        "entities": [{"name": "shop_api", "entityType": "service", "observations": ["Runs twice"]}],
        "relations": [{"from": "shop_api", "to": "db", "relationType": "reads"}],
    },
    ".cursorrules": {
        "rules": [{"name": "Time", "description": "Use UTC.", "pattern": "*.py", "also": {"a": [1]}}]
    },
}
TEXTS = {
    "AGENTS.md": guide(),
    "a.mdc": "---\ndescription: Time\nglobs: *.{ts,tsx}, src/**\n---\n# Time\n\n- Use UTC.\n",
    "adr/0001-queue.md": decision(1, "Use a queue", "Superseded by [2](0002-next.md)"),
    "feedback.md": "---\nname: time\ndescription: Time\ntype: user\n---\nUse UTC.\n\n**Why:** Clocks.\n",
    "basic.md": "---\ntitle: Time\npermalink: time\ntags: [a, b]\n---\n- [fact] Use UTC.\n",
    "exported.md": "---\nteamlore: 1\nid: a\nkind: fix\npaths:\n- a.py\n---\n# Time\n\nUse UTC.\n",
    "rows.csv": 'id,title,body,tags,owner\n1,Time,"Use UTC,\nalways.","a, b",Sample\n2,Money,Cents.,,\n',
    "rows.jsonl": '{"title": "Time", "body": "Use UTC."}\n{"text": "Count cents."}\n',
    **{path: json.dumps(value) for path, value in OBJECTS.items()},
}
PIECES = st.sampled_from(OF_FILES) | st.sampled_from(AWKWARD_TEXT)


@pytest.fixture
def sender(team, no_encoder):
    return team.owner


def outcome_of(sender, name, data):
    with one_try():
        response = post(sender, data, name=name)
        if response.status_code == 400:
            return "refused"
        job = finish(sender, response.json())
        assert job["state"] == "done", job["error"]
        return "with problems" if any(one["problems"] or one["reason"] for one in job["files"]) else "read"


def as_bytes(text):
    return text.encode(errors="surrogatepass")


@st.composite
def damaged_files(draw):
    name = draw(st.sampled_from(list(TEXTS)))
    if name in OBJECTS and draw(st.booleans()):
        return name, json.dumps(draw(mutated(OBJECTS[name]))).encode()
    return name, as_bytes(draw(spliced(TEXTS[name], PIECES)))


def test_the_readers(tally):
    long = repeated(OF_FILES, 20_000).map(as_bytes)

    @examples(200)
    @given(damaged_files() | st.tuples(st.sampled_from(list(TEXTS)), long | st.binary()))
    def fuzz(file):
        with no_hang(5):
            tally["read" if read_whole(*file).endswith("entries") else "refused"] += 1

    fuzz()


def test_damaged_files_are_imported_as_far_as_they_go(sender, tally):
    assert counts(finish(sender, post(sender, zipped(TEXTS, folder="a")).json()))["added"] > 10

    @examples(8)
    @given(damaged_files())
    def fuzz(file):
        tally[outcome_of(sender, *file)] += 1

    fuzz()


def test_edited_exports(world, rivals, tally):
    world.person.ok("PATCH", f"memories/{world.memory}", {"why": "Cents got lost."})
    world.person.decide(world.other, "supersede", other=world.memory)
    records = [json.loads(line) for line in export(world.person).splitlines()]
    records = [record for record in records if not record.get("source")]

    @examples(8)
    @given(mutated(records))
    def fuzz(edited):
        lines = map(json.dumps, edited if isinstance(edited, list) else [edited])
        tally[outcome_of(rivals.owner, "a.jsonl", "\n".join(lines).encode())] += 1

    fuzz()


def test_damaged_zips(sender, tally):
    files, manifest = (
        {"a.md": "Use UTC."},
        {"folder": "a", "tracked": ["a.md"], "gone": ["b"], "unread": {"c": "d"}},
    )
    damaged = spliced(zipped(files, **manifest), st.binary(max_size=12) | st.just(b"\xff" * 4))
    misdescribed = mutated(manifest).map(
        lambda one: zipped(files | {".teamlore-import.json": json.dumps(one)})
    )

    @examples(20)
    @given(damaged | misdescribed)
    def fuzz(data):
        tally[outcome_of(sender, "a.zip", data)] += 1

    fuzz()


def tarred(size):
    buffer, entry = io.BytesIO(), tarfile.TarInfo("a.md")
    entry.size = size
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(bytes(size)))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.tar", lambda: tarred(10_000), "not a text file"),
        ("a.tar.gz", lambda: gzip.compress(tarred(10_000)), "It is gzipped"),
        ("a.md", lambda: zipped({"a.md": zipped({"a.md": "Inside."})}), "It is a zip"),
        ("a.csv", lambda: b"title,body\na," + b"b" * 1_100_000, "A cell is over the limit"),
        ("a.csv", lambda: b"title,body\na,b" + b"," * 21_000_000, "20,000,000 cells"),
        ("a.csv", lambda: b"title,body" + b",a" * 30_000, "20,000 columns"),
        ("a.jsonl", lambda: b'{"body": "a"}' + b"\n" * 3_100_000, "3,000,000 lines"),
        ("a.jsonl", lambda: json.dumps({"body": "a\n" * 40_000}).encode(), "30,000 lines"),
        ("a.json", lambda: b"[" + b"[]," * 1_000_000 + b"[]]", "commas and brackets"),
    ],
)
def test_what_would_unfold_to_too_much_is_refused_with_its_cause(name, make, cause):
    data = make()
    with no_hang(3):
        assert cause in causes(name, data)


def causes(name, data):
    upload = Upload()
    upload.add(name, data)
    try:
        return " ".join(problem.cause for problem in entries(name, upload.files[name]))
    except Unreadable as refusal:
        return str(refusal)


def test_yaml_anchors_are_not_expanded():
    levels = "".join(f"n{level + 1}: &n{level + 1} [{f'*n{level}, ' * 9}]\n" for level in range(12))
    with no_hang(3):
        [note] = entries("a.md", f"---\nn0: &n0 [a]\n{levels}tags: *n12\n---\nUse UTC.")
    assert note.fields["tags"] == ["*n12"]


def test_a_large_file_is_parsed_once_however_many_turns_it_takes(sender, monkeypatch):
    parsed, read_file = [], readers.read_file
    monkeypatch.setattr(stage, "read_file", lambda *given: parsed.append(given[0]) or read_file(*given))
    monkeypatch.setattr(stage, "BATCH", 2)
    monkeypatch.setattr(actions, "AT_ONCE_MEGABYTES", 0)
    monkeypatch.setattr(uploads, "LARGE", 0)
    monkeypatch.setattr(tasks, "TURN", 0)
    rows = [{"title": f"Row {number}", "body": "a\0b \ud800"} for number in range(4)]
    rows += [[], {"title": "Long", "body": "One more paragraph.\n\n" * 900}]
    job = post(sender, "\n".join(map(json.dumps, rows)).encode(), name="a.jsonl").json()
    assert (job["busy"], parsed) == (True, [])
    job = finish(sender, job)
    assert parsed == ["a.jsonl"]
    assert job["files"][0]["problems"] == ["Line 5: It is not an object with named fields."]
    assert {"Row 0", "Row 3", "Long", "Long › One more paragraph"} <= listed(sender).keys()
