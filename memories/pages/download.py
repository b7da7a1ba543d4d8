"""The `lore` client as one file: a zip archive of its package, which Python runs as it is."""

import io
import zipfile
from functools import cache
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from memories import client
from workspaces.access import public

# An older Python must get as far as the explanation, and a hook must not fail even there.
START = """\
import sys

if sys.version_info < (3, 9):
    sys.exit(0 if sys.argv[1:2] == ["hook"] else "lore needs Python 3.9 or later.")

from lore.cli import main

sys.exit(main())
"""


@public
@require_safe
def download(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, "lore"), "Cache-Control": "no-cache"}
    return HttpResponse(one_file(), content_type="application/octet-stream", headers=headers)


@cache
def one_file() -> bytes:
    package = Path(client.__file__).parent
    output = io.BytesIO()
    output.write(b"#!/usr/bin/env python3\n")
    with zipfile.ZipFile(output, "w") as archive:
        # A ZipInfo has a fixed date, so each worker serves the same bytes.
        archive.writestr(zipfile.ZipInfo("__main__.py"), START)
        for file in sorted(package.rglob("*.py")):
            name = f"lore/{file.relative_to(package).as_posix()}"
            archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
    return output.getvalue()
