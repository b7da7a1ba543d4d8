"""The shell commands that a memory warns about."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memories.client.hooks.anchors import commands_in

WARNING_WORDS = (
    "never|don['’]t|do not|must not|avoid|instead of|rather than|careful|beware|danger|only (run|use|after)"
    "|fails|breaks|hangs|crashes|wipes|deletes|drops|destroys|overwrites|corrupts|loses|locks|resets|silently"
    "|(before|after|when) (you )?run|unless|without|needs|requires|does not work|doesn['’]t work"
)
WARNS = re.compile(rf"\b(?:{WARNING_WORDS})", re.IGNORECASE)
# Documents are full of commands, and of the milder words.
FORBIDS = re.compile(r"\b(?:never|don['’]t|do not|must not|avoid)\b", re.IGNORECASE)
CLAUSE = re.compile(r"(?:`[^`\n]{1,300}`|[^.;\n]|[.;](?=\S))+")
QUOTED = re.compile(r"`(?:\$ )?([^`\n]{2,200})`")
# Without backticks, only these are known for commands.
PROGRAMS = (
    "git|gh|npm|pnpm|yarn|bun|make|just|docker|kubectl|helm|terraform|pip|uv|poetry|cargo|go|mvn|gradle|bundle"
    "|rails|rake|composer|dotnet|alembic|prisma|manage.py|pytest"
)
BARE = re.compile(rf"(?<![\w./-])(?:{PROGRAMS})(?: run| compose)?(?: -*\w[\w:./=-]*)(?: --?\w[\w=-]*)*")
# The cure is named beside the trap.
ADVISED = re.compile(r"(?:^|[,:(—]|\bbut|\bso)\s*(?:always )?(?:use|prefer|try)\s*$", re.IGNORECASE)
RUN = re.compile(r"\b(?:run|running|use|using|call)\s*$", re.IGNORECASE)
WORD = re.compile(r"[\w@.:/=+-]+")
PROGRAM = re.compile(r"[a-z][\w.+-]*")
MOST_WORDS = 5
MOST_COMMANDS = 8


@lru_cache(maxsize=8_000)
def warned_about(title: str, body: str, *, is_gotcha: bool, is_imported: bool) -> tuple[str, ...]:
    """Each as its program and the words that a line must have, as `is_run_by` reads them."""
    warns = FORBIDS if is_imported else WARNS
    text = f"{title}\n{body}"
    has_any = "`" in text or BARE.search(text)
    clauses = [one for one in CLAUSE.findall(text) if warns.search(one)] if has_any else []
    if is_gotcha and not is_imported:
        clauses.append(title)
    return tuple(dict.fromkeys(command for clause in clauses for command in _named(clause)))[:MOST_COMMANDS]


def _named(clause: str) -> Iterator[str]:
    unquoted = QUOTED.sub(lambda found: "`" * len(found[0]), clause)
    for found in (*QUOTED.finditer(clause), *BARE.finditer(unquoted)):
        before = clause[: found.start()]
        if ADVISED.search(before):
            continue
        # What stands for any value, as <file> does, is left out with all else that is no plain word.
        for program, *words in commands_in(found[found.lastindex or 0].rstrip(".:")):
            kept = [one.removeprefix("./") for one in words if WORD.fullmatch(one) and one.strip(".=")]
            is_command = words or RUN.search(before) or program.endswith(".sh")
            if PROGRAM.fullmatch(program) and is_command and "=" not in words:
                yield " ".join([program, *kept[:MOST_WORDS]])
