"""A curator who makes the other kinds of write again and again, and notes what each answer promised."""

import time
from dataclasses import dataclass

IMPORT_SECONDS = 0.3


class Interrupted(Exception):
    """The round is not to go on."""


@dataclass(frozen=True)
class Promise:
    what: str
    # It counts rows. None at all is a loss, and more than `most` is a doubling.
    query: str
    # A write that is not known by its text is stored again if only its answer was lost.
    most: int = 1


@dataclass(frozen=True)
class Answer:
    data: dict
    tries: int


def one_round(ask, mark, colleague):
    """Yields promises as they are made. `ask` repeats a request until it has an `Answer`."""
    memory = ask("POST", "memories", json={"title": f"Curated {mark}", "body": f"The {mark} is due."}).data[
        "id"
    ]
    for step in (_comment, _change_in_bulk, _import, _use_hooks, _erase, _flag):
        yield from step(ask, mark, memory, colleague)


def _rows(table, condition):
    return f"SELECT count(*) FROM {table} WHERE {condition}"


def _none(table, condition):
    return f"SELECT (count(*) = 0)::int FROM {table} WHERE {condition}"


def _comment(ask, mark, memory, colleague):
    answer = ask("POST", f"memories/{memory}/comments", json={"text": f"@{colleague} see {mark}"})
    yield Promise("comment", _rows("inbox_comment", f"text LIKE '%see {mark}'"), answer.tries)
    yield Promise("mention", _rows("inbox_notification", f"comment_id = '{answer.data['id']}'"))


def _change_in_bulk(ask, mark, memory, colleague):
    def tag(name):
        answer = ask("POST", "decisions", json={"ids": [memory], "decision": "tag", "add": [name]})
        return answer, f"short_id = '{memory}' AND '{name}' = ANY(tags)"

    _, is_tagged = tag("kept")
    yield Promise("bulk change", _rows("memories_memory", is_tagged))
    answer, is_tagged = tag("mistaken")
    # Otherwise an earlier try, whose id is not known, may be the one that did it.
    if answer.tries == 1 and answer.data["state"] == "done":
        ask("POST", f"decisions/{answer.data['id']}/undo", if_done=409)
        yield Promise("undo of a bulk change", _none("memories_memory", is_tagged))


def _import(ask, mark, memory, colleague):
    def upload(name):
        notes = "".join(
            f"## Part {n} of {name}\n\nThe {name} ledger {n} is closed on Fridays.\n\n" for n in "AB"
        )
        return ask("POST", f"imports?name={name}.md", content=notes), f"body LIKE 'The {name} ledger%'"

    _, is_imported = upload(f"kept{mark}")
    for part in "AB":
        yield Promise("import", _rows("memories_memory", f"{is_imported} AND body LIKE '%ledger {part}%'"))
    answer, is_imported = upload(f"mistaken{mark}")
    if answer.tries == 1:
        job = answer.data
        while job["busy"]:
            time.sleep(IMPORT_SECONDS)
            job = ask("GET", f"imports/{job['id']}").data
        ask("POST", f"imports/{job['id']}/undo", if_done=409)
        yield Promise("undo of an import", _none("memories_memory", is_imported))


def _use_hooks(ask, mark, memory, colleague):
    run = {"client": "claude", "session": mark, "repo": "drill/drill", "branch": mark}
    ask("POST", "hooks", json={"event": "start", "fresh": True, **run})
    yield Promise("run", _rows("teamwork_run", f"branch = '{mark}'"))
    ask("POST", "hooks", json={"event": "prompt", "text": f"When is the {mark} due?", **run})
    yield Promise("prompt", _rows("teamwork_run", f"branch = '{mark}' AND prompts > 0"))
    answer = ask("POST", "tickets", json={"title": f"Mend the {mark}"})
    yield Promise("ticket", _rows("teamwork_ticket", f"title = 'Mend the {mark}'"), answer.tries)


def _erase(ask, mark, memory, colleague):
    doomed = ask("POST", "memories", json={"title": f"Erased {mark}", "body": f"Nobody may know {mark}."})
    ask("DELETE", f"memories/{doomed.data['id']}", if_done=404)
    yield Promise("erasure", _none("memories_revision", f"title = 'Erased {mark}'"))


def _flag(ask, mark, memory, colleague):
    """That puts it into the queue, which a webhook is told of. Its receiver is the drill's own."""
    ask("POST", f"memories/{memory}/reactions", json={"verdict": "wrong", "note": "It is not due."})
    yield Promise("flag", _rows("memories_reaction", f"memory_id = ({_id_of(memory)})"))
    told = f"delivered_at IS NOT NULL AND data -> 'ids' ? '{memory}'"
    yield Promise("delivery", f"SELECT least(count(*), 1) FROM deliveries_delivery WHERE {told}")


def _id_of(memory):
    return f"SELECT id FROM memories_memory WHERE short_id = '{memory}'"
