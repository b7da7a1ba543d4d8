"""Starts the one-file `lore`, of which this is the `__main__.py`.

Python compiles code in an archive anew at each start, which would take much of a hook's time. So the
package is unpacked into the person's cache once, and run from there.
"""

import os
import sys
from pathlib import Path

# The server puts in a digest of the package.
EDITION = "unreleased"


def unpacked(archive: Path) -> Path:
    caches = Path(os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME", ""))
    folder = (caches if caches.is_absolute() else Path.home() / ".cache") / "lore" / EDITION
    if not folder.is_dir():
        import tempfile
        import zipfile

        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft, zipfile.ZipFile(archive) as packed:
            packed.extractall(Path(draft, EDITION))
            Path(draft, EDITION).rename(folder)
    return folder


def remember_python(folder: Path) -> None:
    """The file's opening lines start a hook with this link, and need not try each Python on the PATH."""
    link, python = folder / "python", Path(sys.executable).resolve()
    if os.name != "nt" and sys.executable and link.resolve() != python:
        link.unlink(missing_ok=True)
        link.symlink_to(python)


def launch() -> int:
    from contextlib import suppress
    from importlib import import_module

    if sys.version_info < (3, 9):  # noqa: UP036
        print("lore needs Python 3.9 or later.", file=sys.stderr)
        return 0 if sys.argv[1:2] == ["hook"] else 1
    # Where nothing can be written, or another start got there first, the archive itself serves.
    with suppress(OSError, RuntimeError):
        folder = unpacked(Path(__file__).parent)
        sys.path.insert(0, str(folder))
        remember_python(folder)
    return import_module("lore.cli").main()


if __name__ == "__main__":
    sys.exit(launch())
