"""Bodies, as the real front and the web server behind it take them."""

import json

import pytest

from tests.fuzzing import wire
from tests.fuzzing.wire import MEGABYTE
from tests.support.remote import Remote

BULK = "/api/v1/memories/bulk"
HUGE = 150 * MEGABYTE


@pytest.fixture(scope="module")
def key(server):
    return Remote.provision(server, "on-the-wire", "sample@example.com").key


@pytest.mark.parametrize(
    ("path", "is_known", "chunked", "status"),
    [
        ("/mcp", True, True, 413),
        ("/accounts/login/", False, True, 413),
        (BULK, True, False, 413),
        (BULK, True, True, 413),
        ("/api/v1/imports?name=a.csv", False, True, 401),
        ("/scim/v2/Users", False, True, 401),
    ],
)
def test_a_huge_body_is_refused_long_before_its_end(server, key, path, is_known, chunked, status):
    answer = wire.post(server.port, path, bytes(HUGE), key=key if is_known else "", chunked=chunked)
    assert answer.status == status
    assert ("over the limit" if status == 413 else "not known") in answer.text
    assert answer.megabytes_sent < 75


def test_a_large_chunked_body_is_taken(server, key):
    body = b" " * 2 * MEGABYTE + json.dumps({"memories": [{"title": "Chunks", "body": "Arrive."}]}).encode()
    assert wire.post(server.port, BULK, body, key=key, chunked=True).status == 201


@pytest.mark.parametrize("size", [1, 2 * MEGABYTE])
def test_malformed_chunks_are_refused(server, key, size):
    pieces = [b"%x\r\n%b\r\nnot a size\r\n" % (size, b" " * size)]
    answer = wire.send(server.port, BULK, pieces, key, {"Transfer-Encoding": "chunked"})
    assert (answer.status, "malformed" in answer.text) == (400, True)
