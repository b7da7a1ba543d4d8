"""Passes a request on to its region's nodes as a stream, which is neither parsed nor kept.

A redirect would not do: clients drop their key when the host changes, and browsers their session.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from wsgiref.util import is_hop_by_hop

import urllib3
from django.core import signing
from django.http import HttpRequest, StreamingHttpResponse

from workspaces.regions import silence
from workspaces.regions.catalogue import Region
from workspaces.regions.reach import RegionAway

HEADER = "Teamlore-Relay"
# Clocks may differ, and an upload may wait in a proxy.
BELIEVED_SECONDS = 600
PATIENCE = urllib3.Timeout(connect=3, read=60)
# Of a web process's eight threads.
AT_ONCE = 5
QUEUE_SECONDS = 5
CHUNK_BYTES = 2**16


def send(request: HttpRequest, region: Region) -> StreamingHttpResponse:
    with _turn(region):
        answer = _ask(request, region)
    # The region's own proxy says so when none of its nodes answers.
    if answer.status in (502, 504):
        answer.close()
        raise RegionAway(region)
    response = StreamingHttpResponse(_content(answer), status=answer.status)
    del response["Content-Type"]
    for name, value in answer.headers.items():
        if name.lower() == "set-cookie":
            response.cookies.load(value)
        elif not is_hop_by_hop(name) and name.lower() not in ("date", "server"):
            response[name] = answer.headers[name]
    return response


def receive(request: HttpRequest) -> bool:
    """Whether another node sent it, so that it goes no further. It gets its first addresses back."""
    if HEADER not in request.headers:
        return False
    # Even a bad one is not passed on, or nodes with different secrets would do so for ever.
    with suppress(signing.BadSignature):
        request.META |= signing.loads(request.headers[HEADER], salt=HEADER, max_age=BELIEVED_SECONDS)
    return True


@contextmanager
def _turn(region: Region) -> Iterator[None]:
    """Leaves some threads to the other regions, however long this one keeps its requests waiting."""
    if not silence.may_try(region.url):
        raise RegionAway(region)
    places = _places(region.url)
    if not places.acquire(timeout=QUEUE_SECONDS):
        silence.note(region.url)
        raise RegionAway(region)
    try:
        yield
    finally:
        places.release()


def _ask(request: HttpRequest, region: Region) -> urllib3.BaseHTTPResponse:
    try:
        answer = _pool().urlopen(
            str(request.method),
            region.url + request.get_full_path(),
            body=_body(request) if request.headers.get("Content-Length") else None,
            headers=_headers(request),
            redirect=False,
            preload_content=False,
        )
    except urllib3.exceptions.HTTPError as error:
        # A refused connection costs no time, though urllib3 counts it among the timeouts.
        if type(error) is urllib3.exceptions.ConnectTimeoutError:
            silence.note(region.url)
        raise RegionAway(region) from None
    silence.forget(region.url)
    return answer


@cache
def _places(url: str) -> threading.Semaphore:
    return threading.Semaphore(AT_ONCE)


@cache
def _pool() -> urllib3.PoolManager:
    return urllib3.PoolManager(maxsize=AT_ONCE, retries=False, timeout=PATIENCE)


def _headers(request: HttpRequest) -> dict[str, str]:
    origin = {
        "HTTP_HOST": request.get_host(),
        "REMOTE_ADDR": request.META.get("REMOTE_ADDR", ""),
        "wsgi.url_scheme": request.scheme,
    }
    own = {HEADER: signing.dumps(origin, salt=HEADER)}
    kept = {name: value for name, value in request.headers.items() if value and not is_hop_by_hop(name)}
    # A chunked body's length is only its limit. Without one it is passed on in chunks.
    dropped = {"Host", "Expect", "Content-Length" if "Transfer-Encoding" in request.headers else ""}
    return {name: value for name, value in kept.items() if name not in dropped} | own


def _body(request: HttpRequest) -> Iterator[bytes]:
    return iter(lambda: request.read(CHUNK_BYTES), b"")


def _content(answer: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    try:
        yield from answer.stream(CHUNK_BYTES, decode_content=False)
    finally:
        # A connection that was read to its end is back in the pool by now.
        answer.close()
