import json

import pytest

from memories.bench import quality, server
from memories.embeddings.base import PROBES
from workspaces.errors import Invalid

FOREIGN = ["how long to roast a turkey", "when do tulips bloom", "who won the cup final", "best hiking boots"]


def write_set(folder, rows, encoding="utf-8", end="\n"):
    files = {
        "corpus.jsonl": [
            json.dumps({"_id": f"d{n}", "title": one[1], "text": one[2]}) for n, one in enumerate(rows)
        ],
        "queries.jsonl": [json.dumps({"_id": f"q{n}", "text": one[0]}) for n, one in enumerate(rows)],
        "qrels.tsv": [
            "query-id\tcorpus-id\tscore",
            *(f"q{n}\td{n}\t1" for n in range(len(rows))),
            "q0\td1\t0",
        ],
    }
    folder.mkdir()
    for name, lines in files.items():
        (folder / name).write_bytes((end.join(lines) + end).encode(encoding))
    return folder


def tables(server, *arguments):
    done = server.run("bench", "--skip-checks", "--json", *map(str, arguments))
    assert done.returncode == 0, done.stderr
    return [rows for line in done.stdout.splitlines() for rows in json.loads(line).values()]


def test_places_are_summed_up():
    assert server.scores([1, 2, 10, None]) == {"first": 0.25, "in five": 0.5, "MRR": 0.4}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_set_saved_on_windows_reads_the_same(tmp_path, encoding):
    clean, saved = (
        quality.read(write_set(tmp_path / "a", PROBES)),
        quality.read(write_set(tmp_path / "b", PROBES, encoding, "\r\n")),
    )

    assert (saved.documents, saved.queries) == (clean.documents, clean.queries)
    assert clean.queries[0].answers == {0}
    assert 0 < len(clean.half("tuning")) == len(PROBES) - len(clean.half("reported")) < len(PROBES)


def test_a_broken_line_is_named(tmp_path):
    (tmp_path / "corpus.jsonl").write_text('{"_id": "a", "text": "b"}\n{"_id": ')

    with pytest.raises(Invalid, match=r"Line 2 of .*corpus\.jsonl"):
        quality.read(tmp_path)


def test_judgements_are_read_by_their_heading_and_a_bad_one_is_named(tmp_path):
    folder = write_set(tmp_path / "a", PROBES)
    (folder / "qrels.tsv").write_text("Score;query_id;corpus_id\n1;q0;d0\n")
    assert quality.read(folder).queries[0].answers == {0}
    (folder / "qrels.tsv").write_text("q0\td0\t1\nq1\td1\tyes\n")

    with pytest.raises(Invalid, match=r"Line 2 of .*qrels\.tsv is not a query-id"):
        quality.read(folder)


def test_it_measures_through_the_server_and_leaves_nothing_behind(server, tmp_path):
    own = write_set(tmp_path / "own", PROBES)
    foreign = write_set(tmp_path / "foreign", [(one, "", one) for one in FOREIGN * 3])

    ranking, silence, learning = tables(server, own, "--foreign", foreign, "--learn")

    assert [name.partition(",")[0] for name in ranking] == ["Teamlore", "BM25", "all-MiniLM-L6-v2"]
    assert ranking["Teamlore, over HTTP"]["MRR"] > ranking["BM25, in process"]["MRR"]
    assert ranking["all-MiniLM-L6-v2, in process"]["in five"] > 0.5
    assert silence["foreign"] == {"hooks silent": 1, "empty or all weak": 1}
    assert int([*learning][1].partition(" of ")[0]) > 3
    assert learning["reactions withdrawn"] == learning["before"]
    listing = "from workspaces.models import Workspace; print(*Workspace.objects.all())"
    assert "Benchmark" not in server.run("shell", "-c", listing).stdout


def test_the_scale_mode_times_each_step_beside_the_encoder(server, tmp_path):
    searching, learning, bulk = tables(server, write_set(tmp_path / "own", PROBES), "--scale", 60, "--quick")

    assert searching["lore_search"]["errors"] == 0
    for row in (searching["lore_search"], learning["lore_learn"], bulk["bulk load"]):
        assert any("encoding" in name for name in row)
        assert all(value is not None and value >= 0 for value in row.values())
