import pytest

from memories.conflicts.judge import MIN_SIMILARITY, Finding, Note, Relation, judge

ALIKE = 0.95

pytestmark = pytest.mark.usefixtures("either_way")


def says(sentence, **more):
    return Note(sentence, sentence, **more)


def relation(a, b):
    finding = judge(a, b, ALIKE)
    return finding and finding.relation


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("The staging gateway is 10.4.0.1", "The staging gateway is 10.4.9.1", "another value"),
        ("Exports time out after 90s", "Exports time out after two minutes", "another value"),
        ("The payments team owns the ledger", "The platform team owns the ledger", "another value"),
        ("The release is cut on Tuesday", "The release is cut on Thursdays", "another value"),
        ("Tickets are estimated in story points", "Tickets are estimated in ideal days", "another choice"),
        ("Migrate before deploying", "Migrate after deploying", "another order"),
        ("Retry on 503", "Never retry on 503", "a negation"),
        ("Tracing is enabled", "Tracing is turned off", "a negation"),
        ("The phone number is required", "The phone number is optional", "a negation"),
        ("Use pnpm", "We moved from pnpm to bun", "a replacement"),
        ("Load demo data with `make seed`", "`make seed` is gone", "a replacement"),
    ],
)
def test_the_same_thing_said_otherwise_conflicts(first, second, kind):
    assert judge(says(first), says(second), ALIKE) == Finding(Relation.CONFLICT, kind, first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("The staging gateway is 10.4.0.1", "The production gateway is 10.4.9.1"),
        ("The billing service retries 3 times", "The shipping service retries 5 times"),
        ("Access tokens expire after an hour", "Refresh tokens expire after a week"),
        ("The default page size is 25", "The maximum page size is 200"),
        ("Retry on 503", "Never retry on 400"),
        ("The API runs on Python 3.12", "The API runs on Python 3.12.4, for its TLS fix"),
        ("Use pnpm", "We moved from npm to pnpm"),
        ("Exports time out after 60 seconds", "We raised the export timeout from 30 to 60 seconds"),
        ("Migrate before deploying", "Deploy after migrating"),
        ("Merges need a review", "Never merge without a review"),
    ],
)
def test_look_alikes_do_not_conflict(first, second):
    assert relation(says(first), says(second)) is not Relation.CONFLICT


def test_the_claim_may_stand_under_a_bare_label():
    first = Note("Retry policy", "Back off first. Retry on 503.")
    second = Note("Retries", "Never retry on 503. It makes outages worse.")

    assert judge(first, second, ALIKE) == Finding(
        Relation.CONFLICT, "a negation", "Retry on 503.", "Never retry on 503."
    )


def test_the_claim_may_be_in_the_title_alone():
    first = Note("Retry on 503", "The gateway answers so for a few seconds during a deploy.")
    second = Note("Never retry on 503", "It makes an outage worse.")

    assert relation(first, second) is Relation.CONFLICT


def test_the_claim_may_be_a_code_block():
    first = Note("Pool settings", "```\nDB_POOL_SIZE=20\n```")
    second = Note("Pool settings", "```\nDB_POOL_SIZE=50\n```")

    assert relation(first, second) is Relation.CONFLICT


def test_two_long_accounts_conflict_over_a_detail():
    filler = "Nobody was paged, and the graphs looked much as they always do on such a morning. " * 5
    first = Note("The March outage", f"{filler}Failed webhook deliveries are retried 3 times.")
    second = Note("Notes from the review", f"{filler}Failed webhook deliveries are retried 8 times.")

    assert relation(first, second) is Relation.CONFLICT


def test_tutorials_may_use_other_example_values():
    def tutorial(port):
        return Note("Serve A Folder", f"You can serve a folder on port {port}:\n\n```\nserve {port}\n```")

    assert relation(tutorial(8000), tutorial(9000)) is None


def test_the_same_value_in_another_unit_is_a_repeat():
    first, second = says("Sessions expire after 1800 seconds"), says("A session expires after half an hour")

    assert relation(first, second) is Relation.REPEAT


def test_the_same_subject_is_not_yet_a_repeat():
    assert relation(says("Sessions expire after an hour"), says("Sessions are stored in Redis")) is None


def test_the_same_sentence_about_another_service_is_no_repeat():
    first = Note("Timeouts", "The checkout service times out after 30 seconds in production.")
    second = Note("Timeouts", "The search service times out after 30 seconds in production.")

    assert relation(first, second) is None


def test_each_repository_has_its_own_settings():
    first, second = "The dev server listens on port 3000", "The dev server listens on port 4000"

    assert relation(says(first, repo="acme/web"), says(second, repo="acme/web")) is Relation.CONFLICT
    assert relation(says(first, repo="acme/web"), says(second)) is Relation.CONFLICT
    assert relation(says(first, repo="acme/web"), says(second, repo="acme/admin")) is None


def test_repositories_share_the_world_outside():
    first = says("The staging gateway is 10.4.0.1", repo="acme/web")
    second = says("The staging gateway is 10.4.9.1", repo="acme/admin")

    assert relation(first, second) is Relation.CONFLICT


def test_notes_that_are_far_apart_are_not_compared():
    assert judge(says("Retry on 503"), says("Never retry on 503"), MIN_SIMILARITY - 0.01) is None
