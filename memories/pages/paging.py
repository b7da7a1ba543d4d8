"""Pages of memories. Their ids are sorted and skipped alone, which is far quicker than whole rows."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet

from memories.models import Memory, with_concerns


def page_of(
    short_ids: Sequence[str] | QuerySet[Memory, str], size: int, number: str | None, among: QuerySet[Memory]
) -> Page[Any]:
    page: Page[Any] = Paginator(short_ids, size).get_page(number)
    wanted = list(page)
    found = {one.short_id: one for one in with_concerns(among.filter(short_id__in=wanted))}
    page.object_list = [found[short_id] for short_id in wanted if short_id in found]
    return page
