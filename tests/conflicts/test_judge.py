import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.conflicts import judge
from memories.conflicts.sentences import MOST_SENTENCES, read
from memories.embeddings import nli
from tests.conflicts import fit

PIECES = """
    the we staging production gateway timeout retry use is not never without from to moved gone port Redis
    Tuesday 0 3 503 30s 1.5 two 10:30 10.4.0.1 v2 `x=1` /a/b # - 1. , . ; ( ) ` ``` ** ٣ ² İ ſix 。
""".split()  # noqa: SIM905
texts = st.lists(st.sampled_from([*PIECES, "\n"]), max_size=14).map(" ".join) | st.text(max_size=40)
wordings = st.tuples(texts, texts, texts)


def conflicts(older, later):
    older, later = ((one, one) if isinstance(one, str) else one for one in (older, later))
    case = fit.case_of(older, later)
    return case is not None and case.odds(nli.get_reasoner()) > 0


@pytest.mark.parametrize(
    ("older", "later"),
    [
        ("The staging gateway is 10.4.0.1", "The staging gateway is 10.4.9.1"),
        ("Exports time out after 90s", "Exports time out after two minutes"),
        ("The release is cut on Tuesday", "The release is cut on Thursdays"),
        ("Tickets are estimated in story points", "Tickets are estimated in ideal days"),
        ("Run migrations before deploying", "Run migrations after deploying"),
        ("Retry on 503", "Never retry on 503"),
        ("Tracing is enabled", "Tracing is turned off"),
        ("The phone number is required", "The phone number is optional"),
        ("Use pnpm", "We moved from pnpm to bun"),
        ("A `Parser` is thread-safe", "A `Parser` corrupts its state when two threads use it"),
        (
            ("Retry policy", "Back off first. Retry on 503."),
            ("Retries", "Never retry on 503. It makes outages worse."),
        ),
        (("Pool settings", "```\nDB_POOL_SIZE=20\n```"), ("Pool settings", "```\nDB_POOL_SIZE=50\n```")),
    ],
)
def test_the_same_thing_said_otherwise_conflicts(encoder, older, later):
    assert conflicts(older, later)


@pytest.mark.parametrize(
    ("older", "later"),
    [
        ("The staging gateway is 10.4.0.1", "The production gateway is 10.4.9.1"),
        ("The billing service listens on port 8081", "The search service listens on port 8082"),
        ("Auth runs on port 4001", "Mailer runs on port 4002"),
        ("Access tokens expire after an hour", "Refresh tokens expire after a week"),
        ("The default page size is 25", "The maximum page size is 200"),
        ("Before changing tax.py, read docs/vat.md", "Before changing sso.py, read docs/saml.md"),
        ("Before changing billing/tax.py, read its tests", "Before changing auth/sso.py, read its tests"),
        (("Shard 1", "Replica 1 is rebuilt weekly."), ("Shard 2", "Replica 2 is rebuilt weekly.")),
        ("Retry on 503", "Never retry on 400"),
        ("The API runs on Python 3.12", "The API runs on Python 3.12.4, for its TLS fix"),
        ("Use pnpm", "We moved from npm to pnpm"),
        ("Exports time out after 60 seconds", "We raised the export timeout from 30 to 60 seconds"),
        ("Merges need a review", "Never merge without a review"),
    ],
)
def test_look_alikes_do_not_conflict(encoder, older, later):
    assert not conflicts(older, later)


def test_without_the_model_another_value_is_still_found_and_another_subject_is_not():
    def odds(older, later):
        return judge.compare(read(older, older), read(later, later), 0.95).odds(None)

    assert odds("The pool size is 20", "The pool size is 50") > 0
    assert odds("The read pool size is 20", "The write pool size is 50") < 0


@settings(max_examples=300)
@given(wordings, wordings)
def test_any_two_texts_are_judged_and_their_sentences_quoted_verbatim(older, later):
    if case := judge.compare(read(*older), read(*later), 0.9):
        assert case.odds(None) in (judge.PLAIN, -judge.PLAIN)
        assert case.older.claim.source in "\n\n".join(older)
        assert case.older.replies[0].source in "\n\n".join(later)


@settings(max_examples=100)
@given(wordings)
def test_a_text_never_conflicts_with_itself(wording):
    assert judge.compare(read(*wording), read(*wording), 1) is None


def test_only_so_many_sentences_of_a_long_text_are_read():
    body = " ".join(f"Cache {n} times out." for n in range(2_000))

    assert len(read("Caches", body).sentences) == MOST_SENTENCES
