import pytest

from tests.billing.fake import Stripe
from tests.billing.fake_api import KEY, application
from tests.billing.shop import SECRET, Shop
from tests.sso.loopback import OTHER_SITE, web_server


@pytest.fixture(autouse=True)
def stripe(settings, monkeypatch):
    """Every test here points the SDK at the fake, also one that sets no key."""
    monkeypatch.setenv("no_proxy", OTHER_SITE)
    settings.STRIPE_SECRET_KEY = settings.STRIPE_WEBHOOK_SECRET = ""
    settings.BILLING_GRACE_DAYS = 14
    fake = Stripe()
    with web_server(application(fake), OTHER_SITE) as fake.url:
        settings.STRIPE_API_URL = fake.url
        yield fake


@pytest.fixture
def shop(team, stripe, settings):
    settings.STRIPE_SECRET_KEY, settings.STRIPE_WEBHOOK_SECRET = KEY, SECRET
    return Shop(team, stripe)
