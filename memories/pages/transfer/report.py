"""What an import's page lists: its files, and each memory with what became or would become of it."""

from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Case, Q, When
from django.http import QueryDict

from memories.models import Memory
from memories.pages import markdown
from memories.transfer import applying
from memories.transfer.models import File, Import, Item, Outcome
from workspaces import scope

PAGE = 50
FILES_SHOWN = 200
SNIPPET = 300
UNLISTED = (Outcome.UNCHANGED, Outcome.REFUSED, Outcome.TICKET)
TONES = {
    **dict.fromkeys([Outcome.ADDED, Outcome.REVIVED], "good"),
    **dict.fromkeys([Outcome.CHANGED, Outcome.PROPOSED, Outcome.HELD], "accent"),
    **dict.fromkeys([Outcome.RETIRED, Outcome.SUPERSEDED, Outcome.FLAGGED], "warn"),
}


@dataclass(frozen=True)
class Row:
    item: Item
    # The text that is yet to be written, or else the memory as it is.
    lesson: dict[str, Any]
    memory: Memory | None
    # Where it goes, if there is more than one place.
    domain: str

    @property
    def tone(self) -> str:
        return TONES.get(Outcome(self.item.outcome), "plain")

    @property
    def snippet(self) -> str:
        return markdown.plain(self.lesson["body"][:SNIPPET])

    @property
    def html(self) -> str:
        return markdown.render(self.lesson["body"])


def about(job: Import, query: QueryDict) -> dict[str, Any]:
    if job.is_busy:
        return {}
    chosen = query.get("outcome", "")
    items = applying.counted(job).exclude(outcome__in=UNLISTED)
    items = items.filter(outcome=chosen) if chosen in Outcome.values else items
    items = items.select_related("file").defer("file__data").order_by("file__path", "task", "place")
    page = Paginator(items, PAGE).get_page(query.get("page"))
    memories = Memory.objects.in_bulk([item.memory_id for item in page])
    troubled = Q(state=File.State.FAILED) | Q(problem_count__gt=0)
    partly = Q(state=File.State.SKIPPED) | Q(notice_count__gt=0)
    rank = Case(When(troubled, then=0), When(partly, then=1), default=2)
    return {
        "page": page,
        "rows": [row for item in page if (row := _row(job, item, memories.get(item.memory_id)))],
        "files": job.files.defer("data").order_by(rank, "path")[:FILES_SHOWN],
        "file_count": job.files.count(),
        "trouble_count": job.files.filter(troubled).count(),
        "remark_count": job.files.filter(partly).count(),
        "tally": [(outcome, count, outcome not in UNLISTED) for outcome, count in job.tally],
        "chosen": chosen,
        "can_start": job.has_effect or job.counts.get(Outcome.UNCHANGED),
        "replaces": job.counts.get(Outcome.RETIRED) or job.counts.get(Outcome.CHANGED),
    }


def _row(job: Import, item: Item, memory: Memory | None) -> Row | None:
    payload = item.payload or {}
    lesson = payload.get("lesson") or payload.get("memory") or (memory and memory.content)
    return Row(item, lesson, memory, _domain(job, payload, memory)) if lesson else None


def _domain(job: Import, payload: dict[str, Any], memory: Memory | None) -> str:
    domains = scope.current().domains
    named = "" if job.is_domain_chosen else payload.get("domain") or payload.get("lesson", {}).get("domain")
    slug = memory.domain.slug if memory else named or domains[job.domain_id].slug
    domain = next((one for one in domains.values() if one.slug == slug), None)
    if domain is None:
        return f"{slug} (new)"
    return f"{domain.name} (restricted)" if domain.is_restricted else domain.name if len(domains) > 1 else ""
