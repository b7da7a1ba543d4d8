import pytest

from workspaces.tenancy import scope
from workspaces.tenancy.background import in_each, workspaces_in


def test_a_failure_in_one_workspace_keeps_none_from_its_turn_and_is_not_hidden(team, rivals, caplog):
    visited = []

    def fail():
        visited.append(scope.current().workspace.slug)
        raise ValueError(visited[-1])

    with pytest.raises(ValueError, match="acme"):
        in_each(workspaces_in().order_by("slug"), fail)

    assert visited == ["acme", "rivals"]
    assert f"also failed in workspace {rivals.workspace.pk}" in caplog.text
