"""Too large, too deep and too often."""

import gzip

import pytest
import time_machine
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from memories.validation.reader import DEEPEST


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
