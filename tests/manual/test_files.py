"""The manual as files: its size, its links, and its generated blocks."""

import re
import tomllib

import pytest

from config.manual import pages
from tests.manual.reference import regenerated
from tests.support.server import ROOT

PAGES = sorted(f"docs/{file.name}" for file in (ROOT / "docs").glob("*.md"))
DOCUMENTS = [*PAGES, "README.md", "CONTRIBUTING.md", "SECURITY.md", "CHANGELOG.md"]
SOURCE = ["config", "workspaces", "billing", "memories", "templates", "static", "deploy", "bin", ".ci"]
# A page of the manual, by its file or by its address.
MENTION = re.compile(r"(?<![\w/-])docs/([a-z-]+)\.md(?:#([\w-]+))?|(?<![\w/-])/docs/([a-z-]+)/(?:#([\w-]+))?")


def tokens_of(source):
    return pages.parser.parse((ROOT / source).read_text())


def targets_in(source):
    """The file and the anchor of each link and image that stays in the project."""
    inline = [one for token in tokens_of(source) for one in token.children or []]
    addresses = [
        one.attrs.get("href") or one.attrs["src"] for one in inline if one.type in ("link_open", "image")
    ]
    return [target for address in addresses if (target := pages.resolve(address, source))[0]]


def exists(file, anchor):
    if not (ROOT / file).is_file():
        return False
    return not anchor or anchor in [section.anchor for section in pages.sections_of(tokens_of(file))]


def test_the_manual_stays_short():
    assert len(list((ROOT / "docs").rglob("*.md"))) <= 18
    assert sum(len((ROOT / page).read_text().split()) for page in PAGES) <= 22_000


@pytest.mark.parametrize("source", DOCUMENTS)
def test_no_link_anchor_or_image_is_broken(source):
    assert [target for target in targets_in(source) if not exists(*target)] == []


def test_a_missing_page_or_anchor_counts_as_broken():
    assert exists("docs/administration.md", "erase-a-persons-data")
    assert not exists("docs/administration.md", "erase-a-person")
    assert not exists("docs/nothing.md", "")


def test_headings_get_the_anchors_that_github_gives():
    tokens = pages.parser.parse(
        "# The `lore` client\n## 1. Who's there?\n## Logs, e-mail & a_b\n## Same\n## Same"
    )

    assert [section.anchor for section in pages.sections_of(tokens)] == [
        *("the-lore-client", "1-whos-there", "logs-e-mail--a_b", "same", "same-1")
    ]


def test_every_page_that_the_source_names_exists():
    files = [
        file
        for folder in SOURCE
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc"
    ]
    files += [*(ROOT / "tests/benchmarks").rglob("*.py"), ROOT / "Dockerfile", ROOT / "action.yml"]
    named = {
        (str(file.relative_to(ROOT)), f"docs/{found[1] or found[3]}.md", found[2] or found[4])
        for file in files
        for found in MENTION.finditer(file.read_text(errors="replace"))
    }

    assert named
    assert [mention for mention in named if not exists(*mention[1:])] == []


@pytest.mark.parametrize("source", ["docs/index.md", "README.md"])
def test_the_index_and_the_readme_lead_to_every_page(source):
    assert set(PAGES) - {source} <= {file for file, _ in targets_in(source)}


def test_every_image_is_used():
    used = {file for source in DOCUMENTS for file, _ in targets_in(source)}

    assert {f"{pages.IMAGES}/{name}" for name in pages.images()} <= used


@pytest.mark.parametrize("page", PAGES)
def test_the_generated_reference_is_current(page):
    text = (ROOT / page).read_text()

    assert regenerated(text) == text, "Run: .venv/bin/python -m tests.manual.reference"


def test_every_setting_that_the_manual_names_exists():
    from config.settings_table import find

    named = {
        name for page in PAGES for name in re.findall(r"\bTEAMLORE_[A-Z_]*[A-Z]\b", (ROOT / page).read_text())
    }

    assert [name for name in named if not find(name)] == []


def test_the_wheel_and_the_image_get_every_file_that_is_served():
    packaged = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"][
        "wheel"
    ]
    let_in = (ROOT / ".dockerignore").read_text().splitlines()

    for source in ["docs", *pages.ELSEWHERE]:
        assert packaged["force-include"][source] == f"config/{source}"
        assert f"!{source}" in let_in
