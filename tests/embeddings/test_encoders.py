"""Other models than the default: from a hub, from a folder and behind an endpoint."""

import shutil
from importlib import import_module

import numpy as np
import onnx
import pytest
from django.core.management import CommandError, call_command
from django.db import connections

from memories import tasks
from memories.bench.quality import MINILM
from memories.embeddings import base, download, remote
from memories.embeddings.local import LocalEncoder, get_encoder
from memories.embeddings.settings import Choice, chosen
from memories.models import Memory
from memories.search.models import Vector
from tests.search.endpoint import REFUSED, Endpoint
from tests.support.server import wait_for
from workspaces.tenancy import scope

LESSON = "Refund events can arrive before the charge", "Fetch the payment's state each time."
# It shares no word with the lesson.
IN_OTHER_WORDS = "billing webhooks about reimbursed purchases come out of order"


def fetched(choice):
    if not download.has_encoder(choice):
        download.fetch_encoder(choice)
    return LocalEncoder(choice.folder, choice)


@pytest.fixture(scope="module")
def minilm():
    return fetched(MINILM)


@pytest.fixture
def endpoint(team, minilm, settings):
    with Endpoint(minilm) as running:
        settings.ENCODER, settings.ENCODER_URL, settings.ENCODER_KEY = "openai:small", running.url, "sample"
        wait_for(get_encoder)
        running.requests.clear()
        yield running


@pytest.fixture
def narrow_model(minilm, settings, tmp_path):
    """A folder with a real ONNX model whose vectors have another size: the first 256 of MiniLM's."""
    folder = tmp_path / "narrow"
    folder.mkdir()
    shutil.copy(MINILM.folder / "tokenizer.json", folder)
    model = onnx.load(MINILM.folder / "model.onnx")
    limits = {"from": [0], "to": [256], "axis": [2]}
    model.graph.initializer.extend(onnx.numpy_helper.from_array(np.array(v), k) for k, v in limits.items())
    model.graph.node.append(onnx.helper.make_node("Slice", [model.graph.output.pop().name, *limits], ["cut"]))
    model.graph.output.append(onnx.helper.make_tensor_value_info("cut", onnx.TensorProto.FLOAT, None))
    onnx.save(model, folder / "model.onnx")
    return folder


def test_the_scale_is_the_default_models_own(encoder):
    cosines = np.array([encoder.encode_query(one)[0] for one in base.QUESTIONS]) @ encoder.scale.texts.T

    assert cosines.diagonal().mean() == pytest.approx(base.ANSWERING, abs=0.004)
    assert np.median(cosines) == pytest.approx(base.UNRELATED, abs=0.006)
    assert encoder.scale.likeness(cosines) == pytest.approx(cosines, abs=1e-6)


def test_a_checkpoint_converted_here_agrees_with_an_export_made_elsewhere(minilm, tmp_path):
    hub = download.on_hub("sentence-transformers/all-MiniLM-L6-v2", "main")
    shutil.copy(hub("tokenizer.json"), tmp_path)
    download.convert(hub, tmp_path)

    converted = LocalEncoder(tmp_path, Choice("converted"))

    assert (converted.scale.texts * minilm.scale.texts).sum(axis=1).min() > 0.97


def test_learning_and_search_go_on_while_a_model_of_another_size_takes_over(team, narrow_model, settings):
    old = team.member.learn(*LESSON)
    team.work()
    settings.ENCODER, settings.MODELS_FOLDER = str(narrow_model), narrow_model.parent / "models"
    download.fetch_encoder(chosen())

    new = team.member.learn("Rotate the signing certificate in March")
    assert team.member.ok("GET", "status")["indexing"] == 2
    assert "Indexing 2 memories" in team.member.visit("overview").text
    assert team.member.search("refund before charge")[0] == old
    assert team.member.search("when must we renew TLS certs")[0] == new
    assert old not in team.member.search(IN_OTHER_WORDS)

    team.work()
    assert team.member.search(IN_OTHER_WORDS)[0] == old
    assert team.member.search("how long should I roast a turkey") == []
    with team.scope():
        assert {(one.model, len(one.embedding)) for one in Vector.objects.all()} == {(str(narrow_model), 256)}


def test_a_folder_that_is_no_model_is_named_with_the_cause(settings, tmp_path):
    settings.ENCODER, settings.MODELS_FOLDER = str(tmp_path), tmp_path / "models"

    with pytest.raises(CommandError, match=r"it has no tokenizer\.json"):
        call_command("fetch_model")


def test_an_endpoint_finds_by_meaning_and_is_sent_batches(team, endpoint):
    others = [{"title": f"Office {n}", "body": f"Its door code is {n}."} for n in range(20)]
    lesson = team.member.ok(
        "POST", "memories/bulk", {"memories": [dict(zip(("title", "body"), LESSON, strict=True)), *others]}
    )["ids"][0]
    team.work()

    assert team.member.search(IN_OTHER_WORDS)[0] == lesson
    assert [len(one["input"]) for one in endpoint.requests] == [21, 1]
    assert {(one["path"], one["model"], one["key"]) for one in endpoint.requests} == {
        ("/v1/embeddings", "small", "Bearer sample")
    }


def test_voyage_is_told_which_texts_are_queries(team, endpoint, settings):
    settings.ENCODER = "voyage:voyage-3.5"
    wait_for(get_encoder)
    team.member.learn(*LESSON)
    team.member.search("refunds")

    assert [one["input_type"] for one in endpoint.requests[-2:]] == ["document", "query"]
    assert endpoint.requests[-1]["model"] == "voyage-3.5"


def test_the_worker_tries_again_after_a_busy_answer(team, endpoint):
    team.member.ok("POST", "memories/bulk", {"memories": [{"title": "Refunds", "body": "They are late."}]})
    endpoint.faults = [429, 503]

    team.work()

    assert len(endpoint.requests) == 3
    assert team.member.ok("GET", "status")["indexing"] == 0


@pytest.mark.parametrize("fault", ["hang", "nonsense", 401, 500])
def test_while_it_is_away_words_serve_and_afterwards_nothing_is_missing(
    team, endpoint, monkeypatch, caplog, fault
):
    monkeypatch.setitem(remote.IN_A_REQUEST, "timeout", 0.2 if fault == "hang" else 30)
    endpoint.faults = [fault]

    lesson = team.member.learn(*LESSON)
    tasks.process(str(team.workspace.pk))

    assert team.member.search("refund")[0] == lesson
    assert team.member.ok("GET", "status") == {"memories": 1, "indexing": 1, "search": "keywords"}
    assert len(endpoint.requests) == 1
    assert "endpoint failed" in caplog.text
    assert "Refund" not in caplog.text

    monkeypatch.setitem(remote.IN_A_REQUEST, "timeout", 30)
    monkeypatch.setattr(remote, "REST", 0)
    team.work()
    assert team.member.search(IN_OTHER_WORDS)[0] == lesson


def test_a_text_that_the_endpoint_refuses_is_left_to_its_words_and_holds_back_no_other(team, endpoint):
    lessons = [{"title": f"Office {n}", "body": word} for n, word in enumerate(["Calm", REFUSED, "Loud"])]
    ids = team.member.ok("POST", "memories/bulk", {"memories": lessons})["ids"]

    team.work()

    assert team.member.ok("GET", "status") == {"memories": 3, "indexing": 0, "search": "hybrid"}
    assert team.member.search(REFUSED)[0] == ids[1]
    with team.scope():
        assert {one.memory.short_id for one in Vector.objects.all()} == {ids[0], ids[2]}


def learn_offices(team, count):
    offices = [{"title": f"Office {n}", "body": f"Its door code is {n}."} for n in range(count)]
    team.member.ok("POST", "memories/bulk", {"memories": offices})


def count_encoded(team):
    with team.scope():
        return Vector.objects.values("memory").distinct().count()


def test_while_the_endpoint_refuses_every_request_no_memory_is_given_up(team, endpoint, monkeypatch):
    learn_offices(team, 3)
    endpoint.most_texts = 0
    tasks.process(str(team.workspace.pk))
    assert team.member.ok("GET", "status") == {"memories": 3, "indexing": 3, "search": "keywords"}

    endpoint.most_texts = 64
    monkeypatch.setattr(remote, "REST", 0)
    wait_for(get_encoder)
    team.work()
    assert count_encoded(team) == 3


def test_an_endpoint_that_takes_few_texts_at_once_is_sent_few(team, endpoint):
    endpoint.most_texts = 5
    learn_offices(team, 20)
    team.work()
    endpoint.requests.clear()
    learn_offices(team, 40)
    team.work()

    assert count_encoded(team) == 40
    assert max(len(one["input"]) for one in endpoint.requests) == 5


def test_neither_a_text_too_long_nor_one_refused_stretch_costs_a_memory_its_meaning(team, endpoint):
    endpoint.longest_text = 400
    body = f"{LESSON[1]} {'It matters for the ledger. ' * 60}{REFUSED}"
    [lesson] = team.member.ok("POST", "memories/bulk", {"memories": [{"title": LESSON[0], "body": body}]})[
        "ids"
    ]
    team.work()

    assert team.member.search(IN_OTHER_WORDS)[0] == lesson


def test_a_slow_endpoint_is_sent_smaller_batches_until_all_is_encoded(team, endpoint, monkeypatch):
    def is_done():
        tasks.process(str(team.workspace.pk))
        return count_encoded(team) == 30

    monkeypatch.setattr(remote, "IN_THE_WORKER", {"timeout": 1, "max_retries": 0})
    monkeypatch.setattr(remote, "REST", 0)
    endpoint.seconds_a_text = 0.05
    learn_offices(team, 30)

    wait_for(is_done)
    assert len(endpoint.requests[-1]["input"]) <= 5


def test_the_upgrade_has_another_local_models_vectors_made_again_and_keeps_the_defaults(team):
    kept, redone = (team.member.learn(title) for title in ("Refunds are late", "Deploys freeze on Fridays"))
    team.work()
    with team.scope(), scope.writing():
        Memory.objects.filter(short_id=redone).update(encoded_with="sample/other")
        Vector.objects.filter(memory__short_id=redone).update(model="sample/other")
        with connections[Vector.objects.db].cursor() as cursor:
            for statement in import_module("memories.migrations.0004_encode_again").ENCODE_AGAIN:
                cursor.execute(statement)

        assert {one.memory.short_id for one in Vector.objects.all()} == {kept}
        assert [one.short_id for one in Memory.objects.filter(encoded_with="")] == [redone]
