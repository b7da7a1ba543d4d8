"""What time does to a subscription, and what deleting its workspace does."""

import pytest

from billing import tasks
from billing.models import Account
from tests.support.cast import later
from workspaces.actions.workspaces import delete_workspace, erase_deleted, restore_workspace


def subjects(mailoutbox):
    return [message.subject.removeprefix("Acme: ") for message in mailoutbox]


def test_a_failed_payment_has_its_grace_then_lapses_and_loses_nothing(shop, team, stripe, mailoutbox):
    shop.buy(shop.basic, 3)
    people = [team.admin, team.member]
    lessons = [team.member.learn(f"Gateway {name} needs a restart") for name in "abcdef"]
    shop.fail_payment()
    assert "A payment failed" in team.owner.visit("members").text
    assert "payment" not in team.admin.visit("members").text

    for day, plan in ((1, "Team"), (12, "Team"), (13, "Team"), (15, "Free"), (16, "Free")):
        with later(day):
            tasks.apply_plans()
            assert shop.limits[0] == plan

    assert subjects(mailoutbox) == [
        "A payment failed",
        "Every seat is taken",
        "A payment failed",
        "The plan has lapsed",
        "The workspace has no room for new memories",
        "The workspace has more members than seats",
    ]
    assert {message.to[0] for message in mailoutbox} == {team.owner.user.email}
    for person in people:
        assert set(person.search("gateway needs a restart", limit=10)) == set(lessons)
    team.member.ok("PATCH", f"memories/{lessons[0]}", {"body": "Restart it twice"})
    assert team.member.api("POST", "memories", {"title": "New", "body": "New"}).status_code == 409

    stripe.pay(stripe.latest("invoice"))
    shop.send_events()
    assert shop.limits == ("Team", 3, 1000)
    assert "notice" not in shop.page()


def test_neither_late_news_nor_a_second_unpaid_month_stretches_the_grace(shop, stripe):
    shop.buy(shop.basic, 3)
    stripe.declines = True
    stripe.renew(shop.subscription)

    with later(30):
        shop.fail_payment()
        assert shop.limits[0] == "Free"
        stripe.pay(stripe.latest("invoice"))
    with later(60):
        shop.fail_payment()
        assert shop.limits[0] == "Team"


def test_owners_hear_before_a_trial_or_a_cancelled_subscription_ends(shop, stripe, mailoutbox):
    shop.buy(shop.large, 3)
    with later(12):
        tasks.apply_plans()
        stripe.update(shop.subscription, cancel_at_period_end=True)
        shop.send_events()
        assert shop.limits[0] == "Business"
    stripe.renew(shop.subscription)
    shop.send_events()

    assert subjects(mailoutbox) == [
        "The trial ends soon",
        "The subscription ends soon",
        "The subscription has ended",
    ]
    assert shop.limits == ("Free", 2, 5)


def test_owners_hear_once_of_a_limit_that_the_workspace_hovers_at(shop, team, mailoutbox):
    lessons = [team.owner.learn(f"Lesson {name}") for name in "abc"]
    tasks.apply_plans()
    assert mailoutbox == []

    for _ in range(2):
        lessons.append(team.owner.learn("One more"))
        tasks.apply_plans()
        assert "close to its limit" in team.owner.visit("general").text
        team.owner.api("DELETE", f"memories/{lessons.pop()}")
        tasks.apply_plans()

    assert subjects(mailoutbox) == ["The workspace is close to its limit of memories"]
    assert team.url("billing") in mailoutbox[0].body


@pytest.fixture
def worker(django_capture_on_commit_callbacks, monkeypatch):
    """Runs the tasks that an action asks for."""
    monkeypatch.setitem(tasks.reconcile.app.conf, "CELERY_TASK_ALWAYS_EAGER", True)
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.mark.parametrize("was_cancelled", [False, True])
def test_deleting_stops_the_renewal_and_restoring_leaves_it_as_it_was(shop, team, worker, was_cancelled):
    shop.buy(shop.basic, 3)
    shop.subscription["cancel_at_period_end"] = was_cancelled

    with worker():
        delete_workspace(actor=team.owner.actor)
    assert shop.subscription["cancel_at_period_end"]

    with worker():
        restore_workspace(actor=team.owner.actor)
    assert shop.subscription["cancel_at_period_end"] == was_cancelled
    assert shop.limits == ("Team", 3, 1000)


def test_a_workspace_deleted_in_its_grace_stops_renewing_and_is_restored_with_its_plan(shop, team, worker):
    shop.buy(shop.basic, 3)
    shop.fail_payment()
    delete_workspace(actor=team.owner.actor)

    tasks.reconcile()
    assert (shop.subscription["status"], shop.subscription["cancel_at_period_end"]) == ("past_due", True)

    with worker():
        restore_workspace(actor=team.owner.actor)
    assert (shop.subscription["status"], shop.subscription["cancel_at_period_end"]) == ("past_due", False)
    assert shop.limits == ("Team", 3, 1000)


def test_an_erased_workspace_is_remembered_until_stripe_has_stopped_charging(shop, team, stripe):
    shop.buy(shop.basic, 3)
    stripe.is_down = True
    delete_workspace(actor=team.owner.actor)
    with later(15):
        erase_deleted()
        tasks.apply_plans()
        tasks.reconcile()
    assert shop.subscription["status"] == "active"

    stripe.is_down = False
    with later(16):
        tasks.reconcile()
        shop.send_events()

    assert shop.subscription["status"] == "canceled"
    assert not Account.objects.exists()
