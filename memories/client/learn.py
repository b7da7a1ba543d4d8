"""Record a memory. If the server cannot be reached, it is saved on this machine and sent later."""

from __future__ import annotations

import argparse
import sys
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Any

from . import branches, listing, logins, outbox, settle
from .checkout import Checkout
from .errors import Failure, LoggedOut, Unreachable
from .server import BRIEFLY, Server
from .terminal import given_text

PASSED_ON = (
    "why",
    "kind",
    "repo",
    "tags",
    "symptoms",
    "topic",
    "supersedes",
    "domain",
    "expires_on",
    "evidence_url",
)
OUTCOMES = {
    "stored": "Stored",
    "known": "Already known as",
    "revised": "Revised",
    "pending": "Awaiting review as",
    "proposed": "Proposed to a curator as a change of",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="TITLE [BODY]",
        help="the title, and then the text; a text of - is read from standard input",
    )
    parser.add_argument("--title", help="what you learned, in one line")
    parser.add_argument("--body", help="what you learned, in full (default: the title)")
    parser.add_argument("--why", help="the reason or the evidence")
    parser.add_argument("--kind", help="what kind of memory it is: fix, decision, convention, gotcha or fact")
    parser.add_argument(
        "--repo", help="the repository that it is about (default: this checkout's; '' for none)"
    )
    parser.add_argument(
        "--path",
        dest="paths",
        action="append",
        metavar="PATH",
        help="a file that it is about; can be repeated",
    )
    parser.add_argument("--tag", dest="tags", action="append", metavar="TAG", help="a tag; can be repeated")
    parser.add_argument(
        "--symptom",
        dest="symptoms",
        action="append",
        metavar="TEXT",
        help="an error or a question that it answers; can be repeated",
    )
    parser.add_argument(
        "--topic", help="a lasting name, such as shop/architecture; using it again revises that memory"
    )
    parser.add_argument("--supersedes", metavar="ID", help="the id of the memory that this one replaces")
    parser.add_argument(
        "--expires",
        "--expires-on",
        dest="expires_on",
        type=_day,
        metavar="DAY",
        help="when it expires: a date such as 2030-01-31, or a number of days such as 30d",
    )
    parser.add_argument(
        "--evidence",
        "--evidence-url",
        dest="evidence_url",
        metavar="URL",
        help="a link to a pull request, an issue or a log",
    )
    parser.add_argument("--domain", help="the domain to record it in, if the workspace has several")
    parser.add_argument(
        "--retry",
        action="store_true",
        help="send the memories that are saved on this machine now, including refused ones",
    )


def run(options: argparse.Namespace) -> dict[str, Any]:
    checkout = Checkout()
    if options.retry:
        if options.words or options.title:
            raise Failure("Give either a memory or --retry.")
        return outbox.retry(Server.configured(checkout, BRIEFLY))
    fields, server = _fields(options, checkout), None
    try:
        server = Server.configured(checkout, BRIEFLY).calling_from(checkout)
        notices = outbox.report(outbox.deliver(server))
        outbox.check_order(fields, server)
        answer = outbox.post(fields, server)
    except Unreachable as failure:
        return {"outcome": "kept", "file": str(outbox.keep(fields, server)), "notices": [str(failure)]}
    except Failure as failure:
        server = server or _meant_for(checkout)
        if server and (server.key or server.workspace) and isinstance(failure, LoggedOut):
            raise Failure(f"{failure}\nThe memory is saved in {outbox.keep(fields, server)}.") from None
        file = outbox.keep(fields, server, refusal=str(failure))
        raise Failure(f"{failure}\nThe memory is saved in {file}; `lore learn --retry` sends that.") from None
    branches.report_own(server, str(checkout.root), answer)
    answer = {**answer, "notices": [*answer["notices"], *notices]}
    # An agent may have a terminal too, and nobody to type into it.
    is_person = sys.stdin.isatty() and sys.stdout.isatty() and not (options.json or server.session)
    return settle.ask(server, answer) if is_person else answer


def describe(answer: dict[str, Any]) -> str:
    if "sent" in answer:
        return "\n".join(outbox.report(answer)) or "No memory is waiting to be sent to this workspace."
    if answer["outcome"] == "kept":
        return "\n".join(
            [*answer["notices"], f"The memory is saved in {answer['file']} and will be sent later."]
        )
    done = f"{OUTCOMES.get(answer['outcome'], 'Saved')} {listing.heading(answer)}"
    return "\n".join([done, *answer["notices"], *settle.question(answer)])


def exit_code(answer: dict[str, Any]) -> int:
    return int(bool(answer.get("problems")))


def _day(written: str) -> str:
    """Settled now, since the memory may wait for days before it is sent."""
    try:
        is_from_now = written.endswith("d") and written[:-1].isdigit()
        return str(
            datetime.now().astimezone().date() + timedelta(int(written[:-1]))
            if is_from_now
            else date.fromisoformat(written)
        )
    except (ValueError, OverflowError):
        raise argparse.ArgumentTypeError("give a date such as 2030-01-31, or days such as 30d") from None


def _meant_for(checkout: Checkout) -> Server | None:
    """There is no key for it yet, but the memory must not go to whichever server is logged in to."""
    with suppress(Failure):
        if sought := logins.wanted(checkout):
            return Server(*sought)
    return None


def _fields(options: argparse.Namespace, checkout: Checkout) -> dict[str, Any]:
    words = list(options.words)
    title = options.title or (words.pop(0) if words else "")
    body = options.body or (words.pop(0) if words else title)
    if words or not title:
        raise Failure('Give a title and a body, each in quotes: lore learn "TITLE" "BODY"')
    given = {name: getattr(options, name) for name in PASSED_ON if getattr(options, name) is not None}
    if options.paths:
        given["paths"] = [_anchor(path, checkout) for path in options.paths]
    position = checkout.position() if options.repo is None else checkout.position_for(options.repo)
    return {"title": title, "body": given_text(body), **position, **given}


def _anchor(path: str, checkout: Checkout) -> str:
    return ((checkout.folder / path).exists() and checkout.relative(path)) or path
