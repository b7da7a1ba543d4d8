"""A workspace that only the benchmark uses."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memories.actions.bulk import MOST_AT_ONCE
from memories.bench.caller import Caller
from workspaces import scope
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person
from workspaces.actions.workspaces import ensure_workspace, erase_workspace, slug_for
from workspaces.actors import Actor
from workspaces.errors import Refusal
from workspaces.models import Role

Progress = Callable[[str], None]
# Reserved, so that no mail for these people can reach a real one.
MAIL_DOMAIN = "bench.invalid"


class Scratch:
    def __init__(self, name: str) -> None:
        self.workspace, _ = ensure_workspace(slug_for(f"scratch-benchmark-{name}"), f"Benchmark: {name}")
        self.writer, self.writing = self._join("Benchmark Writer", Role.OWNER)
        # Another person, since an author's own praise counts for nothing.
        self.asker, self.asking = self._join("Benchmark Asker", Role.MEMBER)

    def load(self, lessons: list[dict[str, str]]) -> list[str]:
        """Their ids. Those that are there already are not stored twice."""
        batches = (lessons[start : start + MOST_AT_ONCE] for start in range(0, len(lessons), MOST_AT_ONCE))
        return [
            one for batch in batches for one in self.writing.api("memories/bulk", {"memories": batch})["ids"]
        ]

    def wait_for_the_worker(self, progress: Progress) -> None:
        while left := (status := self.writing.api("status"))["indexing"]:
            if status["search"] != "hybrid":
                raise Refusal("The server has no encoder. `teamlore fetch_model` gets it.")
            progress(f"{left:,} left to index")
            time.sleep(1 if left < 100 else 5)

    def erase(self) -> None:
        people = [self.writer.user, self.asker.user]
        erase_workspace(self.workspace)
        for person in people:
            if person and not person.memberships.exists():
                person.delete()

    def _join(self, name: str, role: Role) -> tuple[Actor, Caller]:
        person = ensure_person(f"{slug_for(name)}@{MAIL_DOMAIN}", name=name)
        actor = Actor.member(add_member(person, role, actor=Actor.system(self.workspace)))
        return actor, Caller(create_key("Benchmark", actor=actor, days=1)[1])


@contextmanager
def scratch(name: str, *, keep: bool) -> Iterator[Scratch]:
    made = Scratch(name)
    try:
        with scope.enter(made.writer):
            yield made
    finally:
        if not keep:
            made.erase()
