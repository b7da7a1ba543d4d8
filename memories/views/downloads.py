"""Files to download: CSV that a spreadsheet never runs, and the `lore` client as one file."""

import csv
import hashlib
import io
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from memories import client
from memories.transfer.readers.json_files import guard
from workspaces.auth.access import public

# Python skips what comes before the archive. The options keep it clear of whatever else is installed.
# Each name is tried first: on Windows `python3` is often the Store's stub, and `python` may be too old.
# A hook has no time for that, so it runs what `launcher` has left in the cache.
PRELUDE = b"""#!/bin/sh
case $XDG_CACHE_HOME in /*) lore_cache=$XDG_CACHE_HOME ;; *) lore_cache=$HOME/.cache ;; esac
lore_cache=$lore_cache/lore/unreleased
[ "$1" = hook ] && [ -x "$lore_cache/python" ] && [ -f "$lore_cache/lore/cli.py" ] &&
    exec "$lore_cache/python" -I -S -c \\
    'import sys; sys.path.insert(0, sys.argv.pop(1)); from lore.cli import main; main()' "$lore_cache" "$@"
for python in python3 python py; do
    $python -I -S -c 'import sys; sys.exit(sys.version_info < (3, 9))' </dev/null >/dev/null 2>&1 &&
        exec $python -I -S "$0" "$@"
done
echo 'lore needs Python 3.9 or later on the PATH, as python3, python or py.' >&2
[ "$1" = hook ]
exit
"""


def as_csv(name: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # Without the byte order mark Excel takes the file for a legacy encoding.
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8", headers=headers)
    writer = csv.writer(response, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(headings)
    writer.writerows(map(_cell, row) for row in rows)
    return response


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return timezone.localtime(value).isoformat(timespec="seconds")
    if isinstance(value, str):
        return guard(value)
    return round(value, 4) if isinstance(value, float) else value


# The `lore` client as one file: a zip archive of its package, which Python runs as it is.


@public
@require_safe
def download(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, "lore"), "Cache-Control": "no-cache"}
    return HttpResponse(one_file(), content_type="application/octet-stream", headers=headers)


@cache
def one_file() -> bytes:
    package = Path(client.__file__).parent
    files = {
        f"lore/{file.relative_to(package).as_posix()}": file.read_bytes()
        for file in sorted(package.rglob("*.py"))
    }
    edition = hashlib.sha256(repr(files).encode()).hexdigest()[:16]
    files["__main__.py"] = files.pop("lore/launcher.py").replace(b"unreleased", edition.encode())
    output = io.BytesIO()
    output.write(PRELUDE.replace(b"unreleased", edition.encode()))
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in files.items():
            # A ZipInfo has a fixed date, so each worker serves the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content)
    return output.getvalue()
