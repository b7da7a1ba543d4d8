"""Knows an upload for the new version of an earlier one, though a browser or a person has renamed it."""

import posixpath
import re

from memories.client import note_files
from memories.transfer.models import File, Import
from memories.transfer.uploads import Upload

# As browsers and file managers name a second file, and as people name a second draft.
COPY = r" ?\(\d{1,3}\)|(?: - | )copy(?: \d{1,3})?|[-_ ](?:v\d{1,3}|final)"
FILE_COPY = re.compile(rf"(?<=[^/])(?:{COPY})+(?=(?:\.\w+){{0,2}}$)", re.IGNORECASE)
# A number or a date tells one archive from the next. In a file's name, it tells one note from another.
ARCHIVE_COPY = re.compile(rf"(?<=[^\W\d_])(?:{COPY}|[-_. ]?\d|[-_ ](?:new|old))+$", re.IGNORECASE)


def recognise(job: Import, upload: Upload) -> None:
    """Fills in what a client would have said: which files have moved, and which are gone."""
    for path in [path for path in upload.files if path not in upload.tracked]:
        plain = FILE_COPY.sub("", path)
        # Agents' tools know their files by name.
        if note_files.format_of(plain) and not note_files.format_of(path) and plain not in upload.files:
            upload.files[plain] = upload.files.pop(path)
    known = job.origins.filter(is_gone=False).values_list("path", flat=True).distinct()
    earlier = set(known)
    absent = earlier - {*upload.files, *upload.unread, *upload.moved}
    archive = _archive(upload.name)
    by_name = {_lasting_name(path, archive): path for path in sorted(absent)}
    for path in sorted(set(upload.files) - earlier - upload.tracked - set(upload.moved.values())):
        if old := by_name.pop(_lasting_name(path, archive), None):
            upload.moved[old] = path
    before = earlier & _files_of_archive(job, archive)
    dropped = (before & absent) - set(upload.moved)
    # With less in common, it is another part of the same notes and not their next version.
    if len(dropped) * 2 <= len(before):
        upload.gone += sorted(dropped)


def _archive(name: str) -> str:
    stem, suffix = posixpath.splitext(name.lower())
    return ARCHIVE_COPY.sub("", stem) if suffix == ".zip" else ""


def _lasting_name(path: str, archive: str) -> str:
    top, _, inside = path.partition("/")
    is_wrapper = archive and inside and ARCHIVE_COPY.sub("", top.lower()) == archive
    return FILE_COPY.sub("", inside if is_wrapper else path)


def _files_of_archive(job: Import, archive: str) -> set[str]:
    if not archive:
        return set()
    done = job.siblings.filter(state=Import.State.DONE, name__istartswith=archive).order_by("-started_at")
    last = next((one for one in done if _archive(one.name) == archive), None)
    return set(last.files.filter(state=File.State.READ).values_list("path", flat=True)) if last else set()
