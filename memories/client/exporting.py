"""Export memories: JSONL with their history, a folder of Markdown, CSV, or house rules for AGENTS.md."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .checkout import Checkout
from .errors import Failure
from .git import Git, without_credentials
from .notes.files import BEGIN, OUR_SECTION
from .server import Server

FORMATS = ("jsonl", "markdown", "csv", "agents")
LONGEST_END = 2**17
BY_SUFFIX = {".csv": "csv", ".md": "agents", ".zip": "markdown"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, help="the format (default: guessed from --output, or else jsonl)"
    )
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        help="the file to write, or the folder for markdown (default: standard output)",
    )
    parser.add_argument(
        "--repo",
        default="",
        help="export only this repository (default for --format agents: this checkout's)",
    )
    parser.add_argument("--domain", default="", help="export only this domain")


def run(options: argparse.Namespace) -> dict[str, Any] | int:
    output: Path | None = None if str(options.output) == "-" else options.output
    form = options.format or BY_SUFFIX.get(output.suffix.lower() if output else "", "jsonl")
    if form == "markdown" and not output:
        raise Failure("Markdown is a folder of files. Name it with --output.")
    repo = without_credentials(options.repo) or (_origin(output) if form == "agents" else "")
    server = Server.configured()
    if repo and not options.repo:
        server.calling_from(Checkout(output.parent if output else "."))
    pieces = server.download("export", format=form, repo=repo, domain=options.domain)
    pieces = _naming_what_it_lacks(pieces) if form == "jsonl" else pieces
    try:
        if output is None:
            return _print(pieces)
        if form == "agents":
            _replace(output, [_with_section(output, b"".join(pieces).decode())])
        elif form == "markdown" and output.suffix.lower() != ".zip":
            _unpack(output, pieces)
        else:
            _replace(output, pieces)
    except OSError as error:
        raise Failure(f"{output or 'The export'} cannot be written: {error.strerror}.") from None
    return {"format": form, "output": str(output)}


def describe(answer: dict[str, Any]) -> str:
    return f"Wrote {'the house rules into ' if answer['format'] == 'agents' else ''}{answer['output']}."


def _naming_what_it_lacks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    tail = b""
    for piece in pieces:
        tail = (tail + piece)[-LONGEST_END:]
        yield piece
    end = tail.rstrip().rpartition(b"\n")[2]
    if end.startswith(b'{"type": "end"') and (domains := json.loads(end).get("domains_left_out")):
        print(f"The export lacks these domains: {', '.join(domains)}.", file=sys.stderr)


def _origin(output: Path | None) -> str:
    try:
        return Git(str(output.parent) if output else ".").address
    except Failure:
        return ""


def _print(pieces: Iterable[bytes]) -> int:
    try:
        for piece in pieces:
            sys.stdout.buffer.write(piece)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # As with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _replace(path: Path, pieces: Iterable[bytes]) -> None:
    """An export that breaks off leaves the earlier file as it was."""
    path = path.resolve()
    is_device = path.exists() and not path.is_file()
    partial = path if is_device else path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if path.is_file():
                shutil.copymode(path, partial)
            file.writelines(pieces)
        if not is_device:
            partial.replace(path)
    finally:
        if not is_device:
            partial.unlink(missing_ok=True)


def _with_section(path: Path, section: str) -> bytes:
    """All else in the file stays, byte for byte."""
    text = path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""
    if "\0" in text:
        raise Failure(f"{path} is not UTF-8. Save it as UTF-8 first.")
    mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    end = "\r\n" if "\r\n" in text else "\n"
    section = section.rstrip("\n").replace("\n", end)
    if found := OUR_SECTION.search(text):
        text = text[: found.start()] + section + text[found.end() :]
    elif f"\n{BEGIN}" in f"\n{text}":
        raise Failure(f"{path} has the start of Teamlore's section and not its end. Remove that part.")
    else:
        text += (end if text.endswith("\n") else end * 2 if text else "") + section + end
    return (mark + text).encode(errors="surrogateescape")


def _unpack(folder: Path, pieces: Iterable[bytes]) -> None:
    if folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise Failure(f"{folder} is not empty, and old files would pass for memories. Name a new folder.")
    with tempfile.TemporaryFile() as packed:
        packed.writelines(pieces)
        try:
            with zipfile.ZipFile(packed) as archive:
                folder.mkdir(parents=True, exist_ok=True)
                archive.extractall(folder)
        except zipfile.BadZipFile:
            raise Failure("The export is damaged. Try again.") from None
