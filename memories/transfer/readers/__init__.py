"""From a file's bytes to notes. Nothing here touches the database."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace

from memories.transfer.readers import commits, csv_files, json_files, markdown
from memories.transfer.readers.notes import Hollow, Reading, Source, Unreadable
from memories.transfer.readers.sections import MARKDOWN_LINES
from memories.validation.reader import make_visible
from workspaces import text_files

MARKDOWN_MEGABYTES = 1
# Of a table or JSONL, the empty ones too. A spreadsheet may save a million empty rows.
MOST_LINES = 3_000_000
PACKED = {b"PK\x03\x04": "a zip or an office file", b"%PDF-": "a PDF", b"\x1f\x8b": "gzipped"}
# As it is copied from a chat. The line stays, so that the others keep their numbers.
FENCED = re.compile(r"```\w*(?=\n)")
SAMPLE = 4_096
LOOKS_LIKE_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[{"])')


def read_file(path: str, data: bytes, given: Collection[str] = ()) -> Reading:
    """Raises `Unreadable` or `Hollow`, perhaps only once the entries are gone through."""
    for start, kind in PACKED.items():
        if data.startswith(start):
            raise Unreadable(f"It is {kind}, not text. Save it as Markdown, CSV or JSON.")
    source = Source(path, _text(data), given)
    suffix = source.file.suffix.lower()
    if not source.text.strip():
        raise Hollow("It is empty.")
    if source.text.count("\n") > MOST_LINES:
        raise Unreadable(f"It has more than {MOST_LINES:,} lines. Split it.")
    if commits.is_one(path):
        return commits.read(source)
    if suffix in (".csv", ".tsv", ".json", ".jsonl", ".ndjson") and (fenced := FENCED.match(source.text)):
        source = replace(source, text=source.text[fenced.end() :].rstrip().removesuffix("```"))
    if suffix in (".csv", ".tsv"):
        return csv_files.read(source)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_files.read(source)
    if suffix != ".md" and LOOKS_LIKE_JSON.match(source.text):
        if not source.file.name.endswith("rules"):
            return json_files.read(source)
        source = _rules_as_markdown(source)
    if len(source.text) > MARKDOWN_MEGABYTES * 2**20 or source.text.count("\n") > MARKDOWN_LINES:
        limits = f"{MARKDOWN_MEGABYTES} MB or {MARKDOWN_LINES:,} lines"
        raise Unreadable(f"It is over the limit of {limits} for a Markdown file. Split it.")
    return markdown.read(source)


def _text(data: bytes) -> str:
    try:
        text = text_files.decode(data)
    except text_files.NotText as error:
        raise Unreadable(str(error)) from None
    if text.count("\0", 0, SAMPLE) > max(len(text[:SAMPLE]) // 10, 2):
        raise Unreadable("It is not a text file.")
    return unicodedata.normalize("NFC", make_visible(text))


def _rules_as_markdown(source: Source) -> Source:
    """Agents read such a file as text, so one that is not quite JSON still holds rules."""
    try:
        return replace(source, text=make_visible(markdown.as_markdown(json_files.parse(source.text))))
    except Unreadable:
        return source
