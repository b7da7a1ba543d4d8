from tests.support.cast import later
from tests.support.mailbox import Mailbox
from tests.support.server import free_port
from workspaces import tasks
from workspaces.models import Mail


def test_mail_waits_out_a_server_that_is_down_and_the_admin_is_told(team, settings):
    settings.EMAIL_BACKEND = "workspaces.mail.Outbox"
    settings.DELIVERY_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    team.admin.submit("general", name="Acme\r\nBcc: spy@example.com")
    team.admin.submit("invite", pasted="guest@example.com, revoked@example.com", role="member")
    team.admin.submit("uninvite", team.workspace.invitations.get(email="revoked@example.com").pk)

    tasks.send_mail()
    assert "Not sent yet" in team.admin.visit("members").text

    with Mailbox(settings.EMAIL_PORT) as mailbox, later(days=1):
        tasks.send_mail()
        tasks.send_mail()

    assert [(message["To"], message["Bcc"]) for message in mailbox.messages] == [("guest@example.com", None)]
    assert not Mail.objects.exists()
