"""The cache and Celery are given a real Valkey, which is then stopped or frozen."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
import time_machine
from allauth.socialaccount.internal.jwtkit import verify_jti
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from celery import Celery
from django.core.cache import cache
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from config.home import Home
from config.ops.services import children, data_folder
from config.settings.tasks import cache_in
from tests import quick
from tests.support.cast import at_once, later
from tests.support.mailbox import Mailbox
from tests.workspaces.test_accounts import PASSWORD, code, set_up_authenticator, sign_in
from workspaces import mail
from workspaces.models import CacheEntry
from workspaces.tenancy import background, outages


@pytest.fixture
def valkey(team, settings, tmp_path):
    quick.needs("a Valkey")
    team.member.user.set_password(PASSWORD)
    team.member.user.save()
    home = Home(tmp_path)
    with data_folder.socket_folder(home), children.valkey(home) as server:
        server.url = home.broker_url()
        settings.CACHES = cache_in(server.url)
        assert outages.broker_answers()
        yield server
    outages.forget(outages.BROKER)


def is_in(browser, team):
    return browser.get(team.url("members")).status_code == 200


def test_a_password_and_a_second_factor_work_and_a_used_code_stays_used(team, valkey):
    first, second = Client(), Client()
    sign_in(first, team.member)
    secret = set_up_authenticator(first)
    sign_in(first := Client(), team.member)
    first.post(reverse("mfa_authenticate"), {"code": (used := code(secret, 1))})
    assert is_in(first, team)

    valkey.stop()

    sign_in(second, team.member)
    second.post(reverse("mfa_authenticate"), {"code": used})
    assert not is_in(second, team)
    with later(days=0.001):
        second.post(reverse("mfa_authenticate"), {"code": code(secret, 1)})
        assert is_in(second, team)


def test_an_id_token_from_google_is_taken_once(valkey):
    claims = {"iss": "https://accounts.example.com", "jti": "1", "exp": timezone.now().timestamp() + 60}
    valkey.stop()

    verify_jti(claims)
    with pytest.raises(OAuth2Error):
        verify_jti(claims)


def test_wrong_passwords_are_counted_across_the_outage_and_forgotten_in_time(team, valkey):
    for attempt in range(5):
        if attempt == 3:
            valkey.stop()
        assert "not correct" in sign_in(Client(), team.member, "wrong").text

    assert "Too many failed" in sign_in(Client(), team.member).text
    assert "127.0.0.1" not in str(CacheEntry.objects.values())
    with later(days=1):
        sign_in(browser := Client(), team.member)
        assert is_in(browser, team)
        assert not CacheEntry.objects.filter(expires_at__lt=timezone.now()).exists()


@pytest.mark.committed
def test_a_forgotten_password_is_reset_by_mail_with_no_worker(team, valkey, settings, monkeypatch):
    settings.EMAIL_BACKEND = "workspaces.mail.Outbox"
    settings.DELIVERY_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    browser, address = Client(), team.member.user.email
    valkey.stop()

    with Mailbox() as mailbox, ThreadPoolExecutor(1) as stand_in:
        monkeypatch.setattr(mail, "_stand_in", stand_in)
        settings.EMAIL_HOST, settings.EMAIL_PORT = mailbox.url.removeprefix("smtp://").split(":")
        browser.post(reverse("account_reset_password"), {"email": address})
        link = re.search(r"http\S+/reset/\S+", mailbox.text_for(address))[0]

    browser.post(browser.get(link).url, dict.fromkeys(["password1", "password2"], "another long password"))
    assert is_in(browser, team)


@pytest.mark.committed
def test_a_key_and_lore_login_stay_limited_over_all_connections(team, valkey, settings):
    settings.RATE_LIMIT, member = 5, team.member
    valkey.stop()

    with time_machine.travel(timezone.now(), tick=False):
        asked = at_once([lambda: member.api("GET", "memories").status_code] * 8)
        begun = [Client().post(reverse("begin_login")).status_code for _ in range(21)]

    assert sorted(asked) == [200] * 5 + [429] * 3
    assert (begun[0], begun[-1]) == (200, 429)


def test_a_broker_that_hangs_is_waited_for_once_and_used_again_when_it_is_back(
    team, valkey, settings, monkeypatch, django_capture_on_commit_callbacks
):
    settings.RATE_LIMIT, waits = 100, []
    task = Celery(broker=valkey.url, set_as_current=False, fixups=[]).signature("sample")
    send = redis.Redis.execute_command
    monkeypatch.setattr(redis.Redis, "execute_command", lambda *a, **k: waits.append(a[1]) or send(*a, **k))

    valkey._process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(3):
            assert team.member.api("GET", "memories").status_code == 200
            with django_capture_on_commit_callbacks(execute=True):
                background.after_commit(task)
        sign_in(browser := Client(), team.member)
    finally:
        valkey._process.send_signal(signal.SIGCONT)

    assert is_in(browser, team)
    assert waits == ["SET"]
    outages._until[outages.BROKER] -= outages.REST_SECONDS
    assert cache.add("back", True)
    assert outages.broker_answers()
