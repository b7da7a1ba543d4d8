"""Visits every page on a server of its own, checks it, and saves its pictures and the mail.

python -m tests.pages.tour FOLDER [--scene demo] [--only review] [--quick]
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from tests.pages import looking
from tests.support.browser import chromium
from tests.support.server import Server

SCENES = ["outside", "demo", "empty", "awkward"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the pictures and the mail")
    parser.add_argument("--scene", choices=SCENES, action="append", help="by default all")
    parser.add_argument("--only", default="", help="a regular expression for the names of pages")
    parser.add_argument("--quick", action="store_true", help="only light at 1440 px and dark at 390 px")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, Server(scratch, {"TEAMLORE_RATE_LIMIT": "0"}) as server:
        plan = looking.set_up(server, options.scene or SCENES, scratch)
        stops = [stop for stop in plan["stops"] if re.search(options.only, stop["name"])]
        with chromium() as browser:
            visitor = looking.Visitor(browser.new_page(), server.url, options.folder)
            for stop in stops:
                visitor.visit(stop, looking.AUDITED if options.quick else looking.LOOKS)
    (options.folder / "mail.txt").write_text("\n\n\n".join(plan["mail"]))
    faults = visitor.faults + [f"{address}: neither visited nor left out" for address in plan["missed"]]
    print(*(f"Remark: {one}" for one in visitor.remarks), *(f"FAULT: {one}" for one in faults), sep="\n")
    print(f"{len(stops)} pages, {len(faults)} faults, {len(visitor.remarks)} remarks.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
