"""The part of the Residency page that moves a workspace."""

from tests.regions.relocation.moving import run_until, start
from tests.support.cast import later, said
from workspaces.regions.relocation.models import Stage


def shown(person):
    return person.visit("residency").content.decode()


def poll(person, region="default"):
    address = person.team.url("move_progress")
    return person.browser.get(address, {"shown": region}, headers={"HX-Request": "true"})


def test_with_one_region_it_says_how_to_get_another(team):
    assert "TEAMLORE_REGIONS" in shown(team.owner)
    assert "Start the move" not in shown(team.owner)


def test_an_owner_starts_follows_and_cancels_a_move(team, far):
    team.member.learn("Use pnpm")
    assert "Start the move" in shown(team.owner)
    assert "Only an owner" in shown(team.admin)
    assert "no such region" in said(team.owner.submit("start_move", region="<b>"))

    assert "Cancel the move" in team.owner.submit("start_move", region="far").content.decode()
    move = run_until(team.workspace.moves.get(), Stage.CHECKING)
    assert "Comparing counts and checksums" in poll(team.admin).content.decode()
    team.owner.submit("cancel_move")
    run_until(move)

    assert poll(team.owner)["HX-Refresh"] == "true"
    assert "It was cancelled. Nothing was lost." in shown(team.owner)


def test_the_page_is_loaded_again_at_the_switch_and_tells_how_it_went(team, far):
    team.member.learn("Use pnpm")
    move = run_until(start(team), Stage.ERASING)

    assert poll(team.owner)["HX-Refresh"] == "true"
    assert "Cancel the move" not in shown(team.owner)
    assert f"{run_until(move).rows} rows, with equal counts and checksums" in shown(team.owner)


def test_a_move_that_no_worker_takes_says_so(team, far):
    start(team)
    assert "No worker" not in shown(team.owner)

    with later(0.001):
        assert "needs one that has the databases of both Default and Far away" in shown(team.owner)
    assert team.member.learn("Use pnpm")
