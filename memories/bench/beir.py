"""A retrieval set in the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv."""

import codecs
import csv
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memories.intake.drafts import BODY_LIMIT, TITLE_LIMIT
from workspaces.errors import Invalid

QRELS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
HALVES = ("tuning", "reported")


@dataclass(frozen=True)
class Document:
    title: str
    text: str

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}".strip()

    @property
    def lesson(self) -> dict[str, str]:
        """A memory needs a title and a body, so each stands in for the other."""
        title = " ".join((self.title or self.text.strip().partition("\n")[0]).split())[:TITLE_LIMIT]
        return {"title": title, "body": self.text.strip()[:BODY_LIMIT] or title}


@dataclass(frozen=True)
class Query:
    text: str
    # Places in the set's documents.
    answers: frozenset[int]
    half: str


@dataclass(frozen=True)
class RetrievalSet:
    name: str
    documents: list[Document]
    queries: list[Query]

    def half(self, name: str) -> list[Query]:
        return [query for query in self.queries if name in (query.half, "all")]


def read(folder: Path) -> RetrievalSet:
    """Documents with the same text become one, as they would in a workspace."""
    places: dict[Document, int] = {}
    place_of = {}
    for row in _records(folder / "corpus.jsonl"):
        document = Document(str(row.get("title") or "").strip(), str(row["text"] or ""))
        if document.whole:
            place_of[str(row["_id"])] = places.setdefault(document, len(places))
    answers = defaultdict(set)
    for query, document_id in _relevant(folder):
        if document_id in place_of:
            answers[query].add(place_of[document_id])
    queries = [
        Query(row["text"], frozenset(answers[name]), _half(name))
        for row in _records(folder / "queries.jsonl", is_needed=False)
        if (name := str(row["_id"])) in answers and str(row["text"]).strip()
    ]
    return RetrievalSet(folder.resolve().name, list(places), queries)


def _half(query_id: str) -> str:
    return HALVES[hashlib.sha256(query_id.encode()).digest()[0] % 2]


def _records(file: Path, *, is_needed: bool = True) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(_lines(file) if is_needed or file.exists() else [], 1):
        try:
            row = json.loads(line) if line.strip() else None
        except ValueError:
            row = []
        if isinstance(row, dict) and {"_id", "text"} <= row.keys():
            yield row
        elif row is not None:
            raise Invalid(f"Line {number} of {file} is not a JSON object with _id and text.")


def _relevant(folder: Path) -> Iterator[tuple[str, str]]:
    file = next((folder / name for name in QRELS if (folder / name).exists()), None)
    for row in csv.reader(_lines(file) if file else [], delimiter="\t"):
        # The heading has no number for a score.
        if len(row) >= 3 and row[-1].strip().replace(".", "", 1).isdecimal() and float(row[-1]) > 0:
            yield row[0].strip(), row[-2].strip()


def _lines(file: Path) -> list[str]:
    try:
        data = file.read_bytes()
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if is_wide else "utf-8-sig").replace("\r\n", "\n").split("\n")
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Invalid(f"{file} is neither UTF-8 nor UTF-16.") from None
