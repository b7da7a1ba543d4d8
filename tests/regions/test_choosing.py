import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from workspaces.models import Workspace


def test_with_one_region_nobody_is_asked(team):
    assert "region" not in team.owner.browser.get(reverse("new_workspace")).context["form"].fields


def test_a_workspace_is_made_in_the_region_that_its_owner_picks(team, far):
    team.owner.browser.post(reverse("new_workspace"), {"name": "Overseas", "region": "far"})
    assert Workspace.objects.get(slug="overseas").region == "far"


def test_a_region_that_does_not_exist_is_refused(team, far):
    response = team.owner.browser.post(reverse("new_workspace"), {"name": "Overseas", "region": "moon"})
    assert list(response.context["form"].errors) == ["region"]
    with pytest.raises(CommandError, match="Use one of: default, far"):
        call_command("provision", workspace="overseas", email="a@example.com", region="moon")


def test_provisioning_does_not_pretend_to_move_a_workspace(team, far):
    with pytest.raises(CommandError, match="exists in the region default"):
        call_command("provision", workspace="acme", email="a@example.com", region="far")


def test_renaming_does_not_ask_for_a_region(team, far):
    team.admin.submit("general", name="Apex")
    assert Workspace.objects.get(slug="acme").name == "Apex"
