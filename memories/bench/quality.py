"""Measures ranking: whether the right memory comes first, and nothing when nothing fits."""

import csv
import hashlib
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from django.utils import timezone
from Stemmer import Stemmer

from memories.actions.withdraw import Writer
from memories.bench import server
from memories.bench.server import Progress, Row, Scratch
from memories.embeddings import download
from memories.embeddings.local import LocalEncoder
from memories.embeddings.settings import Choice
from memories.search.terms import STOP_WORDS
from memories.teamwork.withdraw import withdraw
from memories.validation.drafts import BODY_LIMIT, TITLE_LIMIT
from workspaces import text_files
from workspaces.errors import Invalid

QRELS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
COLUMNS = ("query-id", "corpus-id", "score")
HALVES = ("tuning", "reported")

MINILM = Choice("Xenova/all-MiniLM-L6-v2")
MINILM_TOKENS = 254
SATURATION, LENGTH_WEIGHT = 1.2, 0.75

Hits = list[dict[str, Any]]
Tables = Iterator[tuple[str, dict[str, Row]]]

# MRR counts places up to this one.
LIMIT = 10
# Only what a search has served can be confirmed, and MCP serves this many at most.
CONFIRMABLE = 20
MOST_FOREIGN = 200


@dataclass(frozen=True)
class Document:
    title: str
    text: str

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}".strip()

    @property
    def fields(self) -> dict[str, str]:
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
    """Read from the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv."""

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
    asked = folder / "queries.jsonl"
    queries = [
        Query(str(row["text"]), frozenset(answers[name]), _half(name))
        for row in (_records(asked) if asked.exists() else [])
        if (name := str(row["_id"]).strip()) in answers and str(row["text"] or "").strip()
    ]
    if answers and not queries:
        raise Invalid(f"{asked} has none of the queries that the judgements name.")
    return RetrievalSet(folder.resolve().name, list(places), queries)


def _half(query_id: str) -> str:
    return HALVES[hashlib.sha256(query_id.encode()).digest()[0] % 2]


def _records(file: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", _text(file)), 1):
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


# What memory products amount to without an LLM. Both run in this process, over every document.


class BM25:
    name = "BM25"

    def __init__(self, documents: list[Document]) -> None:
        counted = [Counter(_words(document.whole)) for document in documents]
        lengths = np.array([counts.total() for counts in counted])
        self._damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / lengths.mean())
        postings = defaultdict(list)
        for place, counts in enumerate(counted):
            for word, count in counts.items():
                postings[word].append((place, count))
        self._postings = {word: np.array(each).T for word, each in postings.items()}

    def rank(self, query: str, limit: int) -> list[int]:
        scores = np.zeros(len(self._damping))
        for word in set(_words(query)) & self._postings.keys():
            places, counts = self._postings[word]
            rarity = np.log(1 + (len(scores) - len(places) + 0.5) / (len(places) + 0.5))
            scores[places] += rarity * counts * (SATURATION + 1) / (counts + self._damping[places])
        return [place for place in np.argsort(-scores)[:limit].tolist() if scores[place]]


class MiniLM:
    name = "all-MiniLM-L6-v2"

    def __init__(self, documents: list[Document]) -> None:
        if not download.has_encoder(MINILM):
            download.fetch_encoder(MINILM)
        self._encoder = LocalEncoder(MINILM.folder, MINILM)
        # They take minutes to make, and tuning asks the same set again and again.
        texts = [document.whole for document in documents]
        kept = MINILM.folder / f"{hashlib.sha256(repr(texts).encode()).hexdigest()[:16]}.npy"
        if not kept.exists():
            np.save(kept, [self._encode(text) for text in texts])
        self._vectors = np.load(kept)

    def rank(self, query: str, limit: int) -> list[int]:
        return np.argsort(-(self._vectors @ self._encode(query)))[:limit].tolist()

    def _encode(self, text: str) -> np.ndarray:
        return self._encoder.encode([self._encoder.units(text)[:MINILM_TOKENS]])[0]


def _words(text: str) -> list[str]:
    return Stemmer("english").stemWords(
        [one for one in re.findall(r"\w+", text.lower()) if one not in STOP_WORDS]
    )


class QualityTest:
    def __init__(self, data: RetrievalSet, half: str, scratch: Scratch, progress: Progress) -> None:
        self.data, self.queries, self.scratch, self.progress = data, data.half(half), scratch, progress
        self.half = half
        self.ids = scratch.load([document.fields for document in data.documents])
        scratch.wait_for_the_worker(progress)
        self.answers, self.seconds = self._ask(self.queries)

    def ranking(self) -> Tables:
        rows = {"Teamlore, over HTTP": self._scores(self.answers) | server.latency(self.seconds)}
        for kind in (BM25, MiniLM):
            self.progress(kind.name)
            ranks = partial(kind(self.data.documents).rank, limit=LIMIT)
            found, seconds = server.timed(ranks, [query.text for query in self.queries])
            places = [_place(query.answers, one) for query, one in zip(self.queries, found, strict=True)]
            rows[f"{kind.name}, in process"] = server.scores(places) | server.latency(seconds)
        size = f"{len(self.data.documents):,} documents, {len(self.queries):,} queries ({self.half})"
        yield f"{self.data.name}: {size}", rows

    def silence(self, foreign: Sequence[RetrievalSet]) -> Tables:
        self.progress("unasked retrieval")
        asked = list(zip(self.queries, self.answers, strict=True))
        firsts = [(query, hits[0]) for query, hits in asked if hits and hits[0]["id"] in self._right(query)]
        strong = [[hit for hit in hits[:5] if not hit["weak"]] for hits in self.answers]
        own = {
            "first hits given unasked": fmean(
                [hit["id"] in self.scratch.asking.prompt(query.text) for query, hit in firsts] or [0]
            ),
            "in five and not weak": self._scores(strong)["in five"],
        }
        rows = {self.data.name: own}
        for other in foreign:
            queries = other.half(self.half)
            queries = queries[:: -(-len(queries) // MOST_FOREIGN)]
            rows[other.name] = {
                "hooks silent": fmean(not self.scratch.asking.prompt(query.text) for query in queries),
                "empty or all weak": fmean(
                    all(hit["weak"] for hit in hits) for hits in self._ask(queries, 5)[0]
                ),
            }
        yield "Queries from", rows

    def learning(self) -> Tables:
        """Confirms the other half's answers as an agent would, asks again, and then takes that back."""
        started, asking = timezone.now(), self.scratch.asking
        others = [query for query in self.data.queries if query.half != self.half]
        confirmed = 0
        for query in others:
            self.progress(f"{confirmed:,} confirmed")
            served = [hit["id"] for hit in asking.search(query.text, CONFIRMABLE)]
            if place := _place(self._right(query), served):
                asking.api(f"memories/{served[place - 1]}/reactions", {"verdict": "helped"})
                confirmed += 1
        rows = {
            "before": self._scores(self.answers),
            f"{confirmed:,} of {len(others):,} confirmed": self._again(),
        }
        asker = self.scratch.asker
        withdraw(Writer(asker.name, started, person_id=asker.id), actor=self.scratch.writer)
        yield "Learning from use", rows | {"reactions withdrawn": self._again()}

    def _again(self) -> Row:
        self.scratch.wait_for_the_worker(self.progress)
        return self._scores(self._ask(self.queries)[0])

    def _ask(self, queries: list[Query], limit: int = LIMIT) -> tuple[list[Hits], list[float]]:
        answers: list[Hits] = []
        seconds = []
        for query in queries:
            self.progress(f"{len(answers):,} of {len(queries):,} asked")
            answers.append(self.scratch.asking.search(query.text, limit))
            seconds.append(self.scratch.asking.took)
        return answers, seconds

    def _scores(self, answers: list[Hits]) -> Row:
        asked = zip(self.queries, answers, strict=True)
        return server.scores(
            [_place(self._right(query), [hit["id"] for hit in hits]) for query, hits in asked]
        )

    def _right(self, query: Query) -> frozenset[str]:
        return frozenset(self.ids[place] for place in query.answers)


def _place(right: frozenset[Any], found: list[Any]) -> int | None:
    return next((place for place, one in enumerate(found, 1) if one in right), None)
