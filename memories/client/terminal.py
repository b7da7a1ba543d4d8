"""Keeps text from the server, or from a file, from steering the terminal."""

import re

# Control characters but tab and line feed, and the marks that reverse the direction of text.
STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return STEERING.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
