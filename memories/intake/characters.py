"""Leaves only what a reviewer can see: a model reads characters that no screen shows."""

import re

LINE_BREAKS = re.compile("\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]{0,30}[A-Za-z]")
# Controls and lone surrogates, then Unicode's default-ignorable and direction-changing code points.
HIDDEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff"
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# Persian, Indic scripts and emoji need these, one at a time; a run of them can spell a message.
SHAPING = {"\u200c", "\u200d", "\ufe0e", "\ufe0f", "\ufe0f\u200d"}
FIRST_SHAPED_SCRIPT = "\u0600"
KEYCAP = "\u20e3"


def make_visible(text: str) -> str:
    text = TERMINAL_COLOURS.sub("", LINE_BREAKS.sub("\n", text))
    return HIDDEN.sub(_keep_shaping, text)


def has_hidden(text: str) -> bool:
    return make_visible(text) != LINE_BREAKS.sub("\n", text)


def _keep_shaping(match: re.Match[str]) -> str:
    before = match.string[match.start() - 1] if match.start() else ""
    is_needed = before >= FIRST_SHAPED_SCRIPT or match.string.startswith(KEYCAP, match.end())
    return match[0] if is_needed and match[0] in SHAPING else ""
