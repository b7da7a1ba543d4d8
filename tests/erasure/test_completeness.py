"""A marker stands for the person, and is looked for in every column of both planes."""

from io import StringIO

import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command

from memories.models import Memory
from memories.review.models import Decision
from memories.search.models import Terms, Vector
from tests.erasure import columns
from tests.erasure.lives import EMAIL, MARKER, WRITING, finish, join, live_a_full_life, secure_account, where
from tests.support.cast import Team
from tests.transfer import files
from workspaces.actions.members import remove_member
from workspaces.actions.workspaces import ensure_workspace
from workspaces.erasure.models import FORMER_MEMBER
from workspaces.tenancy import scope


@pytest.fixture
def person(team, settings):
    settings.EMAIL_BACKEND = "workspaces.mail.Outbox"
    return live_a_full_life(team)


def erase(*flags):
    output = StringIO()
    call_command("erase_person", "--email", EMAIL.upper(), "--no-input", *flags, stdout=output)
    return output.getvalue()


def test_nothing_names_them_and_what_they_wrote_stays(team, person):
    secure_account(person.user, team.owner.user)
    marks = (MARKER, person.user.pk, person.key.pk)
    trust = team.viewer.read(person.helped_by)["trust"]
    assert columns.listed(columns.ERASED) - where(*marks) == set()

    assert "acme: erased" in erase()
    finish()

    assert where(*marks) == set()
    assert str(person.user.pk) not in str([one.get_decoded() for one in Session.objects.all()])
    assert person.api("GET", "status").status_code == 401
    assert team.viewer.read(person.own)["author"] == FORMER_MEMBER
    assert team.viewer.read(person.rewritten)["revised_by"] == FORMER_MEMBER
    assert team.viewer.read(person.taken_over)["revised_by"] == "Member"
    assert team.member.react(person.helped_by, "irrelevant")
    assert team.viewer.read(person.helped_by)["trust"] == pytest.approx(trust) != 0.5
    assert team.viewer.ok("GET", "tickets/T-2")["state"] == "open"
    with team.scope():
        assert not Terms.objects.exclude(taught_by=[]).exists()
        assert not Vector.objects.exclude(reaction=None).exists()
        assignment = Decision.objects.get(kind="assign")
    assert "Undone" in team.curator.submit("undo", assignment.pk).text
    for page in ("overview", "audit", "board", "review", "withdrawals", "activity", "members"):
        assert team.owner.visit(page).status_code == 200


def test_what_they_wrote_can_go_too_and_others_writing_stays(team, rivals, person):
    assert len(where(WRITING)) >= 7

    erase("--with-writing")
    finish()

    assert where(MARKER, WRITING, person.user.pk) == set()
    titles = set(files.listed(team.viewer))
    assert {"Deploy on Tuesdays", "Lint with ruff", "Use pnpm", "Invoices round half to even"} < titles
    assert len(titles) == 5
    assert team.viewer.search("Deploy on Tuesdays")[0] == person.rewritten
    assert team.owner.visit("memory", person.taken_over).status_code == 200
    assert {one["title"] for one in team.viewer.ok("GET", "tickets")["results"]} == {"Claimed", "Finished"}
    files.send(rivals.owner, {"export.jsonl": files.export(team.owner)})
    assert set(files.listed(rivals.owner)) == titles


def test_a_memory_that_they_rewrote_stays_though_its_topic_was_taken(team):
    short_id = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    join(team).ok("PATCH", f"memories/{short_id}", {"title": WRITING, "body": WRITING, "topic": "ops/days"})
    holder = team.member.learn("Ship from main", topic="ops/deploys")

    erase("--with-writing")
    finish()

    kept = team.viewer.read(short_id)
    assert (kept["title"], kept["status"]) == ("Deploy on Tuesdays", "retired")
    assert team.viewer.read(holder)["status"] == "active"
    assert where(WRITING) == set()


def test_an_admin_erases_what_one_workspace_holds(team, person):
    team.owner.submit("erase_member", email=EMAIL, confirmation="erase")
    finish()

    assert where(MARKER, person.user.pk, person.key.pk) == {
        *("workspaces_user.id", "workspaces_user.name", "workspaces_user.email"),
        *("account_emailaddress.email", "account_emailaddress.user_id"),
    }


def test_it_reaches_a_workspace_that_they_left_in_a_region_that_was_down(team, far, settings):
    ensure_workspace("abroad", "Abroad", region="far")
    abroad = Team("Abroad")
    for each in (team, abroad):
        person = join(each)
        person.learn("Use pnpm")
    remove_member(person.membership, actor=person.actor)
    usual, everywhere = settings.REGIONS, ("default", "region", "far")
    settings.REGIONS = usual | {"far": usual["far"] | {"DATABASE": ""}}

    said = erase()
    finish()

    assert "acme: erased" in said
    assert "abroad: waits for the region far" in said
    assert where(MARKER) == set()
    assert where(person.user.pk) == {"erasure_erasure.person_id"}
    assert "memories_memory.author_name" in where(MARKER, aliases=["far"])
    settings.REGIONS = usual
    finish()
    assert where(MARKER, person.user.pk, aliases=everywhere) == set()


def test_other_peoples_imports_lose_the_name(team):
    person = join(team)
    short_id = team.member.learn("Deploy on Tuesdays", topic="ops/deploys")
    person.learn("Deploy on Mondays", topic="ops/deploys")
    exported = files.export(team.owner)
    # As if the export were another workspace's: an import leaves out what was erased here.
    with team.scope(), scope.writing():
        Memory.objects.filter(short_id=short_id).delete()
    files.send(team.owner, {"export.jsonl": exported}, preview="true")
    files.undo(person, files.send(team.owner, {"CLAUDE.md": files.guide()}))
    assert {"transfer_item.payload", "transfer_import.undoer"} <= where(MARKER)

    erase()
    finish()

    assert where(MARKER, person.user.pk) == set()


def test_every_column_that_could_name_a_person_is_accounted_for():
    """A new one needs a step in the adapter's `erase_person` or in `traces`, and a line in columns.py."""
    fields = dict(columns.all_columns())
    known = columns.listed(columns.ERASED, columns.ERASED_IN_OTHER_LIVES, columns.ABOUT_NOBODY) | {
        *columns.KEPT
    }

    assert {name for name, field in fields.items() if columns.could_name_someone(field)} - known == set()
    assert known - fields.keys() == set()
