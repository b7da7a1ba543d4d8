"""Takes the pictures in docs/images, or those named: python -m tests.manual.screenshots [NAME...]

It starts a server of its own. One picture is of the tutorial, and the rest are of the sample workspace.
The pages look best with the Inter font installed.
"""

import sys
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image

from tests.manual.tutorial import follow_the_tutorial
from tests.support.browser import chromium
from tests.support.remote import Remote
from tests.support.server import ROOT, Server

FOLDER = ROOT / "docs/images"
# Beside the sidebar this leaves about the width of the manual's text, so that little is scaled down.
WIDTH = 1220
MARGIN = 20
# Coloured edges on letters suit only one kind of screen, and compress badly.
GREY_EDGES = "--disable-lcd-text"
CONTENT = ".page > :not(.help)"
SETTING = ".settings > .stack > *"


def click(page, name, role="link"):
    page.get_by_role(role, name=name).first.click()
    page.wait_for_function("() => !document.querySelector('.htmx-request')")
    page.wait_for_load_state("networkidle")


def open_a_memory(page):
    click(page, "The payment provider can deliver a refund")


def open_a_conflict(page):
    click(page, "One at a time")


def select_two(page):
    for box in page.locator("main .item input[type=checkbox]").all()[:2]:
        box.check()


def describe_a_domain(page):
    page.get_by_label("Name", exact=True).fill("Billing")
    page.get_by_label("Description").fill("Invoices, tax and payouts")
    page.get_by_label("Repositories").fill("acme/billing-*")
    page.get_by_label("Hold what agents write").check()


def ask_the_console(page):
    page.get_by_label("Query").fill("prepared statement error after deploy")
    click(page, "Run", "button")


# Each one's address in the workspace, what to do there, what to show, and the most height that it may have.
PICTURES = {
    "review": ("review/?view=all&reason=conflict", open_a_conflict, None, 545),
    "memory": ("memories/?q=refund+event+before+its+charge", open_a_memory, CONTENT, 516),
    "board": ("board/", None, CONTENT, 392),
    "console": ("console/", ask_the_console, CONTENT, 570),
    "queue": ("review/?view=all", None, CONTENT, 536),
    "conflict": ("review/?view=all&reason=conflict", open_a_conflict, CONTENT, 492),
    "memories": ("memories/", select_two, CONTENT, 440),
    "members": ("settings/members/", None, SETTING, 372),
    "domain": ("settings/domains/new/", describe_a_domain, SETTING, 640),
    "sign-on": ("settings/sign-on/oidc/", None, SETTING, 538),
    "overview": ("", None, CONTENT, 730),
    "worth": ("metrics/worth/", None, CONTENT, 570),
}


def take(page, name, shown, height):
    """Without `shown` it takes the whole window."""
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    boxes = [box for one in page.locator(shown).all() if (box := one.bounding_box())] if shown else []
    clip = None
    if boxes:
        left, top = (min(box[edge] for box in boxes) - MARGIN for edge in "xy")
        right = max(box["x"] + box["width"] for box in boxes) + MARGIN
        bottom = max(box["y"] + box["height"] for box in boxes) + MARGIN
        clip = {"x": left, "y": top, "width": right - left, "height": min(bottom - top, height)}
    whole = page.screenshot(clip=clip, animations="disabled", style=".help, .toasts { visibility: hidden }")
    # With a palette it is under half the size. The default method would lose the small coloured badges.
    picture = Image.open(BytesIO(whole)).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    picture.save(FOLDER / f"{name}.png", optimize=True)


def main(names):
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server, chromium(GREY_EDGES) as browser:

        def new_page():
            # The policy would refuse the style that `take` adds.
            return browser.new_context(viewport={"width": WIDTH, "height": 720}, bypass_csp=True).new_page()

        if "tutorial-review" in names:
            follow_the_tutorial(
                server, new_page, Path(scratch), lambda page: take(page, "tutorial-review", CONTENT, 540)
            )
        made = server.run("demo")
        assert made.returncode == 0, made.stderr
        page = Remote(server, "", "owner@sample.invalid").sign_in(new_page())
        for name, (address, act, shown, height) in PICTURES.items():
            if name in names:
                page.set_viewport_size({"width": WIDTH, "height": height + (60 if shown else 0)})
                page.goto(f"{server.url}/w/sample-bookshop/{address}")
                if act:
                    act(page)
                take(page, name, shown, height)


if __name__ == "__main__":
    main(sys.argv[1:] or [*PICTURES, "tutorial-review"])
