from tests.client.listeners import listening


def test_an_outcome_is_for_the_named_run_or_the_shells_own_or_the_branch(machine):
    with listening(
        lambda request: request.reply({"outcome": "pass", "runs": ["1"], "notices": []})
    ) as server:
        machine.log_in(server.url, "lore_sample_secret")

        assert machine.lore("outcome", "PASS") == "Recorded pass for 1 run.\n"
        machine.lore("outcome", "fail", "--run", "1")
        machine.lore("outcome", "pass", CLAUDE_CODE_SESSION_ID="session")
        machine.git("checkout", "--detach")
        assert "--branch" in machine.lore("outcome", "pass", code=1)
        machine.lore("outcome", "pass", GITHUB_HEAD_REF="fix/a", GITHUB_REF_NAME="7/merge")

    assert [(one.json, one.headers["Lore-Session"]) for one in server.heard] == [
        ({"outcome": "pass", "repo": machine.repo, "branch": "refunds"}, None),
        ({"outcome": "fail", "run": "1"}, None),
        ({"outcome": "pass", "run": None}, "session"),
        ({"outcome": "pass", "repo": machine.repo, "branch": "fix/a"}, None),
    ]
