import ipaddress
import re

import pytest
from django.test import RequestFactory
from hypothesis import HealthCheck, given
from hypothesis import settings as searching
from hypothesis import strategies as st

from config.proxy import behind_proxies
from memories.client.notes.files import IMPORT_MEGABYTES
from tests.support.server import ROOT

PROXY = "10.0.0.1"


def client_behind(forwarded_for):
    request = RequestFactory().get("/", REMOTE_ADDR=PROXY, HTTP_X_FORWARDED_FOR=forwarded_for)
    return behind_proxies(lambda request: request.META["REMOTE_ADDR"])(request)


@pytest.mark.parametrize(
    ("proxies", "forwarded_for", "client"),
    [
        (0, "192.0.2.1", PROXY),
        (1, "192.0.2.1", "192.0.2.1"),
        (1, "192.0.2.99, 192.0.2.1", "192.0.2.1"),
        (2, "192.0.2.99, 192.0.2.1, 10.0.0.2", "192.0.2.1"),
        (2, "192.0.2.1", PROXY),
        (1, "", PROXY),
        (1, "unknown", PROXY),
        (1, "192.0.2.1:50123", "192.0.2.1"),
        (1, "2001:db8::1", "2001:db8::1"),
        (1, "[2001:db8::1]:50123", "2001:db8::1"),
    ],
)
def test_the_client_is_whom_the_outermost_counted_proxy_saw(settings, proxies, forwarded_for, client):
    settings.PROXY_COUNT = proxies

    assert client_behind(forwarded_for) == client


@searching(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(made_up=st.text(), client=st.ip_addresses())
def test_nothing_that_a_client_sends_changes_its_address(settings, made_up, client):
    settings.PROXY_COUNT = 1

    assert ipaddress.ip_address(client_behind(f"{made_up}, {client}")) == client


@pytest.mark.parametrize(
    ("proxies", "path", "headers", "status"),
    [
        (1, "/client/lore", {"X-Forwarded-Proto": "http"}, 301),
        (1, "/client/lore", {"X-Forwarded-Proto": "https"}, 200),
        (1, "/client/lore", {}, 200),
        (0, "/client/lore", {"X-Forwarded-Proto": "http"}, 200),
        (1, "/client/lore", {"X-Forwarded-Proto": "http", "Teamlore-Relay": "from another region"}, 200),
        (1, "/healthz", {"X-Forwarded-Proto": "http"}, 200),
    ],
)
def test_only_a_counted_proxys_word_causes_a_redirect(client, settings, proxies, path, headers, status):
    settings.SECURE_SSL_REDIRECT, settings.PROXY_COUNT = True, proxies

    assert client.get(path, headers=headers).status_code == status


def test_the_sample_proxy_takes_the_largest_import():
    sample = (ROOT / "deploy/nginx.conf").read_text()

    assert int(re.search(r"client_max_body_size (\d+)m;", sample)[1]) >= IMPORT_MEGABYTES
