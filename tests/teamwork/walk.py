"""What the access walk names in this area's addresses."""

from tests.teamwork.agents import Agent

MARKER = "zanzibar"


def samples(team, person, short_id):
    """A ticket and a live run in the memory's domain, each with the walk's marker in it."""
    writer = person if person.actor.may["member"] else team.owner
    domain = team.memory(short_id).domain_id
    team.workspace.domains.filter(pk=domain).update(repo_patterns="acme/walked")
    fields = {"title": MARKER, "repo": "acme/walked", "comment": MARKER, "memories": [short_id]}
    agent = Agent(writer, repo="acme/walked", branch=MARKER)
    agent.edit(f"{MARKER}.py")
    return {"ticket_id": writer.ok("POST", "tickets", fields)["id"], "run_id": agent.run_id}
