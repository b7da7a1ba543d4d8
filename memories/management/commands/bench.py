import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from memories.bench import quality, server
from memories.bench.quality import QualityTest, RetrievalSet, Tables
from memories.bench.scale import Blender, SpeedTest
from memories.bench.server import scratch
from memories.embeddings.base import EncoderAway
from memories.embeddings.download import ModelUnavailable
from memories.embeddings.local import get_encoder
from workspaces.errors import Invalid, Refusal

SIZES = [1_000, 10_000, 100_000]


class Command(BaseCommand):
    help = "Measures search through the running server, in a scratch workspace, beside baselines."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("folder", type=Path, help="a set in the BEIR layout: corpus.jsonl, queries.jsonl, qrels.tsv")
        add(
            "--half",
            choices=[*quality.HALVES, "all"],
            default="reported",
            help="which half of the queries to ask (default: %(default)s)",
        )
        add(
            "--foreign",
            type=Path,
            nargs="+",
            default=[],
            metavar="FOLDER",
            help="sets on other subjects, whose queries should find nothing",
        )
        add(
            "--learn",
            action="store_true",
            help="confirm the answers to one half of the queries, and then ask the other half",
        )
        add(
            "--scale",
            type=int,
            nargs="*",
            metavar="SIZE",
            help="measure speed instead, with these numbers of synthetic memories",
        )
        add("--quick", action="store_true", help="with --scale, take a twentieth of the measurements")
        add("--keep", action="store_true", help="keep the workspace, so that the next run need not load it")
        add("--json", action="store_true", help="print each table as a line of JSON")

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        try:
            data = quality.read(folder)
            if not data.documents:
                raise Invalid(f"{folder} has no documents.")
            measure = self._quality if options["scale"] is None else self._speed
            for title, rows in measure(data, options):
                self._progress("")
                self.stdout.write(
                    json.dumps({title: rows}) if options["json"] else f"{server.table(title, rows)}\n\n"
                )
                self.stdout.flush()
        except (Refusal, ModelUnavailable, EncoderAway) as error:
            raise CommandError(error) from None

    def _quality(self, data: RetrievalSet, options: dict[str, Any]) -> Tables:
        half, foreign = options["half"], [quality.read(folder) for folder in options["foreign"]]
        for each in (data, *foreign):
            if not each.half(half):
                raise Invalid(f"{each.name} has no query with a known answer in the half “{half}”.")
        if options["learn"] and half == "all":
            raise Invalid("--learn confirms one half and asks the other, so --half cannot be all.")
        with scratch(data.name, keep=options["keep"]) as workspace:
            test = QualityTest(data, half, workspace, self._progress)
            yield from test.ranking()
            if foreign:
                yield from test.silence(foreign)
            if options["learn"]:
                yield from test.learning()

    def _speed(self, data: RetrievalSet, options: dict[str, Any]) -> Tables:
        if (encoder := get_encoder()) is None:
            raise Invalid("The embedding model is missing. `teamlore fetch_model` gets it.")
        self._progress("encoding the documents to blend")
        blender, sizes = Blender(data.documents, encoder), sorted(options["scale"] or SIZES)
        for size in sizes:
            with scratch(f"{data.name}-{size}", keep=options["keep"]) as workspace:
                blender.fill(workspace, size, self._progress)
                self._progress("measuring")
                test = SpeedTest(data, blender, workspace, 0.05 if options["quick"] else 1)
                title = f"{size:,} synthetic memories"
                yield title, {"lore_search": test.searching()}
                if size == sizes[-1]:
                    yield title, {"lore_learn": test.learning()}
                    yield title, {"bulk load": test.bulk()}
                    test.cancel_indexing()

    def _progress(self, text: str) -> None:
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\x1b[K{text}")
