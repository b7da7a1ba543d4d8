"""Kinds of argument that several of these actions share."""

from memories.intake.reader import Reader
from workspaces.errors import Invalid

AGENT_LIMIT = 60


def read_agent(reader: Reader) -> str:
    return reader.line("agent", AGENT_LIMIT)


def read_flag(reader: Reader, field: str) -> bool:
    value = reader.arguments.get(field)
    word = str(value).lower()
    if word not in ("true", "false", "none", ""):
        raise Invalid(f"{field} must be true or false.", field=field)
    return word == "true"
