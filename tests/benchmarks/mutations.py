"""Breaks one rule at a time in a copy of the project, and sees a test fail for each.

    python -m tests.benchmarks.mutations [WORD ...]

With words, it takes only the rules whose names have one. It needs a few minutes, and is no part of CI.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NOT_COPIED = shutil.ignore_patterns(".*", "__pycache__")


@dataclass(frozen=True)
class Break:
    rule: str
    file: str
    old: str
    new: str
    # As pytest names it, without `tests/`.
    test: str

    def applied_to(self, text):
        if text.count(self.old) != 1:
            raise LookupError(f"“{self.rule}”: {self.file} must have this once: {self.old}")
        return text.replace(self.old, self.new)


BREAKS = [
    Break(
        "A query keeps to its workspace",
        "workspaces/tenancy/scope.py",
        ".filter(workspace_id=FromScope(lambda: [workspace_id()]))",
        "",
        "access/test_each_fence.py",
    ),
    Break(
        "A query keeps to the readable domains",
        "workspaces/tenancy/scope.py",
        ".filter(domain_id__in=FromScope(lambda: current().domains))",
        "",
        "workspaces/test_domains.py",
    ),
    Break(
        "Search's own SQL looks up rows in the readable domains",
        "memories/search/sql.py",
        "domain_id = ANY(%s::uuid[]) AND {condition}",
        "%s IS NOT NULL AND {condition}",
        "access/test_each_fence.py",
    ),
    Break(
        "Search's own SQL finds nothing in a domain that is asked for but unreadable",
        "memories/search/candidates.py",
        "[domain for domain in domains if domain in readable]",
        "list(domains)",
        "access/test_each_fence.py",
    ),
    Break(
        "Repositories are named from the readable domains",
        "memories/repositories/names.py",
        " AND domain_id = ANY(%(domains)s::uuid[])",
        "",
        "access/test_each_fence.py",
    ),
    Break(
        "A page needs its role",
        "workspaces/auth/access.py",
        "request.actor.require(role)",
        "pass",
        "access/test_walk.py::test_each_role_gets_what_its_rule_allows_and_no_more[viewer]",
    ),
    Break(
        "Nobody joins past the seat limit",
        "workspaces/actions/seats.py",
        "kept_for_others >= limit",
        "kept_for_others > limit",
        "workspaces/test_invitations.py",
    ),
    Break(
        "A superseded memory leads to its successor",
        "memories/search/ranking.py",
        "(current := one.current_form())",
        "(current := one)",
        "memories/test_learning.py",
    ),
    Break(
        "Secrets are redacted",
        "memories/validation/reader.py",
        "text, secrets = redact(text)",
        "_, secrets = redact(text)",
        "validation/test_poison.py",
    ),
    Break(
        "Over MCP not even a curator overrides a pinned memory",
        "memories/tools.py",
        "actor.as_agent()",
        "actor",
        "memories/test_learning.py",
    ),
    Break(
        "Only the same text for the same repository is a duplicate",
        "memories/models/memory.py",
        "[*self.wording, self.repo]",
        "[*self.wording]",
        "memories/test_learning.py",
    ),
    Break(
        "A revoked key opens nothing",
        "workspaces/auth/bearer.py",
        "if key.revoked_at or ",
        "if ",
        "access/test_walk.py::test_a_revoked_key_opens_nothing",
    ),
    Break(
        "People's text is quoted to agents",
        "memories/agent_text.py",
        'f"> {line}".rstrip()',
        "line",
        "mcp/test_answers.py::test_no_text_can_pass_for_another_hit_or_for_the_server",
    ),
    Break(
        "No cell of a spreadsheet is a formula",
        "memories/transfer/readers/json_files.py",
        '''f"'{cell}"''',
        "cell",
        "insights/test_pages.py::test_users_text_stays_text_in_pages_and_spreadsheets",
    ),
    Break(
        "A forge's webhook needs its signature",
        "memories/drift/api.py",
        'constant_time_compare(signature, f"sha256={digest}")',
        "True",
        "drift/test_webhook.py",
    ),
    Break(
        "Stripe's webhook needs a fresh signature",
        "billing/gateway.py",
        "stripe.Webhook.DEFAULT_TOLERANCE",
        "None",
        "billing/test_webhooks.py::test_only_a_fresh_signature_over_the_same_body_is_heard",
    ),
    Break(
        "Nothing is written outside the gate",
        "workspaces/tenancy/scope.py",
        "if _writing.get() != workspace_id():",
        "if False:",
        "access/test_scope.py",
    ),
    Break(
        "Nothing is written while the gate is closed",
        "workspaces/tenancy/scope.py",
        "gate.pass_through(connection, workspace_id())",
        "pass",
        "regions/relocation/test_moving.py",
    ),
]


def run(copy, *tests):
    command = [sys.executable, "-m", "pytest", "-qx", "--tb=no", *(f"tests/{test}" for test in tests)]
    return subprocess.run(command, cwd=copy, capture_output=True, text=True)


def first_failure(copy, one):
    """The first test that fails, or nothing. An error in setting a test up does not count."""
    file = copy / one.file
    whole = file.read_text(encoding="utf-8")
    file.write_text(one.applied_to(whole), encoding="utf-8")
    failed = re.search(r"^FAILED tests/([\w/.:]+)", run(copy, one.test).stdout, re.MULTILINE)
    file.write_text(whole, encoding="utf-8")
    return failed[1] if failed else ""


def main(words):
    chosen = [one for one in BREAKS if not words or any(word.lower() in one.rule.lower() for word in words)]
    if not chosen:
        sys.exit("No rule has such a name.")
    with tempfile.TemporaryDirectory(prefix="teamlore-mutations-") as folder:
        copy = shutil.copytree(ROOT, Path(folder, "project"), ignore=NOT_COPIED)
        failures = []
        for one in chosen:
            failures.append(first_failure(copy, one))
            print(f"{one.rule}: {failures[-1] or 'NO TEST FAILED'}", flush=True)
        if not all(failures):
            sys.exit("Some rules are held by no test.")
        unbroken = run(copy, *dict.fromkeys(failures))
    if unbroken.returncode:
        sys.exit(f"This proves nothing, since a test also fails with no rule broken.\n{unbroken.stdout}")


if __name__ == "__main__":
    main(sys.argv[1:])
