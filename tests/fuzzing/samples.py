"""A request of each kind that succeeds, with every field filled in."""

from tests.drift.listings import object_id
from tests.transfer.files import REPO

CONTENT = {
    "title": "Round once",
    "body": "Round in `src/cart.py` only.",
    "why": "Cents got lost.",
    "kind": "fix",
    "repo": REPO,
    "paths": ["src/cart.py"],
    "tags": ["money"],
    "topic": "shop/cents",
}
PRESENCE = {"repo": REPO, "task": "Rounding", "branch": "main", "paths": ["src/cart.py"], "agent": "a"}
AT = "2024-02-01T12:00:00Z"
COMMIT = object_id("checked")


def lesson(world):
    source = {"branch": "main", "commit": COMMIT, "evidence_url": "https://example.com/1"}
    return CONTENT | source | {"supersedes": world.other, "domain": "engineering", "expires_on": "2099-01-01"}


def ticket(world):
    choices = {"type": "bug", "priority": "high", "state": "open", "assignee": "me", "agent": "a"}
    return choices | {
        "title": "Cents",
        "body": "Lost.",
        "repo": REPO,
        "comment": "Hm.",
        "memories": [world.other],
    }


def hook_event(world):
    return world.agent.usual | {
        "event": "prompt",
        "event_id": "1",
        "agent": "a",
        "commit": COMMIT,
        "model": "sample",
        "text": "Why are totals rounded?",
        "paths": ["src/cart.py"],
        "loaded": ["AGENTS.md"],
        "tool": "lore_search",
        "arguments": {"query": "cents"},
        "fresh": True,
        "continued": False,
        "silent": False,
        "usage": {"turns": 2, "input_tokens": 900, "cached_tokens": 100, "output_tokens": 50},
    }


def listing(world):
    moved = {"files": {"src/basket.py": COMMIT}, "renames": {"src/cart.py": "src/basket.py"}}
    history = {"ancestors": [world.lister.commit], "renames_since": world.lister.commit}
    return world.lister.listing(**moved, **history, sketches={COMMIT: "9:" + "ab" * 128})


def bodies(world):
    """By the operation's id."""
    prices = {"*": {"input": 3, "cached": 0.3, "output": 15}}
    policy = {"name": "Pay", "description": "Wages", "repo_patterns": ["acme/pay-*"], "recheck_days": 30}
    policy |= {"is_restricted": True, "members": [world.person.user.email], "groups": []}
    return {
        "search": {"query": "totals", "limit": 3, "repo": REPO, "paths": ["src"], "domain": "engineering"},
        "learn": lesson(world),
        "learn_many": {"memories": [lesson(world), {"title": "A second", "body": "Its text."}]},
        "correct": CONTENT | {"version": 1, "expires_on": "2099-01-01"},
        "react": {"verdict": "wrong", "note": "It is rounded twice."},
        "decide": {"decision": "supersede", "other": world.other, "assignee": world.person.user.email},
        "revise": CONTENT | {"version": 1, "as_member": True},
        "decide_many": {
            "ids": [world.memory],
            "decision": "tag",
            "add": ["a"],
            "remove": ["b"],
            "domain": "",
        },
        "comment": {"text": "Is it so, @Member?"},
        "change_role": {"role": "curator"},
        "invite": {"email": "another@example.com", "role": "viewer"},
        "create_domain": policy,
        "change_domain": policy | {"is_archived": False},
        "create_key": {
            "name": "CI",
            "can_write": True,
            "days": 7,
            "domains": ["engineering"],
            "is_service": True,
        },
        "enable_webhook": {"repo": REPO},
        "merge_repositories": {"repo": "acme/till", "into": REPO},
        "separate_repository": {"name": "acme/cart"},
        "recall": {"ids": [world.memory], "revision": 1},
        "sync": listing(world),
        "sync_answers": {"repo": REPO},
        "settle": {"both_hold": [world.other]},
        "assess": {"verdict": "unsure", "explanation": "Hm.", "commit": COMMIT, "seen": world.chore["seen"]},
        "check": {"repo": REPO, "namesakes": ["old/cart.py"]},
        "hook_event": hook_event(world),
        "check_in": PRESENCE,
        "file_ticket": ticket(world),
        "change_ticket": ticket(world),
        "claim_ticket": {"agent": "a", "comment": "Mine."},
        "claim_next_ticket": {"agent": "a", "comment": "Mine.", "domain": "engineering"},
        "report_outcome": {"outcome": "pass", "run": world.agent.run_id},
        "start_holdout": {"percent": 10},
        "set_prices": {"currency": "EUR", "per_memory": 0.5, "models": prices},
        "import": b"# Queues\n\nThere is one for each region.",
    }


def tool_arguments(world):
    usual = bodies(world)
    return {
        "lore_search": usual["search"],
        "lore_learn": usual["learn"] | {"symptoms": ["Totals are a cent off"]},
        "lore_react": usual["react"] | {"id": world.memory, "replaces": [], "both_hold": []},
        "lore_recall": usual["recall"],
        "lore_brief": {"repo": REPO, "budget": 500},
        "lore_presence": PRESENCE | {"done": False},
        "lore_ticket": ticket(world) | {"action": "update", "id": world.ticket},
        "lore_board": {"id": "", "state": "open", "repo": REPO, "assignee": "me"},
        "lore_report": {"name": "usage", "days": 7},
    }


def forge_events(forge):
    """By the event's header."""
    project = {"full_name": REPO, "default_branch": "main"}
    times = dict.fromkeys(["created_at", "updated_at", "closed_at", "finished_at"], AT)
    branch, check = "fix-rounding", times | {"id": 1, "sha": COMMIT, "head_sha": COMMIT}
    push = forge.push({"added": ["src/basket.py"], "removed": ["src/cart.py"], "modified": ["README.md"]})
    suite = check | {"conclusion": "success", "head_branch": branch}
    branches = [{"name": branch, "commit": {"sha": COMMIT}}]
    pull = times | {"number": 1, "merged": True, "head": {"ref": branch, "repo": project}}
    merge = times | {"action": "merge", "iid": 1, "source_branch": branch, "source": project}
    events = {
        "push": push | {"total_commits_count": 1},
        "check_suite": {"action": "completed", "check_suite": suite},
        "status": check | {"state": "failure", "context": "lint", "branches": branches},
        "pull_request": {"action": "closed", "pull_request": pull},
        "Pipeline Hook": {"object_attributes": check | {"status": "failed", "ref": branch, "source": "push"}},
        "Merge Request Hook": {"object_attributes": merge},
    }
    return {name: payload | {"repository": project} for name, payload in events.items()}
