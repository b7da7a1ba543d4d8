"""`lore check`, and the action that runs it."""

import json
import subprocess

import pytest
import yaml

from memories.client.check import annotation
from tests.drift.checkouts import PROJECT, REPO, code
from tests.drift.listings import learn
from tests.regions.relocation.everything import rows_in
from workspaces.tenancy import scope

CART, RATES = "src/cart.py", "src/rates.py"


@pytest.fixture
def change(team, checkout):
    """A pushed branch, and what it does to each memory. Main has gone on meanwhile."""
    checkout.commit({RATES: "MOST_ITEMS = 3\n\ndef vat_rate(country):\n    return 1\n"})
    reasons = {
        f"Totals are in {CART}": ["path_moved"],
        "Deploying is in docs/": ["path_deleted"],
        "See invoice.py": ["path_changed"],
        "Call `vat_rate`": ["name_gone"],
        "MOST_ITEMS is 3": ["touched"],
        "See tax.py": ["touched"],
        "See README.md": [],
    }
    expected = {learn(team.member, body): found for body, found in reasons.items()}
    checkout.git("switch", "--create", "tidy")
    edits = {
        RATES: "MOST_ITEMS = 5\n\ndef tax_rate(country):\n    return 1\n",
        "src/billing/invoice.py": code("new"),
        "src/billing/tax.py": code("src/billing/tax.py", range(41)),
    }
    checkout.commit(edits, move={CART: "src/basket.py"}, delete=["docs"])
    checkout.git("switch", "main")
    checkout.commit(delete=["README.md"])
    checkout.git("switch", "tidy")
    return {memory: found for memory, found in expected.items() if found}


@pytest.mark.committed
def test_it_lists_what_the_branch_outdates_or_touches_and_changes_nothing(team, checkout, change):
    def stored():
        with team.scope():
            return rows_in(scope.database().alias, team.workspace)

    before = stored()
    answer = json.loads(checkout.lore("check", "--json", LORE_KEY=team.viewer.secret).stdout)
    assert {one["id"]: one["reasons"] for one in answer["memories"]} == change
    done = checkout.lore("check", "--fail", "--base", "main")
    assert (done.returncode, stored()) == (1, before)
    assert "outdates 4 memories of acme/shop, and touches 2 more" in done.stdout
    assert "name_gone: `vat_rate` is renamed to `tax_rate`." in done.stdout
    assert "touches no memory" in checkout.lore("check", "--base=HEAD").stdout
    assert "lacks mian" in checkout.lore("check", "--base=mian").stderr
    assert "fetch-depth: 0" in checkout.clone("ci", "--depth=1", "--branch=tidy").lore("check").stderr


@pytest.mark.committed
def test_the_action_annotates_a_pull_request_without_any_memorys_text_and_syncs_a_push(
    team, checkout, change, vault, tmp_path
):
    [step] = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    hidden = team.admin.learn(
        "Merger plans", "`vat_rate` changes in the merger", repo=REPO, domain=vault.slug
    )
    summary = tmp_path / "summary.md"

    def job(branch, **variables):
        clone = checkout.clone(branch, "--depth=1", f"--branch={branch}")
        runner = {"GITHUB_ACTIONS": "true", "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
        environment = clone.environment | runner | {"LORE_KEY": team.admin.secret} | variables
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(
            command, cwd=clone.folder, env=environment, capture_output=True, text=True, check=True
        )

    log = job("tidy", GITHUB_EVENT_NAME="pull_request", GITHUB_BASE_REF="main").stdout
    renamed = list(change)[3]
    assert f"::warning file={RATES},line=3,title=This outdates memory {renamed}::`vat_rate` is renamed" in log
    assert f"::warning title=This outdates memory {hidden}::It is in a restricted domain" in log
    assert (log.count("\n::warning "), log.count("\n::notice ")) == (5, 2)
    assert all(f"| [{one}](http" in summary.read_text() for one in [*change, hidden])
    assert not [words for words in ("erger", "A lesson") if words in log + summary.read_text()]
    assert "Synced acme/shop" in job("main", GITHUB_EVENT_NAME="push").stdout


def test_a_files_name_cannot_end_an_annotation_or_add_to_it():
    detail = {"path": "a,title=x::b%.py", "line": None, "detail": "100%\n::error::x"}
    assert annotation({"id": "m", "outdated": True, "url": "u", "details": [detail]}) == (
        "::warning file=a%2Ctitle=x%3A%3Ab%25.py,title=This outdates memory m::100%25%0A::error::x%0Au"
    )
