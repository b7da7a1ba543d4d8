"""The CPU that a file at its limit takes, in awkward shapes: `python -m tests.benchmarks.text_shapes`."""

import os
import time

import django

MARKDOWN = 2**20 - 100
# The name, what it starts with, what is repeated, and how often.
SHAPES = [
    ("plain.md", "", "## Heading\n\n" + "Some ordinary words. " * 20 + "\n\n", 2_400),
    ("headings.md", "", "## a\nb\n", 14_000),
    ("ladder.md", "", "".join(f"{'#' * level} a\n{'b ' * 90}\n" for level in range(1, 7)), 900),
    ("bare-headings.md", "a\n", "## a\n", 29_000),
    ("quotes.md", "", ">" * 30 + " a\n", 29_000),
    ("lazy-quotes.md", "", "> > > a\nb\n", 14_000),
    ("lists.md", "", "- " * 15 + "a\n", 29_000),
    ("wide-items.md", "", "+" + " " * 290 + "a!\n", 3_500),
    ("definitions.md", "", "[a]: b\n", 29_000),
    ("open-definition.md", "[", "a" * 33 + "\n", 29_000),
    ("open-title.md", "", "[a]: b 'c\n", 29_000),
    ("table.md", "|a" * 5_000 + "\n" + "|-" * 5_000 + "\n", "|a\n", 29_000),
    ("tables.md", "", "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n", 115),
    ("cells.md", "|a" * 250 + "\n" + "|-" * 250 + "\n", "|a" * 250 + "\n", 2_000),
    ("one-line.md", "", "a", MARKDOWN),
    ("one-heading.md", "a\n# ", "[", MARKDOWN),
    ("blanks.md", "a", " ", MARKDOWN),
    ("0001-record.md", "# a\n## Decision\nb\n## Context\n", "***\n", 29_000),
    ("brackets.md", "", "---\nteamlore: " + "[" * 45_000 + "\n---\n# a\nb", 1),
    ("anchors.md", "---\na: &a [b, b]\n", "a: &a [*a, *a]\n", 3_000),
    ("commas.csv", "title,body\na,b", ",", 99_000_000),
    ("columns.csv", "title,body", ",a", 9_000_000),
    ("long-name.csv", "title," + "a" * 60_000 + "\n", "a,b\n", 2_000),
    ("one-cell.csv", "title,body\na,", "b", 99_000_000),
    ("empty-rows.csv", "title,body\na,b\n", ",\n", 2_900_000),
    ("empty-lines.jsonl", '{"body": "a"}', "\n", 99_000_000),
    ("lists.json", "[", "[],", 6_000_000),
]


def read_whole(path, data):
    from memories.transfer.readers import read_file, records
    from memories.transfer.readers.notes import Hollow, Unreadable

    try:
        return f"{sum(1 for _ in records.fitted(read_file(path, data).entries)):,} entries"
    except (Hollow, Unreadable) as refusal:
        return str(refusal)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    for path, start, unit, times in SHAPES:
        data = (start + unit * times).encode()
        began = time.process_time()
        outcome = read_whole(path, data)
        print(
            f"{time.process_time() - began:6.2f} s  {path}, {len(data) / 2**20:.1f} MB: {outcome}", flush=True
        )
