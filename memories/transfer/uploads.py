"""What was sent, as a list of files. It stays in memory on its way to the region's database."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import psycopg

from memories.client.notes.files import (
    IMPORT_MEGABYTES,
    MANIFEST,
    MOST_FILES,
    PROJECT_SIGNS,
    choose,
    format_of,
    is_project,
    left_out,
    with_imports,
)
from memories.transfer.models import File
from memories.validation.reader import Reader, read_json
from workspaces.auth.limits import MEGABYTE
from workspaces.errors import Invalid
from workspaces.tenancy import scope

# A file's bytes go to and from the database in binary. Django sends hex, and copies it several times.
STORE = f"UPDATE {File._meta.db_table} SET data = %b WHERE id = %s"
LOAD = f"SELECT data FROM {File._meta.db_table} WHERE id = %s"
# Smaller ones go with their rows, many in one statement.
LARGE = MEGABYTE // 10

ROOT_FILES = {*PROJECT_SIGNS, ".git", ".gitignore", "AGENTS.md", "CLAUDE.md", "README.md"}
LONGEST_PATH = 500
MOST_ZIP_ENTRIES = 100_000
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_ENTRY = b"PK\x01\x02"
# Only these can be unpacked a bounded piece at a time.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError, OverflowError)


def create(files: list[File]) -> None:
    large = [(file, file.data) for file in files if len(file.data or b"") > LARGE]
    for file, _ in large:
        file.data = None
    File.objects.bulk_create(files, batch_size=100)
    with _cursor() as cursor:
        for file, data in large:
            cursor.execute(STORE, [data, file.pk])


def load(file: File) -> bytes | None:
    """None once it has been parsed."""
    with _cursor() as cursor:
        return cursor.execute(LOAD, [file.pk], binary=True).fetchone()[0]


@contextmanager
def _cursor() -> Iterator[Any]:
    database = scope.writable()
    with database.wrap_database_errors, psycopg.Cursor(database.connection) as cursor:
        yield cursor


@dataclass
class Upload:
    name: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    # From a path to why it could not be read.
    unread: dict[str, str] = field(default_factory=dict)
    # Files that could hold memories, and were not chosen.
    left_out: list[str] = field(default_factory=list)
    # The rest is what only a client knows.
    folder: str = ""
    tracked: set[str] = field(default_factory=set)
    gone: list[str] = field(default_factory=list)
    # From an earlier path to the present one.
    moved: dict[str, str] = field(default_factory=dict)
    # When each file was last changed.
    dates: dict[str, date | None] = field(default_factory=dict)
    # Those of the repository whose new files are to come with a sync.
    folders: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, name: str, data: bytes) -> None:
        """A file, or a zip of files."""
        is_zip = data.startswith(ZIP_STARTS) and not name.lower().endswith((".xlsx", ".docx", ".ods", ".odt"))
        if not name and not is_zip:
            raise Invalid("Give the file's name, such as name=AGENTS.md, or send a zip.", field="name")
        self.name = self.name or Reader({"name": name[:LONGEST_PATH]}).line("name", LONGEST_PATH)
        if not is_zip:
            self.count(len(data))
        for path, content in _Zip(data, self).files() if is_zip else [(name, data)]:
            self._keep(tidy_path(path), content)

    def count(self, size: int) -> None:
        self.size += size
        if self.size > IMPORT_MEGABYTES * MEGABYTE:
            raise Invalid(f"Unpacked, it is over the limit of {IMPORT_MEGABYTES} MB for an import.")

    def _keep(self, path: str, content: bytes) -> None:
        if self.files.setdefault(path, content) != content:
            raise Invalid(f"Two files are named {path}. Import them one by one, or zip their folders.")


def tidy_path(name: Any) -> str:
    path = posixpath.normpath(Reader({"path": name}).line("path", LONGEST_PATH).replace("\\", "/"))
    return "/".join(part for part in path.split("/") if part not in ("", ".", "..")) or "unnamed"


class _Zip:
    def __init__(self, data: bytes, upload: Upload) -> None:
        if data.count(ZIP_ENTRY) > MOST_ZIP_ENTRIES:
            raise Invalid(f"The zip has over {MOST_ZIP_ENTRIES:,} entries. Zip only the files to import.")
        try:
            self.archive = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_FAULTS:
            raise Invalid("The zip is damaged or cut short. Make it again.") from None
        self.upload = upload
        self.entries = {
            one.filename.replace("\\", "/"): one
            for one in self.archive.infolist()
            if not one.filename.endswith(("/", "\\")) and not one.filename.startswith("__MACOSX/")
        }

    def files(self) -> Iterable[tuple[str, bytes]]:
        if any(len(path) > LONGEST_PATH for path in self.entries):
            raise Invalid(f"A path in the zip is over the limit of {LONGEST_PATH} characters.")
        if MANIFEST in self.entries:
            self._take_manifest()
            chosen = [path for path in self.entries if path != MANIFEST]
        else:
            self._leave_wrapper()
            chosen = choose(self.entries, is_project=is_project(self.entries))
        if len(chosen) + len(self.upload.files) > MOST_FILES:
            raise Invalid(f"It has {len(chosen):,} files; the limit for an import is {MOST_FILES:,}.")
        files = dict(with_imports(chosen, self._read))
        others = left_out(self.entries, {*files, *self.upload.unread, MANIFEST})
        self.upload.left_out += map(tidy_path, others)
        return files.items()

    def _leave_wrapper(self) -> None:
        """A forge's download has the repository in a folder such as shop-main."""
        tops = {path.partition("/")[0] for path in self.entries}
        inner = {path.partition("/")[2]: entry for path, entry in self.entries.items()}
        if len(tops) == 1 and not ROOT_FILES.isdisjoint(inner):
            is_own_folder = any(format_of(f"{top}/0.md") or top[:1] == "." for top in tops)
            self.entries = self.entries if is_own_folder else inner

    def _read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry is None or (entry.external_attr >> 28) == 0o12:  # A symbolic link.
            return None
        self.upload.count(entry.file_size)
        try:
            if entry.compress_type in ZIP_METHODS:
                with self.archive.open(entry) as member:
                    # The stated size may be a lie, and it bounds what is unpacked.
                    return member.read(entry.file_size + 1)
        except ZIP_FAULTS:
            pass
        self.upload.unread[tidy_path(path)] = "It is damaged, encrypted or packed in an unusual way."
        return None

    def _take_manifest(self) -> None:
        reader = Reader(read_json(self._read(MANIFEST) or b""))
        self.upload.folder = reader.line("folder", 64)
        self.upload.tracked = set(map(tidy_path, reader.lines("tracked", MOST_FILES, LONGEST_PATH)))
        self.upload.gone = list(map(tidy_path, reader.lines("gone", MOST_FILES, LONGEST_PATH)))
        self.upload.unread |= _by_path(reader, "unread")
        self.upload.moved |= {old: tidy_path(new) for old, new in _by_path(reader, "moved").items()}
        self.upload.folders = reader.lines("folders", MOST_FILES, LONGEST_PATH)
        dates = _by_path(reader, "dates")
        self.upload.dates |= {path: Reader({"dates": day}).day("dates") for path, day in dates.items()}


def _by_path(manifest: Reader, name: str) -> dict[str, str]:
    reader = Reader(manifest.arguments.get(name) or {})
    if len(reader.arguments) > MOST_FILES:
        raise Invalid(f"{name} has more than {MOST_FILES:,} items.")
    return {tidy_path(path): reader.line(path, LONGEST_PATH) for path in reader.arguments}
