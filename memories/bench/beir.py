"""A retrieval set in the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv."""

import csv
import hashlib
import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memories.intake.drafts import BODY_LIMIT, TITLE_LIMIT
from workspaces import text_files
from workspaces.errors import Invalid

QRELS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
COLUMNS = ("query-id", "corpus-id", "score")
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
        place_of[str(row["_id"]).strip()] = (
            places.setdefault(document, len(places)) if document.whole else None
        )
    answers = defaultdict(set)
    for query, document_id in _relevant(folder):
        if (place := place_of.get(document_id)) is not None:
            answers[query].add(place)
    queries = [
        Query(str(row["text"]), frozenset(answers[name]), _half(name))
        for row in _records(folder / "queries.jsonl", is_needed=False)
        if (name := str(row["_id"]).strip()) in answers and str(row["text"] or "").strip()
    ]
    if answers and not queries:
        raise Invalid(f"{folder / 'queries.jsonl'} has none of the queries that the judgements name.")
    return RetrievalSet(folder.resolve().name, list(places), queries)


def _half(query_id: str) -> str:
    return HALVES[hashlib.sha256(query_id.encode()).digest()[0] % 2]


def _records(file: Path, *, is_needed: bool = True) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(
        re.split(r"\r\n?|\n", _text(file)) if is_needed or file.exists() else [], 1
    ):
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
    if file is None:
        return
    # Without a heading it is BEIR's three columns, or TREC's four.
    text = _text(file)
    table = text_files.find_table(text, lambda cells: set(COLUMNS) <= set(map(_name, cells)))
    places = [list(map(_name, table.header)).index(name) for name in COLUMNS] if table else [0, -2, -1]
    rows = table.rows if table else (line.split() for line in text.splitlines())
    number = table.above + 1 if table else 0
    try:
        for row in rows:
            number += 1
            if not "".join(row).strip():
                continue
            query, document, score = (row[place].strip() for place in places)
            if not (query and document and math.isfinite(float(score)) and (table or len(row) in (3, 4))):
                raise ValueError
            if float(score) > 0:
                yield query, document
    except (ValueError, IndexError, csv.Error):
        raise Invalid(f"Line {number} of {file} is not a query-id, a corpus-id and a score.") from None


def _name(cell: str) -> str:
    return re.sub(r"[_ ]", "-", cell.strip().lower())


def _text(file: Path) -> str:
    try:
        return text_files.decode(file.read_bytes())
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    except text_files.NotText as error:
        raise Invalid(f"{file}: {error}") from None
