"""What the access walk names in this area's addresses."""

from tests.transfer.files import send

MARKER = "zanzibar"


def samples(team, person, short_id):
    """An import into the memory's domain, with the walk's marker in its name and its text."""
    writer = person if person.actor.may["member"] else team.owner
    domain = team.workspace.domains.get(pk=team.memory(short_id).domain_id).slug
    notes = {f"{MARKER}.md": f"# The {MARKER} notes of {person.user}\n\nThey say {MARKER}."}
    return {"import_id": send(writer, notes, name=MARKER, domain=domain)["id"]}
