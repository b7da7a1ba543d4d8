"""Text to and from the terminal. What a server or a file says must not steer it."""

import re
import sys

# Control characters but tab and line feed, and the marks that reverse the direction of text.
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return STEERING.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def given_text(argument: str) -> str:
    """The argument, or standard input if it is a dash."""
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if argument == "-" else argument
