"""Which tools an address offers."""

import mcp_types as mcp
from django.http import HttpRequest

from memories.mcp import team_tools, ticket_tools
from memories.mcp.envelope import ProtocolError
from memories.mcp.tool import Tool
from memories.mcp.tools import TOOLS

OPT_IN = (
    team_tools.RECALL,
    team_tools.BRIEF,
    team_tools.PRESENCE,
    ticket_tools.TICKET,
    ticket_tools.BOARD,
    team_tools.REPORT,
)
FULL = TOOLS | {tool.name: tool for tool in OPT_IN}


def toolset(request: HttpRequest) -> dict[str, Tool]:
    wanted = request.GET.get("tools", "")
    if wanted not in ("", "full"):
        raise ProtocolError(mcp.INVALID_REQUEST, "The address takes ?tools=full, or no tools at all.")
    return FULL if wanted else TOOLS
