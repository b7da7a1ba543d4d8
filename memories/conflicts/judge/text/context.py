"""What a bare number or word is, going by its neighbours: port 80, Node 20, the billing team."""

import re
from dataclasses import replace

from memories.conflicts.judge.text.alternatives import PRODUCTS
from memories.conflicts.judge.text.quantities import read_quantity
from memories.conflicts.judge.text.token import EDGE, Token
from memories.conflicts.judge.text.values import MEASURES, Value
from memories.conflicts.judge.text.vocabulary import words

GROUPS = words("team squad guild group crew")
# The word before one of these picks one of its kind: the viewer role, the exports bucket.
PICKED = words("""
    role bucket branch channel namespace folder directory library profile mode strategy tier label
""")
STATUSES = words("""
    201 202 204 301 302 304 307 308 401 402 403 404 405 409 410 412 413 422 429 501 502 503 504
""")
ROUND_STATUSES = words("200 400 500")
BEFORE_STATUS = words("a http status on with returns return gets get answers not")
BEFORE_A_SPAN = words("""
    for after within in to of than about is are at from over under max min last lasts takes wait waits only
    roughly around ( :
""")
RUNTIMES = words("version python node java go ruby django react rails tls php kubernetes jdk")
VERSIONED = words("name platform system browser") | PRODUCTS.keys()
FIGURES = re.compile(r"[\d.]+")
LOWEST_USER_PORT = 1024


def in_context(found: list[Token]) -> list[Token]:
    read = [_read(*trio) for trio in zip([EDGE, *found], found, [*found[1:], EDGE], strict=False)]
    for index in range(1, len(read) - 1):
        if read[index].text == "to":
            start, end = read[index - 1], read[index + 1]
            read[index - 1], read[index + 1] = _in_unit_of(start, end), _in_unit_of(end, start)
    return read


def _read(before: Token, token: Token, after: Token) -> Token:
    if token.is_content and (after.text in GROUPS or (after.text in PICKED and not token.value)):
        is_picked = after.text in GROUPS or before.text == "the"
        return (
            replace(token, value=Value("team" if after.text in GROUPS else after.text, token.text))
            if is_picked
            else token
        )
    if token.text == "one" and not after.is_content:
        return Token(token.text)
    if (
        token.text.startswith(("a ", "an ", "per "))
        and token.kind == "duration"
        and before.text not in BEFORE_A_SPAN
    ):
        # "Thirty requests a month" is no span of time.
        return Token(token.text)
    code = token.text.removesuffix("s")
    if token.value and (code in STATUSES or (code in ROUND_STATUSES and _is_status(before, after))):
        return Token(token.text, (code,), Value("status", code))
    if token.kind == "number" and FIGURES.fullmatch(token.text):
        return replace(token, value=_figure(before, token.text, after) or token.value)
    return token


def _is_status(before: Token, after: Token) -> bool:
    return before.text in BEFORE_STATUS and (
        not after.is_content or after.text in ("bad", "error", "internal")
    )


def _figure(before: Token, figure: str, after: Token) -> Value | None:
    if re.fullmatch(r"20[12]\d", figure) and not after.is_content and before.text != "port":
        return Value("date", figure)
    is_high = figure.isdecimal() and int(figure) >= LOWEST_USER_PORT and not after.is_content
    if before.text in ("port", "ports") or (is_high and before.text in ("on", ":", "at")):
        return Value("port", float(figure))
    if before.text in RUNTIMES or before.kind in VERSIONED:
        return Value("version", figure)
    return None


def _in_unit_of(token: Token, other: Token) -> Token:
    """In "from 30 to 60 seconds" or "from Java 17 to 21", both ends are of one kind."""
    if token.kind not in ("number", "status") or not FIGURES.fullmatch(token.text):
        return token
    if other.kind == "version":
        return Token(token.text, value=Value("version", token.text))
    if other.kind in MEASURES and (
        quantity := read_quantity(FIGURES.sub(token.text, other.text, count=1), 0)
    ):
        return Token(token.text, value=quantity[0]) if FIGURES.match(other.text) else token
    return token
