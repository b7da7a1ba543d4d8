from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from tests.sso.company import text_of
from workspaces.errors import Denied
from workspaces.sso.actions.domains import vouch_for_domain
from workspaces.sso.models import proves


def claim(team, name="acme.example"):
    team.admin.submit("signon", name=name)
    return team.workspace.email_domains.get()


def check(team, domain):
    page = team.url("signon")
    url = team.url("prove_email_domain", domain.pk)
    return text_of(team.admin.browser.post(url, headers={"Referer": page}, follow=True))


def publish(zone, domain):
    zone.records.setdefault(domain.record_name, []).append(f'"{domain.record_text}"')


def test_a_txt_record_proves_a_domain(team, zone):
    domain = claim(team)
    assert domain.record_text in text_of(team.admin.visit("signon"))
    assert "There is no TXT record at _teamlore.acme.example" in check(team, domain)
    assert not proves(team.workspace, "someone@acme.example")

    publish(zone, domain)

    assert "acme.example is proved" in check(team, domain)
    assert proves(team.workspace, "Someone@ACME.example")
    assert team.workspace.audit.get(action="email_domain.proved").actor_name == team.admin.user.email


def test_a_record_is_found_among_others_and_in_pieces(team, zone):
    domain = claim(team)
    zone.records[domain.record_name] = ['"\\255"', f'"{domain.record_text[:9]}" "{domain.record_text[9:]}"']

    assert "is proved" in check(team, domain)


def test_a_failing_dns_server_is_not_taken_for_a_missing_record(team, zone):
    zone.is_broken = True

    assert "DNS gave no answer" in check(team, claim(team))


def test_another_workspaces_record_proves_nothing(team, rivals, zone):
    publish(zone, claim(team))

    assert "not with this value" in check(rivals, claim(rivals))
    assert not proves(rivals.workspace, "someone@acme.example")


def test_a_claim_blocks_nobody_and_a_proof_blocks_everybody(team, rivals, zone):
    theirs, ours = claim(rivals), claim(team)
    publish(zone, theirs)
    publish(zone, ours)

    assert "is proved" in check(team, ours)
    assert "belongs to another workspace" in check(rivals, theirs)
    team.admin.submit("remove_email_domain", ours.pk)
    assert "is proved" in check(rivals, theirs)


@pytest.mark.parametrize(
    "email",
    ["a@eu.acme.example", "a@notacme.example", "a@acme.example.org", "acme.example", "a@acme.example\0"],
)
def test_a_proof_covers_exactly_its_name(company, email):
    assert not proves(company.workspace, email)


def test_a_name_in_another_script_is_one_domain_in_both_spellings(team, zone):
    domain = claim(team, "BÜCHER.example.")
    assert claim(team, "a@xn--bcher-kva.example") == domain
    publish(zone, domain)

    assert "bücher.example (xn--bcher-kva.example) is proved" in check(team, domain)
    assert proves(team.workspace, "a@bücher.example")
    assert proves(team.workspace, "a@xn--bcher-kva.example")


def test_what_is_not_a_companys_domain_is_refused_with_the_reason(team):
    public = ["GMail.com.", "a@outlook.com", "yahoo.co.uk", "ｇmail.com"]
    malformed = ["example", "10.0.0.1", "*.acme.example", "a..example", "xn--.example", "straße.example"]
    reasons = dict.fromkeys(public, "Anyone can get an address") | dict.fromkeys(malformed, "after the @")

    for name, reason in reasons.items():
        assert reason in text_of(team.admin.submit("signon", name=name)), name
    assert not team.workspace.email_domains.exists()


def test_the_operator_vouches_with_a_command(team):
    call_command("vouch_domain", "corp.internal", workspace="acme", stdout=StringIO())

    assert proves(team.workspace, "a@corp.internal")
    assert team.workspace.audit.get(action="email_domain.vouched").actor_name == "The operator"


@pytest.mark.parametrize(
    ("domain", "workspace", "reason"),
    [
        ("gmail.com", "rivals", "Anyone can get"),
        ("acme.example", "rivals", "belongs to another workspace"),
        ("other.example", "nowhere", "no workspace"),
    ],
)
def test_the_operators_word_has_the_same_limits(company, rivals, domain, workspace, reason):
    with pytest.raises(CommandError, match=reason):
        call_command("vouch_domain", domain, workspace=workspace)

    assert not rivals.workspace.email_domains.exists()


def test_the_operator_vouches_and_takes_away_on_the_admin_site(team, rivals):
    operator, domain = rivals.member, claim(team)
    operator.user.is_operator = True
    operator.user.save()
    page, chosen = reverse("admin:signon_emaildomain_changelist"), {"_selected_action": domain.pk}

    operator.browser.post(page, {"action": "vouch", **chosen}, follow=True)
    assert proves(team.workspace, "a@acme.example")
    operator.browser.post(page, {"action": "remove", **chosen}, follow=True)
    assert not proves(team.workspace, "a@acme.example")

    acts = team.workspace.audit.filter(actor_name__endswith="(operator)")
    assert {act.action for act in acts} == {"email_domain.vouched", "email_domain.removed"}


def test_an_owner_cannot_vouch_for_their_own_claim(team):
    with pytest.raises(Denied):
        vouch_for_domain("acme.example", actor=team.owner.actor)


def test_another_workspaces_admin_cannot_touch_a_domain(company, rivals):
    for route in ("prove_email_domain", "auto_join", "remove_email_domain"):
        assert rivals.admin.submit(route, company.domain.pk).status_code == 404
