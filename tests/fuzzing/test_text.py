"""Redaction and the path finder, on text that repeats itself up to the limit: the way to slow a pattern."""

from collections import defaultdict
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.drift import mentions, paths
from memories.drift.resolve import Resolver
from memories.validation.drafts import BODY_LIMIT
from memories.validation.reader import make_visible
from memories.validation.secrets import redact
from tests.fuzzing.mutating import repeated
from tests.fuzzing.runs import examples, no_hang

OF_SECRETS = [
    *("-----BEGIN PRIVATE KEY-----", "-----END ", "Comment: ", "AKIA", "ghp_", "glpat-", "sk-", "SG.", "eyJ"),
    *("://", "?sig=", "Bearer ", "Authorization: ", "secret", "key", "token=", "password is ", "\\n", "%0A"),
    *("aB3" * 6, "\x1b[", "\u200d", *"a1A-_.:/@= \n\"'$"),
]
OF_PATHS = [
    *(
        "src/",
        "cart.py",
        "index.ts",
        "../",
        "C:\\",
        "https://",
        "/acme/shop/blob/main/",
        "](",
        "├── ",
        "|-- ",
    ),
    *("- ", "  ", "[id]", "(a)", "::a", ":1", "#L1", "%00", "%2F", "连接", *'a./\\`"*_@[(<\n '),
]
FILES = ["src/", "src/cart.py", *(f"src/part{number}/index.ts" for number in range(10_000))]
BY_NAME = defaultdict(list)
for path in FILES:
    BY_NAME[paths.name_of(path)].append(path)
# A query, a prompt and a failed command's output have no limit but the request's.
LONG_TEXT = 100_000


def anchors_of(body, declared=()):
    memory = SimpleNamespace(title="A lesson", body=body, why="", repo="acme/shop", paths=list(declared))
    with no_hang(3):
        return Resolver(BY_NAME, memory.repo).resolve_all(mentions.in_memory(memory))


def test_redaction(tally):
    @examples(30)
    @given(repeated(OF_SECRETS, LONG_TEXT))
    def fuzz(text):
        with no_hang(3):
            redacted, kinds = redact(visible := make_visible(text))
        tally["redacted" if kinds else "kept"] += 1
        assert (redacted != visible) == bool(kinds)

    fuzz()


def test_the_path_finder(tally):
    @examples(15)
    @given(repeated(OF_PATHS, BODY_LIMIT), st.lists(repeated(OF_PATHS, 500), max_size=2))
    def fuzz(body, declared):
        found = anchors_of(body, declared)
        tally["anchored" if found else "none"] += 1
        assert set(found.values()) <= set(FILES)
        assert all(body[one.start : one.end] == one.written for one in found if one.field == "body")

    fuzz()


@pytest.mark.parametrize("form", ["index.ts", "elsewhere{}/index.ts", "├── index.ts\n"])
def test_a_name_that_thousands_of_files_have_is_given_a_thousand_times(form):
    body = " ".join(["src/part7/index.ts\n", *(form.format(number) for number in range(1_500))])
    assert set(anchors_of(body[:BODY_LIMIT]).values()) == {"src/part7/index.ts"}
