"""Who may ask for an erasure, and what stands in its way."""

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from memories.actions.learn import learn
from tests.erasure.lives import EMAIL, MARKER, NAME, PASSWORD, finish, join, where
from tests.scim.provider import Provider, prove
from tests.support.cast import Person, later, said
from workspaces.actions.invitations import invite
from workspaces.actions.members import add_member, remove_member
from workspaces.actions.people import ensure_person, mark_verified
from workspaces.actions.workspaces import delete_workspace
from workspaces.erasure import actions, tasks
from workspaces.erasure.models import FORMER_MEMBER, Erasure
from workspaces.errors import Conflict
from workspaces.models import Role, User
from workspaces.regions.relocation.gates.models import Gate
from workspaces.sso.actions.auto_join import auto_join
from workspaces.tenancy import scope


def erase_own(person, **form):
    return person.browser.post(
        reverse("erase_account"), {"confirmation": person.user.email} | form, follow=True
    )


def exists(person):
    return User.objects.filter(pk=person.user.pk).exists()


def test_a_person_proves_who_they_are_and_types_their_address(team):
    person, page = join(team), reverse("erase_account")
    person.user.set_password(PASSWORD)
    person.user.save()
    lesson = person.learn("Use pnpm")

    assert page in person.browser.get(reverse("profile")).text
    assert "reauthenticate" in person.browser.post(page, {"confirmation": EMAIL})["Location"]
    person.browser.post(reverse("account_reauthenticate"), {"password": PASSWORD})
    assert "not your address" in erase_own(person, confirmation="yes").text
    assert exists(person)
    assert "Your account is erased" in erase_own(person, with_writing="on").text

    finish()
    assert where(MARKER) == set()
    assert team.viewer.api("GET", f"memories/{lesson}").status_code == 404
    assert team.workspace.audit.filter(action="person.erased", actor_name=FORMER_MEMBER).exists()


def test_without_a_password_it_takes_a_fresh_sign_in(team):
    person = team.member
    person.visit("overview")

    with later(days=0.01):
        assert "sign in again" in erase_own(person).text
    assert exists(person)
    erase_own(person)
    assert not exists(person)


def test_a_last_owner_hands_over_or_deletes_first(team):
    assert "only owner" in erase_own(team.owner).text
    with pytest.raises(CommandError, match="leave Acme without an owner"):
        call_command("erase_person", email=team.owner.user.email, no_input=True)
    assert exists(team.owner)

    delete_workspace(actor=team.owner.actor)
    erase_own(team.owner)
    assert not exists(team.owner)


def test_the_only_operator_is_erased_on_the_server_and_gets_a_successor(team, capsys):
    User.objects.filter(pk=team.member.user.pk).update(is_operator=True)

    assert "only operator" in erase_own(team.member).text
    call_command("erase_person", email=team.member.user.email, no_input=True)

    assert not exists(team.member)
    assert Client().get(capsys.readouterr().out.split()[-1]).status_code == 200


def test_an_admin_touches_no_other_workspace_and_no_namesake(team, rivals):
    here, there = join(team), join(rivals)
    namesake = ensure_person(f"jo{EMAIL}", name=NAME)
    namesake = Person(team, add_member(namesake, Role.MEMBER, actor=team.owner.actor))
    lessons = [one.learn(f"Lesson {number}") for number, one in enumerate((here, there, namesake))]
    remove_member(here.membership, actor=here.actor)

    assert "under way" in team.admin.submit("erase_member", email=EMAIL, confirmation="Erase").text
    finish()

    assert "under way" not in team.admin.visit("erase_member").text
    authors = [team.viewer.read(lessons[0]), there.read(lessons[1]), namesake.read(lessons[2])]
    assert [one["author"] for one in authors] == [FORMER_MEMBER, NAME, NAME]
    assert team.workspace.audit.filter(subject=f"jo{EMAIL} as member").exists()
    assert rivals.workspace.audit.filter(subject=f"{EMAIL} as admin").exists()


def test_an_admin_is_refused_with_the_reason(team, rivals):
    def refusal(email, confirmation="erase"):
        return team.admin.submit("erase_member", email=email, confirmation=confirmation).text

    assert "not the word" in refusal(team.member.user.email, "") + refusal(team.member.user.email, "y")
    assert "needs the owner role" in refusal(team.owner.user.email)
    assert "from your profile" in refusal(team.admin.user.email)
    assert "not an e-mail address" in refusal("nobody")
    # The same for an account elsewhere as for none, so that it tells nothing.
    assert "holds nothing" in refusal(rivals.owner.user.email)
    assert "holds nothing" in refusal("nobody@example.com")
    assert not Erasure.objects.exists()
    assert team.member.user.email in team.admin.visit("erase_member", member=team.member.membership.pk).text
    assert team.admin.visit("erase_member", member="x").status_code == 200


def test_someone_who_was_only_invited_is_erased_with_their_mail(team, settings):
    settings.EMAIL_BACKEND = "workspaces.mail.Outbox"
    invite({EMAIL: Role.MEMBER}, actor=team.owner.actor)
    assert "workspaces_mail.body" in where(MARKER)

    assert "erased" in said(team.admin.submit("erase_member", email=EMAIL, confirmation="erase"))

    assert where(MARKER) == set()


def test_an_earlier_address_goes_too(team):
    prove(team, "acme.example")
    provider = Provider(team)
    provider.set(provider.add_user(EMAIL), "userName", "married@acme.example")

    actions.erase_as_operator("married@acme.example")

    assert where(MARKER, "married") == set()


def test_signing_up_with_anothers_address_does_not_erase_their_invitation(team):
    invite({EMAIL: Role.MEMBER}, actor=team.owner.actor)

    actions.erase_own_account(ensure_person(EMAIL))

    assert team.workspace.invitations.filter(email=EMAIL).exists()


@pytest.mark.parametrize("was_removed", [True, False])
def test_erasure_is_no_way_back_for_someone_who_was_removed(team, was_removed):
    person = join(team)
    prove(team, "acme.example")
    team.workspace.email_domains.update(auto_join_role=Role.MEMBER)
    if was_removed:
        remove_member(person.membership, actor=team.owner.actor)

    actions.erase_own_account(person.user)
    mark_verified(anew := ensure_person(EMAIL))

    assert (auto_join(anew) is None) == was_removed


def test_a_request_that_was_under_way_is_caught_by_the_second_pass(team):
    person = join(team)
    late = person.actor
    assert late.domains
    actions.erase_as_operator(EMAIL)
    tasks.go_on()

    with scope.enter(late):
        learn({"title": "Use pnpm", "body": "Not npm"}, actor=late)
    assert where(MARKER)

    finish()
    assert where(MARKER, person.user.pk) == set()


def test_what_they_write_after_coming_back_is_theirs(team):
    person = join(team)
    actions.erase_from_workspace(EMAIL, with_writing=True, actor=team.owner.actor)
    with pytest.raises(Conflict, match="still being erased"):
        join(team)
    tasks.go_on()

    lesson = join(team).learn("Use pnpm")
    finish()

    assert team.memory(lesson).author_id == person.user.pk


def test_it_waits_for_a_move(team):
    join(team).learn("Use pnpm")
    actions.erase_as_operator(EMAIL)

    gate = Gate.objects.using("region").create(workspace_id=team.workspace.pk, state="leaving", epoch=1)
    finish()
    assert "memories_memory.author_name" in where(MARKER)
    Gate._base_manager.using("region").filter(pk=gate.pk).update(state="open")
    finish()

    assert where(MARKER) == set()
