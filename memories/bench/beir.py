"""A retrieval set in the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv."""

import hashlib
import json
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
SCORE = re.compile(r"-?\d{1,2}(?:\.\d+)?")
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
        Query(row["text"], frozenset(answers[name]), _half(name))
        for row in _records(folder / "queries.jsonl", is_needed=False)
        if (name := str(row["_id"]).strip()) in answers and str(row["text"]).strip()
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
    for number, line in enumerate(_lines(file) if file else [], 1):
        row = [cell.strip('" ') for cell in line.rstrip().split("\t" if "\t" in line else None)]
        if not any(row) or (number == 1 and len(row) in (3, 4) and row[-1].isalpha()):
            continue
        # TREC's files have a second column that is always 0.
        is_judgement = len(row) == 3 or (len(row) == 4 and row[1] in ("0", "Q0"))
        if not (is_judgement and SCORE.fullmatch(row[-1])):
            raise Invalid(
                f"Line {number} of {file} is not a query-id, a corpus-id and a score, between tabs."
            )
        if float(row[-1]) > 0:
            yield row[0], row[-2]


def _lines(file: Path) -> list[str]:
    try:
        return re.split(r"\r\n?|\n", text_files.decode(file.read_bytes()))
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    except text_files.NotText as error:
        raise Invalid(f"{file}: {error}") from None
