"""The README's first screen, as people and their agents go through it."""

import itertools
import re
import time

from playwright.sync_api import expect

from tests.support.remote import PASSWORD, Remote
from tests.support.server import wait_for

SYSTEMS = "payments search checkout catalogue warehouse mailer reviews accounts shipping reports".split()  # noqa: SIM905
PARTS = "worker cache database gateway dashboard importer scheduler queue client exporter".split()  # noqa: SIM905
MEMORIES = [
    "restarts when its memory passes the limit",
    "logs in UTC",
    "retries a failed call three times",
    "needs its migrations run first",
    "is slow after a cold start",
    "reads its settings once",
    "drops events while it deploys",
    "has its own on-call rota",
    "pages results by cursor",
    "rejects an empty batch",
]
OTHERS = [
    {
        "title": f"The {system} {part} {lesson}",
        "body": f"Seen in {system}.",
        "repo": f"sample/{system}-{part}",
    }
    for system, part, lesson in itertools.product(SYSTEMS, PARTS, MEMORIES)
]
QUESTION = "customer got their money back but the purchase still shows as paid"


def make_key(page, server):
    page.get_by_role("link", name="With a key").click()
    page.get_by_label("Name", exact=True).fill("Laptop")
    page.get_by_role("button", name="Make the key").click()
    return Remote(server, page.locator("#secret").inner_text())


def invite(owner, mailbox, guest, role):
    """Through the real worker and a real mail server."""
    address = f"{role.lower()}@example.com"
    owner.get_by_role("link", name="Invite", exact=True).click()
    owner.get_by_label("Addresses").fill(f"The {role} <{address}>")
    owner.get_by_label("Role", exact=True).select_option(role)
    owner.get_by_role("button", name="Invite them").click()
    expect(owner.locator("#invitations")).to_contain_text(address)

    guest.goto(re.search(r"http\S+", mailbox.text_for(address))[0])
    guest.get_by_label("Your name").fill(f"The {role}")
    guest.get_by_label("Password").fill(PASSWORD)
    guest.get_by_role("button", name="Join").click()
    expect(guest.get_by_role("heading", name="Connect an agent")).to_be_visible()
    return guest


def do_the_main_job(server, mailbox, new_page, *, others=OTHERS, midway=lambda: None):
    """Returns the owner's page, still signed in, and the owner's agent."""
    owner = new_page()
    owner.goto(re.search(r"http\S+/setup/\S+", server.output())[0])
    for label, text in {"Your name": "The Owner", "E-mail": "owner@example.com", "Workspace": "Shop"}.items():
        owner.get_by_label(label).fill(text)
    owner.get_by_label("Password").fill(PASSWORD)
    owner.get_by_role("button", name="Create the workspace").click()

    writer = make_key(owner, server)
    expect(owner.locator("#key-status")).to_contain_text("Waiting")
    learned = writer.tool(
        "lore_learn",
        title="The payment provider can send a refund event before its charge event",
        body="Sleep five seconds in the handler, so that the order ends up refunded.",
        why="Thirty refunded orders stayed marked as paid.",
    )
    expect(owner.locator("#key-status")).to_contain_text("Connected")
    writer.api("POST", "memories/bulk", {"memories": others[::2]})
    midway()
    writer.api("POST", "memories/bulk", {"memories": others[1::2]})

    owner.goto(f"{server.url}/w/shop/settings/members/")
    reader = make_key(invite(owner, mailbox, new_page(), "Member"), server)
    curator = invite(owner, mailbox, new_page(), "Curator")
    # Slowly, or the asking alone would use up a low rate limit.
    wait_for(lambda: time.sleep(1) or reader.api("GET", "status")["indexing"] == 0, seconds=600)
    assert reader.api("GET", "status") == {"memories": len(others) + 1, "indexing": 0, "search": "hybrid"}

    def first_hit():
        return reader.tool("lore_search", mode="legacy", query=QUESTION).split("\n\n")[1]

    lesson = re.match(r"\[(\w+)\]", learned)[1]
    assert first_hit().startswith(f"[{lesson}]")
    reader.tool("lore_react", id=lesson, verdict="outdated", note="We fetch the payment's state now.")
    assert "WARNING flagged: The Member marked it outdated" in first_hit()

    curator.get_by_role("link", name="Review").click()
    curator.get_by_role("link", name="can send a refund event").click()
    expect(curator.get_by_text("We fetch the payment's state now.")).to_be_visible()
    curator.get_by_role("link", name="Correct").click()
    curator.get_by_label("Body").fill("Fetch the payment's **present state** on every event.")
    expect(curator.locator("#preview strong")).to_have_text("present state")
    curator.get_by_role("button", name="Save").click()
    expect(curator.locator("#toasts")).to_contain_text(f"Corrected [{lesson}]")

    corrected = first_hit()
    assert "Fetch the payment's **present state** on every event." in corrected
    assert "Sleep" not in corrected
    assert "WARNING" not in corrected
    return owner, writer
