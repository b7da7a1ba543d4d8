import pytest

from tests.support.mailbox import Mailbox
from tests.support.server import free_port


@pytest.fixture
def memory(team, no_encoder):
    # A person is in the workspace from when a test first names them.
    assert team.teammate.user != team.viewer.user
    return team.member.learn("The zanzibar gateway")


@pytest.fixture
def mailbox(settings):
    """Mail takes its whole way: into the outbox, and from there by SMTP."""
    settings.SENDS_MAIL, settings.EMAIL_BACKEND = True, "workspaces.mail.Outbox"
    settings.DELIVERY_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    with Mailbox(settings.EMAIL_PORT) as running:
        yield running
