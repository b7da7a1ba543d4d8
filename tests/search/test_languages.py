import pytest
from django.core.management import call_command

from memories.embeddings import download
from memories.embeddings.settings import multilingual
from tests import quick
from tests.support.server import wait_for
from workspaces.models import Workspace

ENGLISH = {
    "rounding": "Keep money in whole cents, because floats lose a cent on large invoices",
    "mail": "Sign outgoing mail with DKIM, or it lands in the spam folder",
    "locks": "Add indexes concurrently, since a plain build blocks writes to the table",
    "phone": "The app crashes when the phone is rotated unless its state is in the view model",
}
GERMAN = "Der Dienst {} wird nicht gestartet, wenn die Datenbank noch nicht bereit ist"


@pytest.fixture(scope="session")
def fetched():
    quick.needs("a model")
    if not download.has_encoder(multilingual()):
        download.fetch_encoder(multilingual())


def choose(team, language):
    team.admin.submit("language", language=language)
    team.workspace.refresh_from_db()


def test_a_workspace_that_goes_multilingual_keeps_searching_and_then_understands_other_languages(
    fetched, team, rivals
):
    ids = {name: team.member.learn(text) for name, text in ENGLISH.items()}
    rivals.member.learn(ENGLISH["mail"])
    team.work()
    rivals.work()

    choose(team, "multilingual")
    assert team.viewer.ok("GET", "status")["indexing"] == len(ids)
    assert rivals.viewer.ok("GET", "status")["indexing"] == 0
    assert team.viewer.search("DKIM")[0] == ids["mail"]

    team.work()
    asked = {
        "rounding": "Rundungsfehler bei Rechnungen",
        "mail": "nuestros correos llegan a la carpeta de no deseados",
        "locks": "创建索引时数据库表无法写入",
        "phone": "画面を回転するとアプリが落ちる",
    }
    assert {name: team.viewer.search(query)[0] for name, query in asked.items()} == ids
    assert all(
        hit["weak"]
        for hit in team.viewer.ok("POST", "search", {"query": "Rezept für Apfelkuchen"})["results"]
    )


def test_a_node_without_the_model_fetches_it_once_and_searches_by_words_meanwhile(
    team, no_encoder, monkeypatch
):
    started = []
    monkeypatch.setattr(download.subprocess, "run", started.append)
    choose(team, "multilingual")

    stored = team.member.learn(ENGLISH["mail"])

    assert team.viewer.search("DKIM") == [stored]
    assert [command[-2:] for command in wait_for(lambda: started)] == [["fetch_model", "--multilingual"]]


def test_only_an_admin_chooses_and_only_a_language_on_offer(team):
    team.curator.submit("language", language="multilingual")
    team.admin.submit("language", language="klingon")

    assert Workspace.objects.get(pk=team.workspace.pk).language == "english"


def test_provision_sets_it(db):
    call_command("provision", workspace="world", email="owner@example.com", language="multilingual")

    assert Workspace.objects.get(slug="world").language == "multilingual"


@pytest.mark.parametrize(
    ("text", "is_told"),
    [
        (GERMAN, True),
        ("服务 {} 在数据库就绪之前不会启动", True),
        ("The {} service waits for `die_if_es_los`", False),
    ],
)
def test_a_team_that_mostly_writes_another_language_is_told(team, no_encoder, text, is_told):
    team.member.ok(
        "POST",
        "memories/bulk",
        {"memories": [dict.fromkeys(["title", "body"], text.format(n)) for n in range(6)]},
    )

    assert ("multilingual search" in team.admin.visit("overview").text) == is_told
