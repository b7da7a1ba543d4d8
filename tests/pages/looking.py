"""Looks at a page in a browser, in each theme and at each width, and says what is wrong with it."""

import json
from pathlib import Path

from tests.support import tools

LOOKS = [("light", 1440), ("dark", 390), ("dark", 1440), ("light", 390)]
# Contrast goes by the theme and the rest by the width, so the first two looks show axe everything.
AUDITED = LOOKS[:2]
AUDIT = """async () => {
  const shown = document.querySelector("dialog[open]") ?? document;
  const { violations } = await axe.run(shown, { resultTypes: ["violations"], preload: false });
  const places = (nodes) => nodes.slice(0, 3).map((node) => node.target).join(" | ");
  return violations.map(({ id, impact, nodes }) => [impact, `${id} at ${places(nodes)}`]);
}"""
OVERFLOW = """() => {
  const dialog = document.querySelector("dialog[open]"), frame = dialog ?? document.documentElement;
  if (frame.scrollWidth <= frame.clientWidth) return null;
  const edge = frame.getBoundingClientRect().right;
  const beyond = [...frame.querySelectorAll("*")].find((one) => one.getBoundingClientRect().right > edge + 1);
  return beyond?.outerHTML.slice(0, 120) ?? "text";
}"""
GRAVE = ("serious", "critical")


def set_up(server, scenes, folder):
    file = Path(folder, "stops.json")
    made = server.run(
        "shell", "-c", f"from tests.pages.scenes import set_up; set_up({scenes!r}, {str(file)!r})"
    )
    assert made.returncode == 0, made.stderr[-4000:]
    return json.loads(file.read_text())


class Visitor:
    """`faults` must stay empty; `remarks` are what axe calls minor or moderate."""

    def __init__(self, page, site, pictures=None):
        self.page, self.site, self.pictures = page, site, pictures
        self.faults, self.remarks, self.stop = [], [], None
        # As a script of the browser's own it needs no hole in the content security policy.
        page.add_init_script(path=tools.node_modules() / "axe-core/axe.min.js")
        page.on("pageerror", lambda error: self._fault(f"script: {error}"))
        page.on("console", self._heard)

    def visit(self, stop, looks=LOOKS):
        self._open(stop)
        self._look(stop["name"], looks)
        for dialog in self.page.locator("dialog").all():
            dialog.evaluate("dialog => dialog.showModal()")
            self._look(f"{stop['name']}+{dialog.get_attribute('id')}", looks, is_whole=False)
            dialog.evaluate("dialog => dialog.close()")
        for button in self.page.locator("form[hx-confirm] button:visible").all()[:1]:
            button.click()
            self._look(f"{stop['name']}+confirm", looks, is_whole=False)

    def _open(self, stop):
        self.stop, url = stop, self.site + stop["address"]
        self.page.context.clear_cookies()
        self.page.context.add_cookies(
            [{"name": n, "value": v, "url": self.site} for n, v in stop["cookies"].items()]
        )
        if answer := stop["recorded"]:
            self.page.route("**/*", lambda route: route.fulfill(status=stop["status"], **answer), times=1)
        response = self.page.goto(url)
        self.page.wait_for_function("() => !document.querySelector('.htmx-request, .loading-container')")
        if response.status != stop["status"]:
            self._fault(f"status {response.status}")
        if "Teamlore" not in self.page.title():
            self._fault(f"not a page of Teamlore's: {self.page.title()!r}")

    def _look(self, name, looks, is_whole=True):
        for theme, width in looks:
            self.page.emulate_media(color_scheme=theme, reduced_motion="reduce")
            self.page.set_viewport_size({"width": width, "height": 800})
            seen = f"{name} {theme} {width}"
            if culprit := self.page.evaluate(OVERFLOW):
                self.faults.append(f"{seen}: too wide at {culprit}")
            for impact, finding in self.page.evaluate(AUDIT) if (theme, width) in AUDITED else []:
                (self.faults if impact in GRAVE else self.remarks).append(f"{seen}: {finding}")
            if self.pictures:
                self.page.screenshot(path=self.pictures / f"{name}.{theme}.{width}.png", full_page=is_whole)

    def _heard(self, line):
        # Chromium logs an error page's own status.
        is_own_status = line.location["url"] == self.page.url and f"of {self.stop['status']}" in line.text
        if line.type in ("error", "warning") and not is_own_status:
            self._fault(f"console: {line.text[:200]} {line.location['url']}")

    def _fault(self, text):
        self.faults.append(f"{self.stop['name']}: {text}")
