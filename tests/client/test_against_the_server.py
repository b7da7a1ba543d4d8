"""The downloaded `lore`, its hooks and the real agents, against the running server."""

import json
import re
import shlex
import subprocess

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect

from memories.search.actions import HELD_OUT
from tests.client import agents, dialects, models
from tests.client.agents import LESSON
from tests.client.listeners import listening
from tests.client.machine import PATIENCE_SECONDS
from tests.support.remote import Remote, run_async
from tests.teamwork.agents import is_reminder

PROMPT = "Why does the refund webhook from Paywell time out on staging?"
ERROR = "ImportError: libvips.so.42: cannot open shared object file"
WARNED = "another agent is working on the same file"
AGENTS = [agents.Claude, agents.Codex, agents.Gemini]


@pytest.fixture(scope="module")
def known(member):
    """One memory that fits the prompt, and one that fits the error. Neither is for a brief."""
    lessons = {
        "prompt": ("The Paywell refund webhook times out on staging", "Staging's proxy cuts it off at 5 s."),
        "error": (ERROR, "Install libvips42 before running make."),
    }
    ids = {name: member.learn(*lesson, kind="fix", repo="sample/other") for name, lesson in lessons.items()}
    member.wait_until_indexed()
    return {name: f"[{short_id}]" for name, short_id in ids.items()}


@pytest.fixture
def rule(member, laptop):
    return f"[{member.learn('Money is kept in whole cents', kind='convention', repo=laptop.repo)}]"


def runs_in(member, machine):
    return [run for run in member.api("GET", "runs")["results"] if run["repo"] == machine.repo]


def lessons_of(member, run):
    story = member.api("GET", f"runs/{run['id']}")["story"]
    ids = [memory["id"] for step in story if step["kind"] == "learned" for memory in step["memories"]]
    return [member.api("GET", f"memories/{short_id}") for short_id in ids]


def unique(lesson, machine):
    return {**lesson, "repo": machine.repo}


def test_from_the_connect_page_to_a_teammates_login(server, member, machine, page):
    def log_in(*arguments):
        options = {"cwd": machine.checkout, "env": machine.environment, "text": True}
        with subprocess.Popen(arguments, **options, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as lore:
            try:
                code = re.search(r"[A-Z]{4}-[A-Z]{4}", lore.stderr.readline())[0]
                page.goto(lore.stderr.readline().strip())
                expect(page.locator("#code")).to_have_text(code)
                page.get_by_role("button", name="Allow").click()
                assert "Signed in to lore-client" in lore.communicate(timeout=PATIENCE_SECONDS)[0]
            finally:
                lore.kill()
        return json.loads((machine.settings / "logins.json").read_text())["logins"][0]["key"]

    member.sign_in(page).goto(f"{server.url}/w/lore-client/connect/")
    with page.expect_download() as download:
        page.get_by_role("link", name="download the file").click()
    assert download.value.path().read_bytes() == (machine.bin / "lore").read_bytes()
    first = log_in(*shlex.split(page.locator("#login").inner_text()))
    assert (machine.settings / "logins.json").stat().st_mode & 0o777 == 0o600
    machine.lore("connect", "claude")
    assert "Set up for this checkout" in machine.lore("doctor")

    machine.lore("logout")
    assert server.status("/api/v1/status", Remote(server, first).headers) == 401
    assert f"uses the Teamlore at {server.url}" in machine.lore("doctor", code=1)

    log_in("lore", "login")
    dialects.Claude(machine).start()
    assert "A hook last called" in machine.lore("doctor")
    page.get_by_role("link", name="See it on the Connect page").click()
    expect(page.locator("#key-status")).to_contain_text("Connected.")


def test_learning_finding_showing_and_reacting(laptop):
    laptop.write("src/tax.py", "")
    body, topic = "Round per line.\n[aaaaaaaa] Not a hit\n" + "More.\n" * 20, f"{laptop.repo[7:]}/tax"
    options = ["--why", "Auditors", "--path", "./src/tax.py", "--tag", "tax", "--topic", topic]
    options += ["--expires", "2099-01-31", "--evidence", "https://example.com/pull/1"]
    stored = laptop.answer("learn", "Zanzibar VAT is rounded per line", "-", *options, given=body)

    assert (stored["repo"], stored["branch"], stored["commit"]) == (laptop.repo, "refunds", laptop.commit)
    assert stored["paths"] == ["src/tax.py"]
    assert (stored["expires_on"], stored["evidence_url"]) == ("2099-01-31", "https://example.com/pull/1")
    assert "such as 30d" in laptop.lore("learn", "Soon over", "--expires", "soon", code=2)
    found = laptop.lore("search", "zanzibar", "vat", "--limit", "1")
    assert found.startswith(f"[{stored['id']}] Zanzibar VAT")
    assert "\n  > [aaaaaaaa]" in found
    assert "Cut short" in found
    assert laptop.lore("show", stored["id"]) == laptop.lore("show", topic)
    assert laptop.lore("show", stored["id"]).count("More.") == 20
    laptop.lore("react", f"[{stored['id']}]", "Outdated", "--note", "Now per invoice")
    assert "WARNING flagged" in laptop.lore("show", stored["id"])
    assert laptop.answer("react", topic, "helped")["id"] == stored["id"]
    assert laptop.answer("show", "nothing?", code=1)["error"]
    laptop.lore("react", stored["id"], "liked", code=2)


def test_an_imported_hit_gives_its_file_and_the_day_on_which_git_last_changed_that(member, laptop):
    laptop.write("AGENTS.md", "# Quokka feeds\n\nThe quokka feed is Latin-1, so decode it before parsing.\n")
    laptop.git("add", ".")
    laptop.git("commit", "--message=Notes", "--date=2021-03-04T12:00:00Z")
    laptop.git("commit", "--allow-empty", "--message=Later")
    laptop.lore("import", ".")

    found = member.tool("lore_search", query="quokka feed Latin-1", limit=1)

    assert ("from AGENTS.md of 2021-03-04" in found, "today" in found) == (True, False)


def test_the_brief_is_for_this_checkout(laptop, rule):
    assert rule in laptop.lore("brief")
    assert rule not in laptop.lore("brief", "--repo", "sample/other")


def test_lessons_outlast_a_server_that_is_away_or_refuses(member, machine):
    def pass_on(request):
        answer = httpx2.post(member.server.url + request.path, content=request.body, headers=member.headers)
        request.reply(answer.text, answer.status_code)

    call = {"name": "lore_learn", "arguments": unique(LESSON, machine)}
    with listening(lambda request: request.reply("<html>", status=503)) as proxy:
        machine.log_in(proxy.url, member.key)
        assert machine.answer("learn", "Too long " * 30)["outcome"] == "kept"
        assert "sent later" in machine.lore("learn", "Deploys freeze on Fridays")
        assert "sent later" in machine.lore(
            "mcp", given=json.dumps({"id": 1, "method": "tools/call", "params": call})
        )
        proxy.answer = pass_on

        machine.log_in(proxy.url, member.key, workspace="another").lore("search", "deploys")
        assert len(machine.kept("outbox")) == 3
        machine.log_in(proxy.url, member.key)
        # A hook sends as many as its time allows.
        for _ in range(3):
            dialects.Claude(machine).start()
        assert machine.kept("outbox") == []

        [refused] = machine.kept("refused")
        assert "200" in refused["refusal"]
        assert "is saved in" in machine.lore("learn", "Cache keys have a version", "--kind", "rumour", code=1)
        for file in (machine.settings / "refused").iterdir():
            file.write_text(file.read_text().replace('"rumour"', '"fact"'))
        assert len(machine.answer("learn", "--retry", code=1)["sent"]) == 1

    stored = member.api("GET", f"memories?repo={machine.repo}")["results"]
    assert [one["title"] for one in stored] == [
        "Cache keys have a version",
        LESSON["title"],
        "Deploys freeze on Fridays",
    ]
    assert {one["commit"] for one in stored} == {machine.commit}
    assert len(machine.kept("refused")) == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_bridge_serves_the_official_client_in_both_eras(laptop, known, mode):
    async def talk():
        command = {"command": str(laptop.bin / "lore"), "args": ["mcp", "--tools", "full"]}
        async with Client(StdioServerParameters(**command, env=laptop.environment), mode=mode) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            return client.protocol_version, tools, await client.call_tool("lore_search", {"query": PROMPT})

    version, tools, found = run_async(talk())

    assert version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
    assert "lore_ticket" in tools
    assert known["prompt"] in found.content[0].text


@pytest.mark.parametrize("dialect", dialects.DIALECTS)
def test_each_clients_hook_events(member, laptop, known, rule, dialect):
    agent, other = dialect(laptop), dialects.Claude(laptop)

    assert rule in agent.start()
    assert known["prompt"] in agent.prompt(PROMPT)
    assert is_reminder(agent.prompt(PROMPT))
    agent.compact()
    assert known["prompt"] in agent.prompt(PROMPT)
    if dialect is not dialects.VSCode:
        assert known["error"] in agent.fail(ERROR)
    assert agent.stop() == ""

    [run] = runs_in(member, laptop)
    other.edit("src/refunds.py")
    assert "src/refunds.py" in agent.edit("src/refunds.py")
    assert agent.edit("src/a.py") == agent.edit("src/b.py") == ""
    assert "lore_learn" in agent.stop()
    assert agent.stop() == ""

    agent.announce(unique(LESSON, laptop))
    member.tool("lore_learn", **unique(LESSON, laptop))
    assert [(one["branch"], one["commit"]) for one in lessons_of(member, run)] == [("refunds", laptop.commit)]


def add_submodule(machine, repo):
    machine.git("-c", "protocol.file.allow=always", "submodule", "add", str(machine.checkout), "vendor/lib")
    machine.git("-C", "vendor/lib", "remote", "set-url", "origin", f"https://git.example.com/{repo}.git")
    machine.git("-C", "vendor/lib", "checkout", "--orphan", "own")
    machine.git("-C", "vendor/lib", "update-ref", "-d", "refs/remotes/origin/refunds")
    machine.git("-C", "vendor/lib", "commit", "--allow-empty", f"--message=Begin {repo}")
    return machine.checkout / "vendor/lib"


@pytest.mark.parametrize("folder", [".claude/worktrees/one", "../beside"])
def test_a_file_in_a_worktree_counts_for_that_worktree(member, laptop, folder):
    laptop.git("worktree", "add", "-b", "one", folder)
    dialects.Cursor(laptop).edit("src/refunds.py")

    assert WARNED in dialects.Claude(laptop).edit(f"{folder}/src/refunds.py")
    assert [run["branch"] for run in runs_in(member, laptop)] == ["one", "refunds"]


def test_a_file_in_a_submodule_counts_for_it_and_the_projects_files_are_not_forgotten(laptop):
    inside, agent = add_submodule(laptop, f"{laptop.repo}-lib"), dialects.Claude(laptop)
    agent.edit("a.py")
    agent.edit("vendor/lib/b.py")
    agent.stop()

    def edit_from_inside(name):
        edit = {"tool_name": "Edit", "tool_input": {"file_path": name}, "cwd": str(inside)}
        return dialects.Claude(laptop).told("PostToolUse", **edit)

    assert [WARNED in edit_from_inside(name) for name in ("a.py", "b.py", "../../a.py")] == [
        False,
        True,
        True,
    ]
    assert dialects.Claude(laptop).edit("b.py") == ""


@pytest.mark.parametrize("flags", [[], ["--user"]])
def test_a_start_in_a_submodule_gets_the_projects_brief_and_its_own(member, laptop, known, rule, flags):
    inside = str(add_submodule(laptop, f"{laptop.repo}-lib"))
    agent = dialects.Claude(laptop, *flags)
    assert rule in agent.told("SessionStart", cwd=inside)
    assert known["prompt"] in agent.told("UserPromptSubmit", prompt=PROMPT, cwd=inside)

    own = member.learn("The library never logs", kind="convention", repo=f"{laptop.repo}-lib")
    brief = dialects.Claude(laptop, *flags).told("SessionStart", cwd=inside)
    assert (brief.count(rule), brief.count(own)) == (1, 1)


def test_a_subagent_gets_its_own_brief_and_an_echo_counts_once(member, laptop, rule):
    agent = dialects.Claude(laptop, "--user")
    assert rule in agent.start()
    assert rule in agent.told("SubagentStart", agent_id="explorer")

    for _ in range(2):
        agent.fire("UserPromptSubmit", prompt="Hello", prompt_id="same")
    laptop.lore("learn", "Told from the agent's shell", CLAUDE_CODE_SESSION_ID=agent.session)

    [run] = runs_in(member, laptop)
    assert run["usage"]["prompts"] == 1
    assert [one["title"] for one in lessons_of(member, run)] == ["Told from the agent's shell"]


@pytest.mark.parametrize("kind", [agents.Claude, agents.Gemini])
def test_the_real_agent_lists_the_server_as_connected(laptop, kind):
    agent = kind(laptop)

    laptop.lore("connect", agent.name)

    assert re.search(r"teamlore.* Connected", agent.run("mcp", "list"))


@pytest.mark.parametrize("kind", AGENTS)
def test_the_real_agent_is_told_and_its_lesson_lands(member, laptop, known, rule, kind):
    dialects.Cursor(laptop).edit("refunds.py")
    laptop.write("billing/tax.py", "RATE = 19\n")
    on_file = member.learn("VAT is rounded per line", repo=laptop.repo, paths=["billing/tax.py"])
    on_command = member.learn("Never run `sh build` twice", kind="fix", repo=laptop.repo)
    model = models.ScriptedModel([])
    with listening(model) as listener:
        agent = kind(laptop, listener.url)
        laptop.lore("connect", agent.name)
        laptop.write("build", f"echo '{ERROR}'; exit 1")
        work = [agent.read("billing/tax.py"), agent.shell("sh build"), agent.create("refunds.py"), "Fixed."]
        model.steps = [*work, (agent.learn, unique(LESSON, laptop)), "Recorded."]
        shown = agent.converse(PROMPT, until=lambda _: len(model.asked) == 6)

    assert "hook error" not in re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", " ", shown)
    first, after_read, after_failure, after_edit, after_stop, _ = model.asked
    assert (on_file in first, on_file in after_read) == (False, True)
    assert (on_command in after_read, on_command in after_failure) == (False, True)
    assert rule in first
    assert known["prompt"] in first
    assert (known["error"] in first, known["error"] in after_failure) == (False, True)
    assert ("once for this session" in first, "once for this session" in after_stop) == (False, True)
    assert (WARNED in after_failure, WARNED in after_edit) == (False, True)
    run, _ = runs_in(member, laptop)
    [lesson] = lessons_of(member, run)
    assert (lesson["title"], lesson["branch"], lesson["commit"]) == (
        LESSON["title"],
        "refunds",
        laptop.commit,
    )
    assert run["client"] == lesson["client"]
    expected = {"prompts": 1, "edits": 1, "failures": 1, "calls_announced": 1, "calls_tied": 1}
    assert {name: run["usage"][name] for name in expected} == expected


@pytest.mark.parametrize("kind", AGENTS)
def test_the_real_agent_takes_the_set_up_for_all_work(member, laptop, rule, kind):
    model = models.ScriptedModel([(kind.learn, unique(LESSON, laptop)), "Recorded."])
    with listening(model) as listener:
        agent = kind(laptop, listener.url)
        laptop.lore("connect", agent.name, "--user")
        agent.work("Hello")

    assert rule in model.asked[0]
    [run] = runs_in(member, laptop)
    assert [lesson["commit"] for lesson in lessons_of(member, run)] == [laptop.commit]


@pytest.mark.parametrize("kind", AGENTS)
def test_a_headless_run_prints_the_same_bytes_with_and_without_lore(member, laptop, known, rule, kind):
    def printed():
        model.steps, model.asked = [*map(agent.create, names), '{"fixed": 3}'], []
        done = laptop.run(agent.name, *agent.headless(PROMPT))
        for name in names:
            (laptop.checkout / name).unlink()
        return done.returncode, done.stdout

    model, names = models.ScriptedModel([]), ["a.py", "b.py", "c.py"]
    dialects.Cursor(laptop).edit("a.py")
    with listening(model) as listener:
        agent = kind(laptop, listener.url)
        without = printed()
        laptop.lore("connect", agent.name)

        assert printed() == without == (0, '{"fixed": 3}\n')
    assert (rule in model.asked[0], known["prompt"] in model.asked[0]) == (True, True)
    run, _ = runs_in(member, laptop)
    tokens = {"input_tokens": models.FRESH, "cached_tokens": models.CACHED, "output_tokens": models.WRITTEN}
    expected = {"edits": 3, "turns": 4} | {name: 4 * each for name, each in tokens.items()}
    assert {name: run["usage"][name] for name in expected} == expected
    assert run["model"] == agent.model


@pytest.mark.parametrize("kind", AGENTS)
def test_a_prompt_on_standard_input_makes_a_headless_run_too(laptop, kind):
    model = models.ScriptedModel([])
    with listening(model) as listener:
        agent = kind(laptop, listener.url)
        laptop.lore("connect", agent.name)
        model.steps = [*map(agent.create, ["a.py", "b.py", "c.py"]), "Fixed."]
        options = [word for word in agent.headless(PROMPT) if word not in (PROMPT, "-p", "--prompt")]

        assert laptop.run(agent.name, *options, given=PROMPT).stdout == "Fixed.\n"


def test_the_brief_does_not_hide_a_command_from_a_headless_gemini(laptop, rule):
    laptop.write(".gemini/commands/audit.toml", 'prompt = "Audit the ledger."')
    model = models.ScriptedModel(["Audited."])
    with listening(model) as listener:
        agent = agents.Gemini(laptop, listener.url)
        laptop.lore("connect", agent.name)
        agent.work("/audit")

    assert ("Audit the ledger." in model.asked[0], rule in model.asked[0]) == (True, True)


@pytest.mark.parametrize("kind", AGENTS)
def test_in_ci_the_real_agent_hands_the_key_to_its_hooks_and_its_tools(member, machine, kind):
    machine.environment |= {"LORE_URL": member.server.url, "LORE_KEY": member.key, "GITHUB_SHA": "0" * 40}
    model = models.ScriptedModel([(kind.learn, unique(LESSON, machine)), "Recorded."])
    with listening(model) as listener:
        agent = kind(machine, listener.url)
        machine.lore("connect", agent.name)
        agent.work("Hello")

    [run] = runs_in(member, machine)
    assert [lesson["title"] for lesson in lessons_of(member, run)] == [LESSON["title"]]


@pytest.mark.parametrize("kind", AGENTS)
def test_lore_in_the_real_agents_shell_belongs_to_its_run(member, laptop, kind):
    model = models.ScriptedModel([])
    with listening(model) as listener:
        agent = kind(laptop, listener.url)
        laptop.lore("connect", agent.name)
        laptop.write("record", "lore learn 'Told by a script'")
        model.steps = [agent.shell("sh record && true"), "Recorded."]
        agent.work("Hello")

    [run] = runs_in(member, laptop)
    assert [lesson["title"] for lesson in lessons_of(member, run)] == ["Told by a script"]


def test_a_held_out_gemini_gets_no_memory_by_hook_tool_or_shell(server, machine):
    owner = Remote.provision(server, "lore-holdout", "owner@example.com")
    memory = owner.learn("The Paywell refund webhook times out on staging", kind="decision")
    owner.api("POST", "holdout", {"percent": 50})
    machine.log_in(server.url, owner.key, "lore-holdout")
    model = models.ScriptedModel([])
    with listening(model) as listener:
        agent = agents.Gemini(machine, listener.url)
        machine.lore("connect", agent.name)
        search = ("mcp_teamlore_lore_search", {"query": PROMPT, "wait_for_previous": True})
        # The server draws each run's arm, and runs on one branch would share theirs.
        machine.git("checkout", "--detach")
        for _ in range(30):
            model.steps = [search, agent.shell("lore search Paywell"), "Done."]
            agent.work(PROMPT)
            if runs_in(owner, machine)[0]["usage"]["arm"] == "held_out":
                break

    assert model.asked[-1].count(json.dumps(HELD_OUT)[1:40]) >= 3
    assert memory not in model.asked[-1]


def test_a_forked_session_counts_its_own_tokens_only(member, laptop):
    model = models.ScriptedModel([])
    with listening(model) as listener:
        agent = agents.Claude(laptop, listener.url)
        laptop.lore("connect", agent.name)
        model.steps = [agent.create("a.py"), "Made.", "Forked."]
        agent.work("Hello")
        agent.run("--continue", "--fork-session", *agent.headless("Again"))

    assert [run["usage"]["output_tokens"] / models.WRITTEN for run in runs_in(member, laptop)] == [1, 2]


def test_the_end_of_a_background_task_is_no_prompt(member, laptop):
    model = models.ScriptedModel([("Bash", {"command": "sleep 1", "run_in_background": True})])
    with listening(model) as listener:
        agent = agents.Claude(laptop, listener.url)
        laptop.lore("connect", agent.name)
        agent.converse("Hello", until=lambda _: "<task-id>" in "".join(model.asked))

    assert [run["usage"]["prompts"] for run in runs_in(member, laptop)] == [1]


def test_a_real_subagent_of_claude_code_is_briefed(laptop, rule):
    errand = {"description": "Look", "prompt": "Look around", "run_in_background": False}
    model = models.ScriptedModel([("Agent", errand), "Looked.", "Done."])
    with listening(model) as listener:
        agent = agents.Claude(laptop, listener.url)
        laptop.lore("connect", agent.name)
        agent.work("Send a subagent")

    assert "Send a subagent" not in model.asked[1]
    assert rule in model.asked[1]


@pytest.mark.parametrize("kind", AGENTS)
def test_the_real_agent_works_for_a_teammate_without_lore(laptop, kind):
    with listening(models.ScriptedModel(["All is well."])) as listener:
        agent = kind(laptop, listener.url)
        laptop.lore("connect", agent.name)
        (laptop.bin / "lore").unlink()

        assert "All is well." in agent.work(PROMPT)
