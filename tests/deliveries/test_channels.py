"""Every receiver here is served on loopback by the test itself. No other address is connected to."""

import json
import socket
from contextlib import suppress

import pytest
import time_machine
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from memories.inbox.tasks import tell
from tests.erasure.lives import where
from tests.sso.loopback import web_server
from tests.support.cast import later, said
from tests.support.forms import open_form, words_on
from workspaces.actions.domains import create_domain
from workspaces.actions.seats import NoSeat, impose_seat_limit
from workspaces.deliveries import chat, sending
from workspaces.deliveries.models import Delivery
from workspaces.deliveries.tasks import deliver
from workspaces.errors import Invalid
from workspaces.sso import safe_http

EVENTS = ["review.waiting", "digest.weekly", "seat.refused"]


class Receiver:
    """With a secret, it takes only what the Standard Webhooks library accepts."""

    def __init__(self):
        self.secret, self.status, self.is_down, self.got, self.ids = "", "200 OK", False, [], []

    def __call__(self, environ, respond):
        body = environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"]))
        headers = {
            name[5:].replace("_", "-"): value for name, value in environ.items() if name[:5] == "HTTP_"
        }
        self.ids.append(headers.get("WEBHOOK-ID"))
        status = "503 Service Unavailable" if self.is_down else self.status
        try:
            message = Webhook(self.secret).verify(body, headers) if self.secret else json.loads(body)
            self.got += [message] * status.startswith("200")
        except WebhookVerificationError:
            status = "401 Unauthorized"
        respond(status, [("Location", f"{self.url}/elsewhere")] * status.startswith("307"))
        return [b"{}"]


@pytest.fixture
def receiver(settings, no_encoder):
    settings.PRIVATE_NETWORKS = ["127.0.0.1/32"]
    receiver = Receiver()
    with web_server(receiver) as receiver.url:
        yield receiver


def add(team, kind, url):
    return team.admin.submit("channels", kind=kind, url=url, events=EVENTS)


@pytest.fixture
def webhook(team, receiver):
    page = add(team, "webhook", f"{receiver.url}/hook-token")
    receiver.secret = page.context["secret"]
    return page.context["channel"]


def sweep():
    tell()
    deliver()


def flagged(team, **fields):
    short_id = team.member.learn(f"The zanzibar gateway {timezone.now()}", repo="acme/zanzibar", **fields)
    team.member.react(short_id, "wrong", "zanzibar")
    return short_id


def test_a_webhook_is_signed_and_tells_counts_ids_and_links_of_open_domains_once(team, receiver, webhook):
    create_domain(name="Secret", is_restricted=True, members=[team.member.membership], actor=team.owner.actor)
    flagged(team, domain="secret")
    sweep()
    assert receiver.got == []

    short_id = flagged(team)
    sweep()
    sweep()

    (message,) = receiver.got
    assert (message["type"], message["data"]) == (
        "review.waiting",
        {"workspace": "acme", "url": "http://testserver/w/acme/review/?view=all", "ids": [short_id]}
        | {"count": 1, "total": 1, "reasons": {"flagged": 1}},
    )
    assert where("zanzibar", "hook-token", receiver.secret, aliases=["default"]) == set()


def test_the_digest_and_a_refused_seat_are_sent_and_only_what_was_chosen(team, receiver, webhook):
    open_form(team.admin, "Save", "channel", webhook.pk).send(events=EVENTS[1:])
    flagged(team)
    impose_seat_limit(1, actor=team.owner.actor)
    with pytest.raises(NoSeat):
        team.add("Latecomer")

    with later(days=7):
        sweep()
        sweep()

    seat, digest = receiver.got
    assert (seat["type"], seat["data"]["limit"], "latecomer" in str(seat).lower()) == (
        "seat.refused",
        1,
        False,
    )
    assert (digest["type"], digest["data"]["learned"], digest["data"]["total"]) == ("digest.weekly", 1, 1)


def test_a_delivery_outlasts_a_receiver_that_is_down_for_hours(team, receiver, webhook):
    flagged(team)
    receiver.is_down = True
    with time_machine.travel(timezone.now()) as clock:
        for _ in range(10):
            sweep()
            clock.shift(3_600)
        assert "Retrying" in words_on(team.admin.visit("channel", webhook.pk))
        receiver.is_down = False
        clock.shift(3_600)
        sweep()
        sweep()

    assert (len(receiver.got), len(receiver.ids), len(set(receiver.ids))) == (1, 11, 1)
    assert "11 attempts Delivered" in words_on(team.admin.visit("channel", webhook.pk))


def test_one_that_is_given_up_can_be_sent_again_and_holds_up_no_other_channel(team, receiver, monkeypatch):
    monkeypatch.setattr(sending, "PAUSES", ())
    with web_server(receiver) as gone:
        stopped = add(team, "webhook", gone).context["channel"]
    working = add(team, "webhook", receiver.url).context["channel"]
    flagged(team)

    sweep()

    assert len(receiver.got) == 1
    assert "could not be reached" in words_on(team.admin.visit("channel", stopped.pk))
    receiver.is_down = True
    team.admin.submit("test_channel", working.pk)
    receiver.is_down = False
    assert said(open_form(team.admin, "Try now", "channel", working.pk).send()) == "It arrived."
    assert not Delivery.objects.exclude(next_attempt_at=None).exists()


def test_the_test_button_says_what_happened_and_a_replaced_secret_stops_working(team, receiver, webhook):
    def test():
        return said(team.admin.submit("test_channel", webhook.pk))

    assert test() == "It arrived."
    secret = team.admin.submit("replace_channel_secret", webhook.pk).context["secret"]
    assert "status 401" in test()
    receiver.secret, receiver.status = secret, "307 Temporary Redirect"
    assert "Redirects are not followed" in test()
    assert len(receiver.ids) == 3
    assert secret not in team.admin.visit("channel", webhook.pk).text


def test_a_chat_gets_a_line_and_a_link_through_apprise_and_not_too_often(team, receiver):
    channel = add(team, "chat", receiver.url.replace("http", "mmost") + "/token").context["channel"]

    for _ in range(2):
        flagged(team)
        sweep()
    with later(days=0.01):
        sweep()

    first, second = (message["text"] for message in receiver.got)
    assert channel.service == "Mattermost"
    assert "1 new to review (flagged: 1). The queue has 1.\nhttp://testserver/w/acme/review/" in first
    assert "The queue has 2" in second


@pytest.mark.parametrize(("kind", "scheme"), [("webhook", "http"), ("chat", "mmost"), ("chat", "json")])
def test_a_private_address_is_refused_when_it_is_added_and_when_it_is_used(
    team, receiver, settings, kind, scheme
):
    url = receiver.url.replace("http", scheme) + "/token"
    channel = add(team, kind, url).context["channel"]
    settings.PRIVATE_NETWORKS = []

    assert "leads to a private address" in words_on(add(team, kind, url))
    assert "leads to a private address" in said(team.admin.submit("test_channel", channel.pk))
    assert receiver.ids == []


@pytest.fixture
def asked(monkeypatch):
    """What would be requested. Nothing is looked up or connected to."""
    urls = []

    def exchange(method, url, headers, body=None):
        urls.append(url)
        return safe_http.Answer(url, 200, "", b"ok")

    def refuse(*arguments, **options):
        pytest.fail("A plugin went round the guard.")

    monkeypatch.setattr(safe_http, "exchange", exchange)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    return urls


ADDRESSES = {
    "https://hooks.slack.com/services/T0SAMPLE0/B0SAMPLE0/sample": "Slack",
    f"workflows://teams.invalid/{'a' * 32}/{'b' * 32}": "Microsoft Teams",
    f"https://discord.com/api/webhooks/{'1' * 18}/{'a' * 64}": "Discord",
    "gchat://space/key/token": "Google Chat",
    "mmosts://chat.invalid/token": "Mattermost",
    f"rockets://{'a' * 17}/{'b' * 48}@chat.invalid": "Rocket.Chat",
    f"zulip://bot@org/{'a' * 32}": "Zulip",
    f"wxteams://{'a' * 80}": "Webex",
    "tgram://123456789:sample_token/12345": "Telegram",
    "ntfys://push.invalid/topic": "ntfy",
    "gotifys://push.invalid/token": "Gotify",
    "jsons://hook.invalid": "JSON",
    "apprises://apprise.invalid/token": "Apprise API",
}


def test_every_service_makes_its_requests_through_the_guard(asked):
    assert set(ADDRESSES.values()) == set(chat.SERVICES.values())
    for url, service in ADDRESSES.items():
        asked.clear()
        # Some want more of an answer than "ok".
        with suppress(Invalid):
            chat.send(url, "Teamlore", "A line")
        assert asked, service


def test_what_would_touch_the_server_itself_is_no_channel(asked, tmp_path):
    (template := tmp_path / "template.json").write_text("{}")
    slack = next(iter(ADDRESSES))

    for url in (
        "syslog://",
        "mailto://a:b@mail.invalid",
        "dbus://",
        "nonsense",
        f"{slack}?template={template}",
    ):
        with pytest.raises(Invalid, match=r"not an address of a service|template"):
            chat.check(url)
    assert asked == []
