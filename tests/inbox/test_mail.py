import lxml.html

from memories import tasks
from memories.inbox.tasks import tell
from tests.support.cast import later
from tests.support.forms import OpenForm
from workspaces.actions.domains import create_domain
from workspaces.models import Workspace
from workspaces.tasks import send_mail


def parts(message):
    return [message.get_body([kind]).get_content() for kind in ("plain", "html")]


def sent(mailbox):
    mailbox.messages.clear()
    tell()
    send_mail()
    return {message["To"]: parts(message) for message in mailbox.messages}


def test_each_person_chooses_what_comes_by_mail_and_none_of_it_is_content(team, memory, mailbox):
    mention = {"text": "Zanzibar, @Teammate"}
    team.curator.react(memory, "wrong", "zanzibar")
    team.curator.ok("POST", f"memories/{memory}/comments", mention)

    ((address, (text, html)),) = sent(mailbox).items()

    assert address == team.teammate.user.email
    assert "Mentions of you: 1" in text
    assert f"http://testserver{team.url('memory', memory)}" in lxml.html.fromstring(html).xpath("//a/@href")
    assert "zanzibar" not in (text + html).lower()

    OpenForm(team.member, team.member.browser.get("/accounts/profile/"), "Save").send(mails_flags="on")
    team.teammate.react(memory, "outdated")
    team.curator.ok("POST", f"memories/{memory}/comments", mention)
    # The teammate has only just heard.
    assert list(sent(mailbox)) == [team.member.user.email]
    with later(days=0.01):
        assert list(sent(mailbox)) == [team.teammate.user.email]
        assert sent(mailbox) == {}


def test_no_mail_tells_of_what_was_read_or_cannot_be(team, memory, mailbox):
    create_domain(
        name="Secret", is_restricted=True, members=[team.curator.membership], actor=team.owner.actor
    )
    team.curator.ok("POST", f"memories/{memory}/comments", {"text": "@Teammate and @Viewer"})

    team.viewer.visit("memory", memory)
    team.curator.submit("move_one", memory, target="secret")

    assert sent(mailbox) == {}


def test_the_weekly_mail_arrives_by_smtp_as_text_and_html(team, memory, mailbox):
    Workspace.objects.update(name='<a href="https://example.com">Acme</a>')
    create_domain(
        name="Secret", is_restricted=True, members=[team.teammate.membership], actor=team.owner.actor
    )
    for short_id in (memory, team.teammate.learn("Zanzibar's pay", domain="secret")):
        team.teammate.react(short_id, "wrong", "zanzibar")

    with later(days=7):
        tasks.tidy_up()
        text, html = sent(mailbox)[team.owner.user.email]

    page = lxml.html.fromstring(html)
    assert page.xpath("//a[text()='Open Teamlore']/@href") == [
        f"http://testserver{team.url('review')}?view=all"
    ]
    assert all(link.startswith("http://testserver/") for link in page.xpath("//a/@href"))
    assert all("Flagged: 1" in part and "zanzibar" not in part.lower() for part in (text, html))
