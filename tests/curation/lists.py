"""The list of memories, as a browser shows it and sends its selection."""

from django.http import QueryDict

from tests.support.forms import document


def fill(person, count, title="Memory", **fields):
    memories = [{"title": f"{title} {n}", "body": f"{title} {n}", **fields} for n in range(count)]
    return person.ok("POST", "memories/bulk", {"memories": memories})["ids"]


def shown(person, **query):
    boxes = document(person.visit("memories", **query)).xpath("//input[@name='chosen']/@value")
    return [box.partition(":")[0] for box in boxes]


def over_rest(person, query):
    return [one["id"] for one in person.ok("GET", f"memories?limit=500&{query}")["results"]]


def everything(person, **query):
    """What a form carries after "Select all"."""
    (fields,) = document(person.visit("memories", **query)).xpath("//@data-everything")
    return QueryDict(fields).dict()


def ticks(person, **query):
    return {"chosen": document(person.visit("memories", **query)).xpath("//input[@name='chosen']/@value")}


def change(person, selection, decision, **fields):
    return finished(person, person.submit("change_many", **selection, decision=decision, **fields))


def finished(person, response):
    """As the open page does, it asks for more until there is none."""
    if working := document(person.visit("memories")).xpath("//*[@id='working']/@hx-post"):
        while "HX-Refresh" not in person.browser.post(working[0]):
            pass
        return person.visit("memories")
    return response


def undo(person):
    (action,) = document(person.visit("memories")).xpath("//*[contains(@class, 'last-step')]/form/@action")
    return finished(person, person.browser.post(action, follow=True))
