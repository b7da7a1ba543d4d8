from collections.abc import Callable
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from workspaces.auth.limits import MEGABYTE, TooLarge, megabytes_for
from workspaces.errors import error_page

Handler = Callable[[HttpRequest], HttpResponseBase]

RATE_WINDOW_SECONDS = 60
TIME_ZONES = available_timezones()


def reader_time_zone(get_response: Handler) -> Handler:
    """Times and days are the reader's: by their profile, or else by the cookie that their browser leaves."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        name = getattr(request.user, "time_zone", "") or unquote(request.COOKIES.get("teamlore_zone", ""))
        with timezone.override(ZoneInfo(name) if name in TIME_ZONES else None):
            return get_response(request)

    return middleware


def retry_after(get_response: Handler) -> Handler:
    """For the pages that say only in words when to try again, allauth's among them."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if response.status_code == 429:
            response.setdefault("Retry-After", str(RATE_WINDOW_SECONDS))
        return response

    return middleware


class BodyLimitMiddleware(MiddlewareMixin):
    """Refuses a request by its stated length, unread. The front does so too, and counts a chunked one."""

    def process_view(self, request: HttpRequest, view: Any, *args: Any) -> HttpResponseBase | None:
        limit = megabytes_for(view)
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limit * MEGABYTE:
            return error_page(request, TooLarge.status, "Too large", str(TooLarge(limit)))
        return None
