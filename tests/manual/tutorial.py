"""Follows docs/tutorial.md as a newcomer would. Commands and their output are read from the page itself."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass

from playwright.sync_api import expect

from config.manual.pages import parser
from tests.support.remote import PASSWORD
from tests.support.server import ROOT, wait_for

PAGE = (ROOT / "docs/tutorial.md").read_text()
ADDRESS = "http://127.0.0.1:8000"
ID = re.compile(r"\[[a-z0-9]{8}\]")


@dataclass
class Step:
    commands: str
    prints: str = ""


def steps_of(page):
    """A block of plain text is part of what the commands before it print."""
    steps = []
    for block in parser.parse(page):
        if block.info == "sh":
            steps.append(Step(block.content))
        elif block.info == "text":
            steps[-1].prints += block.content
    return steps


class Terminal:
    """One shell in an empty home, with no agent, and a Python that has none of the project's packages."""

    def __init__(self, folder):
        home, programs, self.log = folder / "newcomer", folder / "programs", folder / "terminal.log"
        home.mkdir()
        programs.mkdir()
        (programs / "python3").symlink_to(os.path.realpath(sys.executable))
        environment = {"HOME": str(home), "PATH": f"{programs}:{os.defpath}", "LANG": "C.UTF-8"}
        self.shell = subprocess.Popen(
            ["bash", "-e", "-o", "pipefail"],
            cwd=home,
            env=environment,
            text=True,
            bufsize=1,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.shell.kill()
        self.shell.communicate()

    def type(self, commands):
        self.log.write_text("")
        self.shell.stdin.write(f"{{\n{commands}}} </dev/null >'{self.log}' 2>&1; echo done\n")

    def output(self):
        assert self.shell.stdout.readline() == "done\n", self.log.read_text()
        return self.log.read_text()

    def link(self):
        return wait_for(lambda: re.search(r"(http\S+/confirm\S+)\s", self.log.read_text()))[1]


def named(label):
    assert f"**{label}**" in PAGE, f"The tutorial no longer mentions {label}."
    return label


def press(page, label):
    page.get_by_role("button", name=named(label)).first.click()


def follow_link(page, label):
    page.get_by_role("link", name=re.compile(rf"^{named(label)}\b")).first.click()


def fill(page, fields):
    for label, text in fields.items():
        page.get_by_label(re.compile(f"^{label}")).fill(text)


def follow_the_tutorial(server, new_page, folder, at_the_review=lambda page: None):
    """`server` stands for `bin/start`, which runs the same command. Returns Sam's key."""
    start, install, repository, init, learn, become_sam, hook, flag, show = steps_of(
        PAGE.replace(ADDRESS, server.url)
    )
    assert start.commands == "bin/start\n"
    _check(start, server.output())
    you = _become_the_owner(server, new_page())

    with Terminal(folder) as terminal:

        def run(step):
            terminal.type(step.commands)
            _check(step, terminal.output())

        run(install)
        run(repository)
        terminal.type(init.commands)
        _allow(terminal.link(), you.context.new_page())
        _check(init, terminal.output())
        run(learn)

        key = _invite_sam(you, new_page())
        run(Step(become_sam.commands.replace("SAMS_KEY", key)))
        _check(hook, _told_in_time(terminal, hook))
        run(flag)

        _correct(you, at_the_review)
        terminal.type(show.commands)
        _check(show, corrected := terminal.output())
        assert "WARNING" not in corrected
    return key


def _check(step, output):
    for line in ID.sub("[id]", step.prints).splitlines():
        assert line.removesuffix("...") in ID.sub("[id]", output), output


def _told_in_time(terminal, step):
    """A hook gives up after 1.5 s, which a busy machine can miss. The tutorial says how to try again."""
    for attempt in range(10):
        terminal.type(step.commands.replace('"tutorial"', f'"tutorial{attempt or ""}"'))
        if told := terminal.output():
            return told
    return ""


def _become_the_owner(server, page):
    page.goto(re.search(r"http\S+/setup/\S+", server.output())[0])
    fill(page, {"Your name": "Alex", "E-mail": "alex@example.com", "Password": PASSWORD, "Workspace": "Shop"})
    press(page, "Create the workspace")
    page.wait_for_url("**/w/shop/**")
    return page


def _allow(link, page):
    page.goto(link)
    press(page, "Allow")


def _invite_sam(you, sam):
    for label in ("Settings", "Members"):
        follow_link(you, label)
    follow_link(you, "Invite")
    fill(you, {"Addresses": "sam@example.com"})
    press(you, "Invite them")
    you.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(you, "Copy link")

    sam.goto(wait_for(lambda: you.evaluate("navigator.clipboard.readText()")))
    fill(sam, {"Your name": "Sam", "Password": PASSWORD})
    press(sam, "Join")
    follow_link(sam, "With a key")
    fill(sam, {"Name": "Tutorial"})
    press(sam, "Make the key")
    return sam.locator("#secret").inner_text()


def _correct(you, at_the_review):
    follow_link(you, "Review")
    you.get_by_role("link", name="A refund event can arrive").click()
    expect(you.get_by_role("heading", level=1)).to_contain_text("A refund event")
    at_the_review(you)
    follow_link(you, "Correct")
    fill(you, {"Body": re.search(r"replace the body with `(.+?)`", PAGE)[1]})
    press(you, "Save")
    expect(you.locator("#toasts")).to_contain_text("Corrected")
