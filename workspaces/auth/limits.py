"""Limits on how often a caller may ask, and how much it may send."""

import io
import time
from typing import IO, Any
from wsgiref.types import WSGIEnvironment

from django.core.cache import cache
from django.urls import Resolver404, get_resolver
from gunicorn.http.errors import ParseException

from workspaces.errors import Invalid, Refusal, Throttled

MEGABYTE = 2**20
USUAL_MEGABYTES = 1
CUT_SHORT = "The request's body is cut short, or its chunks are malformed. Send it again."


def count(name: str, limit: int, complaint: str) -> None:
    """Refuses once `name` is over its limit for this minute. The complaint may mention `{limit}`."""
    minute, second = divmod(int(time.time()), 60)
    counter = f"{name}:{minute}"
    cache.add(counter, 0, timeout=120)
    try:
        total = cache.incr(counter) or 0
    except ValueError:
        # The cache was emptied between the two calls.
        return
    if total > limit:
        wait = 60 - second
        raise Throttled(f"{complaint.format(limit=limit)}. Try again in {wait} s.", wait=wait)


class TooLarge(Refusal):
    status = 413

    def __init__(self, megabytes: int) -> None:
        super().__init__(f"The request is over the limit of {megabytes} MB.")


def megabytes_for(view: Any) -> int:
    """A view asks for more with `body_megabytes`, and must then answer a refusal that reading raises."""
    return getattr(getattr(view, "cls", view), "body_megabytes", USUAL_MEGABYTES)


def prepare(environ: WSGIEnvironment) -> None:
    """Django takes a body of unstated length for an empty one, and one that is cut short for a whole one."""
    stream, stated = environ["wsgi.input"], str(environ.get("CONTENT_LENGTH", ""))
    if "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower():
        environ["wsgi.input"], length = _unchunked(stream, environ["PATH_INFO"])
        environ["CONTENT_LENGTH"] = str(length)
    elif stated.isdecimal() and int(stated) > USUAL_MEGABYTES * MEGABYTE:
        # Either the middleware refuses it, or its view has asked for more.
        environ["wsgi.input"] = _Stated(stream)
    elif stated.isdecimal():
        environ["wsgi.input"] = io.BytesIO(_Stated(stream).read(int(stated)))


def _unchunked(stream: IO[bytes], path: str) -> tuple[Any, int]:
    """With its length, or else the most that it may have. Nobody has been authenticated yet."""
    start = _read(USUAL_MEGABYTES * MEGABYTE + 1, stream)
    if len(start) > USUAL_MEGABYTES * MEGABYTE and (megabytes := _megabytes_at(path)) > USUAL_MEGABYTES:
        return _Chunked(start, stream, megabytes), megabytes * MEGABYTE
    return io.BytesIO(start), len(start)


def _megabytes_at(path: str) -> int:
    try:
        return megabytes_for(get_resolver().resolve(path).func)
    except Resolver404:
        return USUAL_MEGABYTES


def _read(size: int, *streams: IO[bytes]) -> bytes:
    """In pieces, since gunicorn holds two copies of whatever it is asked for at once."""
    data = io.BytesIO()
    try:
        for stream in streams:
            while (left := size - data.tell()) and (piece := stream.read(min(left, MEGABYTE))):
                data.write(piece)
    except (OSError, ParseException):
        raise Invalid(CUT_SHORT) from None
    return data.getvalue()


class _Stated(io.IOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def read(self, size: int) -> bytes:  # type: ignore[override]
        """Django never asks for more than is left of the stated length."""
        if len(data := _read(size, self.stream)) < size:
            raise Invalid(CUT_SHORT)
        return data


class _Chunked(io.IOBase):
    def __init__(self, start: bytes, rest: IO[bytes], megabytes: int) -> None:
        self.start, self.rest = io.BytesIO(start), rest
        self.megabytes, self.left = megabytes, megabytes * MEGABYTE

    def read(self, size: int) -> bytes:  # type: ignore[override]
        data = _read(size, self.start, self.rest)
        self.left -= len(data)
        if not self.left and _read(1, self.rest):
            raise TooLarge(self.megabytes)
        return data
