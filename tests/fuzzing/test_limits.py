"""Too large, too deep and too often."""

import gzip
import io

import pytest
import time_machine
from django.core.handlers.wsgi import WSGIRequest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from memories.validation.reader import DEEPEST
from workspaces.auth import limits
from workspaces.auth.limits import MEGABYTE
from workspaces.errors import Invalid

CHUNKED = {"HTTP_TRANSFER_ENCODING": "chunked"}
BULK = "/api/v1/memories/bulk"


def received(path, stream, framing):
    environ = {"REQUEST_METHOD": "POST", "PATH_INFO": path, "wsgi.input": stream} | framing
    limits.prepare(environ)
    return WSGIRequest(environ)


@pytest.mark.parametrize("size", [0, 10, MEGABYTE, MEGABYTE + 1, 20 * MEGABYTE])
def test_a_chunked_body_arrives_whole_and_only_its_start_is_read_unasked(size):
    stream = io.BytesIO(data := (b"0123456789" * (size // 10 + 1))[:size])
    request = received(BULK, stream, CHUNKED)
    assert stream.tell() <= MEGABYTE + 1
    assert request.body == data


def test_a_chunked_body_is_read_no_further_than_a_byte_past_its_limit():
    stream = io.BytesIO(bytes(30 * MEGABYTE))
    with pytest.raises(limits.TooLarge):
        received(BULK, stream, CHUNKED).read()
    assert stream.tell() == 20 * MEGABYTE + 1


@pytest.mark.parametrize("size", [10, 2 * MEGABYTE])
def test_a_body_that_is_cut_short_is_not_taken_for_the_whole(size):
    with pytest.raises(Invalid, match="cut short"):
        received(BULK, io.BytesIO(bytes(size - 1)), {"CONTENT_LENGTH": str(size)}).read()


def test_json_is_bounded_in_depth_and_in_values(team, no_encoder):
    def search(depth):
        return team.member.api("POST", "search", b'{"query": "a", "b": %b}' % (b"[" * depth + b"]" * depth))

    assert search(DEEPEST - 1).status_code == 200
    assert all("too deeply" in search(depth).json()["detail"] for depth in (DEEPEST, 900, 100_000))
    lists = gzip.compress(b"[" + b"[]," * 1_000_000 + b"[]]")
    assert (
        "commas and brackets"
        in team.member.send("POST", "/api/v1/sync", lists, **{"Content-Encoding": "gzip"}).text
    )


DOORS = {
    "REST": lambda person: person.api("GET", "status"),
    "MCP": lambda person: person.rpc("ping"),
    "lore login": lambda _: Client().post(reverse("begin_login")),
    "lore login's code": lambda person: person.browser.get(reverse("confirm_login"), {"code": "B"}),
    "OAuth registration": lambda _: Client().post(reverse("oauth_register"), "{}", "application/json"),
    "signing in": lambda _: Client().post(reverse("account_login")),
    "changing a password": lambda person: person.browser.post(reverse("account_change_password")),
}


@pytest.mark.parametrize("door", DOORS)
def test_a_429_says_when_to_come_back(team, settings, door):
    settings.RATE_LIMIT = 1
    settings.ACCOUNT_RATE_LIMITS = {"login": "1/m/ip", "change_password": "1/m/user"}
    team.owner.user.set_password("a sample password")
    team.owner.user.save()
    with time_machine.travel(timezone.now(), tick=False):
        answers = (DOORS[door](team.owner) for _ in range(25))
        refused = next(answer for answer in answers if answer.status_code == 429)
    assert 0 < int(refused["Retry-After"]) <= 60
