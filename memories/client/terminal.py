"""Text to and from the terminal. What a server or a file says must not steer it."""

import sys

# Control characters but tab and line feed, and the marks that reverse the direction of text.
STEERING = (
    *range(0x09),
    *range(0x0B, 0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
ESCAPES = {code: ascii(chr(code))[1:-1] for code in STEERING}


def printable(text: str) -> str:
    return text.replace("\r\n", "\n").translate(ESCAPES)


def say(text: str) -> None:
    """On the way to the answer, which alone goes to standard output."""
    print(printable(text), file=sys.stderr, flush=True)


def confirm(question: str) -> bool:
    """No answer at all, as from a closed input, is a no."""
    print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
    typed = sys.stdin.readline() if sys.stdin else ""
    return bool(typed) and typed.strip().lower() in ("", "y", "yes")


def given_text(argument: str) -> str:
    """The argument, or standard input if it is a dash."""
    return sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if argument == "-" else argument
