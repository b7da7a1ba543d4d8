"""The opt-in tools for recalling, the brief, presence and reports."""

from typing import Any

from memories.repositories import names
from memories.search.actions import HELD_OUT
from memories.teamwork import agent_text, presence
from memories.teamwork.arguments import read_agent, read_flag
from memories.teamwork.brief import ask_for_brief
from memories.teamwork.recall import recall
from memories.teamwork.runs import reports
from memories.tools import NUMBER, TEXT, TEXTS, Tool
from memories.validation.reader import Reader
from workspaces.models import Role
from workspaces.tenancy.actors import Actor

NO_BRIEF = "The team has no house rules, decisions, news or tickets here yet."
MOST_LISTED = 30


def _recall(arguments: dict[str, Any], actor: Actor) -> list[str]:
    recalled = recall(arguments, actor=actor)
    return [recalled.text, *recalled.notices]


def _brief(arguments: dict[str, Any], actor: Actor) -> list[str]:
    return [ask_for_brief(arguments, actor=actor).text or NO_BRIEF]


def _presence(arguments: dict[str, Any], actor: Actor) -> list[str]:
    reader = Reader(arguments)
    agent, repo, said = read_agent(reader), names.known_repo(reader.repo()), []
    if read_flag(reader, "done"):
        actor.require(Role.MEMBER)
        presence.leave(agent=agent, actor=actor)
        return ["You are no longer shown as working."]
    if any(arguments.get(name) for name in ("task", "branch", "paths")):
        checked_in = presence.check_in(arguments, actor=actor)
        repo = checked_in.presence.repo
        noted = "Noted." if repo else "Noted. Give repo too, or overlaps cannot be found."
        said = [" ".join([noted, *checked_in.notices]), agent_text.overlap_warning(checked_in.overlaps)]
    others = presence.with_tickets(presence.others(repo, agent=agent, actor=actor)[:MOST_LISTED])
    table = f"{agent_text.CAUTION}\n{agent_text.presence_table(others)}"
    return [*said, table if others else "Nobody else is working here now."]


def _report(arguments: dict[str, Any], actor: Actor) -> list[str]:
    report = reports.report(arguments, actor=actor)
    if report.name == "queue" and actor.is_held_out:
        return [HELD_OUT]
    more = report.total - len(report.rows)
    return [agent_text.table(report.name, report.fields, report.rows), f"{more} more." if more > 0 else ""]


RECALL = Tool(
    "lore_recall",
    "Read several memories whole, or an earlier revision of one.",
    {"ids": TEXTS | {"description": "Ids, topics, or project/*"}, "revision": NUMBER},
    ["ids"],
    Role.VIEWER,
    _recall,
    reads_only=True,
)
BRIEF = Tool(
    "lore_brief",
    "A repo's house rules, decisions, news, who is working, and your tickets.",
    {"repo": TEXT, "budget": NUMBER | {"description": "Tokens"}},
    [],
    Role.VIEWER,
    _brief,
    reads_only=True,
)
PRESENCE = Tool(
    "lore_presence",
    "See who is working where. Give task or paths to be shown too, and warned of overlaps.",
    {
        "repo": TEXT,
        "task": TEXT,
        "branch": TEXT,
        "paths": TEXTS,
        "agent": TEXT | {"description": "Your name, if one of several"},
        "done": {"type": "boolean"},
    },
    [],
    Role.VIEWER,
    _presence,
)
REPORT = Tool(
    "lore_report",
    "A read-only report for admins.",
    {"name": TEXT | {"enum": list(reports.REPORTS)}, "days": NUMBER},
    ["name"],
    Role.ADMIN,
    _report,
    reads_only=True,
)
