import weakref

from django.core.management import call_command

from memories.embeddings import download, nli


def test_the_longest_texts_are_cut_to_fit(encoder):
    odds = nli.get_reasoner().contradiction("[SEP] x " * 5000, "٣ y " * 5000)

    assert abs(odds) < 20


def test_a_damaged_model_counts_as_missing(settings, tmp_path):
    settings.MODELS_FOLDER = tmp_path
    nli.folder().mkdir()
    (nli.folder() / "model.onnx").write_text("cut short")

    assert nli.get_reasoner() is None


def test_failing_to_fetch_it_does_not_fail_the_command(encoder, monkeypatch, capsys):
    def refuse():
        raise download.ModelUnavailable("No network.")

    monkeypatch.setattr(nli, "get_reasoner", lambda: None)
    monkeypatch.setattr(nli, "fetch", refuse)
    call_command("fetch_model")

    assert "Fewer conflicts are found" in capsys.readouterr().err


def test_the_model_is_kept_while_it_is_wanted_and_then_freed(encoder):
    loaded = weakref.ref(nli.get_reasoner())

    nli.rest()
    assert loaded() is not None
    nli.rest()
    assert loaded() is None
