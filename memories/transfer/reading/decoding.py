import json
import re

from memories.intake.characters import make_visible
from memories.transfer.reading.notes import Unreadable

SAMPLE = 4_096
# Excel on a Western Windows saves this way. Other code pages give runs of such bytes, and are not guessed.
WINDOWS = "cp1252"
NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d\x00]|[\xc2-\xef][\x80-\xbf]")


def decode(data: bytes) -> str:
    """UTF-8, -16 or -32, with or without a byte order mark and with any line ends."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        if NOT_WESTERN.search(data):
            line = data.count(b"\n", 0, error.start) + 1
            raise Unreadable(f"Line {line:,} is not UTF-8 text. Save the file as UTF-8.") from None
        text = data.decode(WINDOWS)
    if text.count("\0", 0, SAMPLE) > max(len(text[:SAMPLE]) // 10, 2):
        raise Unreadable("It is not a text file.")
    return make_visible(text)
