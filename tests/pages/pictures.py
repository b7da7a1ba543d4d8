"""Takes the pictures in docs/images from the sample workspace: python -m tests.pages.pictures"""

import tempfile

from tests.support.browser import chromium
from tests.support.remote import Remote
from tests.support.server import ROOT, Server

FOLDER = ROOT / "docs/images"
WIDTH = 1320
# Each one's address in the workspace, a link to follow from there, and its height.
PICTURES = {
    "overview": ("", None, 790),
    "search": ("memories/?q=prepared+statement+error+after+deploy", None, 570),
    "review": ("review/?view=all&reason=conflict", "One at a time", 620),
    "activity": ("activity/", None, 570),
}


def main():
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server, chromium() as browser:
        made = server.run("demo")
        assert made.returncode == 0, made.stderr
        page = Remote(server, "", "owner@sample.invalid").sign_in(browser.new_page())
        for name, (address, link, height) in PICTURES.items():
            page.set_viewport_size({"width": WIDTH, "height": height})
            page.goto(f"{server.url}/w/sample-bookshop/{address}")
            if link:
                page.goto(server.url + page.get_by_role("link", name=link).get_attribute("href"))
            page.screenshot(path=FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
