"""A page's form as a browser holds it: opened at one moment, and sent at a later one."""

import lxml.html
from django.http import QueryDict


def document(response):
    assert response.status_code == 200, response.status_code
    return lxml.html.fromstring(response.content.decode())


def words_on(response):
    return " ".join(document(response).text_content().split())


class OpenForm:
    def __init__(self, person, response, button, place=0):
        """The form that the button with this label sends."""
        page = document(response)
        buttons = page.xpath("//button[normalize-space(text()) = $label]", label=button)
        self.person, self.button = person, buttons[place]
        owner = self.button.get("form")
        self.form = page.get_element_by_id(owner) if owner else next(self.button.iterancestors("form"))
        self.address = (
            self.button.get("formaction") or self.form.action or response.wsgi_request.get_full_path()
        )
        self.values = QueryDict(mutable=True)
        self.form.extend(page.xpath("//select[@form = $id]", id=self.form.get("id", "")))
        for name, value in self.form.form_values():
            is_area = self.form.xpath(".//textarea[@name = $name]", name=name)
            self.values.appendlist(name, value.removeprefix("\n").replace("\n", "\r\n") if is_area else value)
        if name := self.button.get("name"):
            self.values[name] = self.button.get("value", "")

    def send(self, **typed):
        return self.person.browser.post(self.address, dict(self.values.lists()) | typed, follow=True)


def open_form(person, button, route, *args, place=0, **query):
    return OpenForm(person, person.visit(route, *args, **query), button, place)
