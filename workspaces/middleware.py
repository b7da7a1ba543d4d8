from collections.abc import Callable
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from workspaces.pages.errors import error_page

Handler = Callable[[HttpRequest], HttpResponseBase]

MEGABYTE = 2**20
TIME_ZONES = available_timezones()


def reader_time_zone(get_response: Handler) -> Handler:
    """Times and days are the reader's: by their profile, or else by the cookie that their browser leaves."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        name = getattr(request.user, "time_zone", "") or unquote(request.COOKIES.get("teamlore_zone", ""))
        with timezone.override(ZoneInfo(name) if name in TIME_ZONES else None):
            return get_response(request)

    return middleware


def body_megabytes(view: Any) -> int:
    return getattr(getattr(view, "cls", view), "body_megabytes", 1)


class BodyLimitMiddleware(MiddlewareMixin):
    """Refuses a request by its stated length, unread. A view asks for more with `body_megabytes`."""

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponseBase | None:
        limit = body_megabytes(view)
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limit * MEGABYTE:
            return error_page(request, 413, "Too large", f"The request is over the limit of {limit} MB.")
        return None
