"""A memory's text against a real repository's two commits, with no server between them."""

import random

import pytest

from memories.client import names as looking
from memories.client.git import Git
from memories.client.sources import Name, Source
from memories.drift import name_anchors, names
from memories.drift.models import NameAnchor
from memories.models import Memory
from tests.drift.checkouts import Checkout


def package(scripts="", dependencies=""):
    return f'{{\n"scripts": {{\n{scripts}\n}},\n"dependencies": {{\n{dependencies}\n}}\n}}'


# What a memory says, a file before and after, and what its readers are then told.
CASES = [
    (
        "Call round_total last",
        "a.py",
        "def round_total(cart):\n    return 1",
        "",
        "`round_total` was removed",
    ),
    (
        "`sumLines()` rounds",
        "b.ts",
        "export function sumLines(cart) {\n  return 2\n}",
        "export function addUp(cart) {\n  return 2\n}",
        "`sumLines` was renamed to `addUp`",
    ),
    ("`one_off()`", "c.py", "def one_off():\n    a()", "def unrelated():\n    b()", "`one_off` was removed"),
    ("Subclass `Ledger`", "d.rb", "class Ledger\nend", "puts 'Ledger is empty'", "`Ledger` was removed"),
    ("The OrderService retries", "E.java", "class OrderService {}", "", "`OrderService` was removed"),
    ("`Pool.drain()` blocks", "f.go", "func (p *Pool) drain() {\n}", "", "`drain` was removed"),
    (
        "Set SHOP_DB_URL",
        "g.py",
        'url = os.environ["SHOP_DB_URL"]',
        'url = os.environ["SHOP_DATABASE_URL"]',
        "`SHOP_DB_URL` was renamed to `SHOP_DATABASE_URL`",
    ),
    ("Raise `linger`", "h.yaml", "linger: 5", "# linger: 5", "`linger` was removed"),
    ("Pass --skip-tax", "i.py", 'parser.add_argument("--skip-tax")', "", "The flag `--skip-tax` was removed"),
    ("Pass --no-sums", "j.rs", "#[arg(long)]\npub no_sums: bool,", "", "The flag `--no-sums` was removed"),
    (
        "Run `npm run db:seed`",
        "k/package.json",
        package('"db:seed": "tsx scripts/seed.ts --all"'),
        package('"seed": "tsx scripts/seed.ts --all"'),
        "The script `db:seed` was renamed to `seed`",
    ),
    (
        "pnpm --filter web lint",
        "l/package.json",
        package('"lint": "x"'),
        package(),
        "The script `lint` was removed",
    ),
    (
        "Run make fixtures",
        "Makefile",
        "fixtures all: db\n\tx",
        "all: db\n\tx",
        "The target `fixtures` was removed",
    ),
    (
        "Parse dates with moment",
        "m/package.json",
        package("", '"moment": "^2.1.0"'),
        package("", '"dayjs": "^2.1.0"'),
        "The dependency `moment` was removed",
    ),
    (
        "`httpx` is slow",
        "requirements.txt",
        "httpx==0.27\nrich",
        "rich",
        "The dependency `httpx` was removed",
    ),
    ("`old_sum`", "n.py", "old_sum = 1", '"""Was old_sum."""\nx = 1  # old_sum', "`old_sum` was removed"),
    ("`oldSum`", "o.js", "const oldSum = 1", "/* oldSum */\n// oldSum", "`oldSum` was removed"),
    ("`inChangelog`", "p.js", "const inChangelog = 1", "", "`inChangelog` was removed"),
    ("`inLockFile`", "q.js", "const inLockFile = 1", "", "`inLockFile` was removed"),
    ("Never call `flush_all()`", "r.py", "def flush_all(): pass", "", "`flush_all` was removed"),
    ("`tmp_key` is deleted at logout", "s.py", "tmp_key = 1", "", "`tmp_key` was removed"),
    # Still there.
    ("`movedAway`", "t.js", "const movedAway = 1", "", ""),
    ("`afterGlob`", "u.js", "const afterGlob = 1", "x('a/*'); afterGlob(); y('*/b')", ""),
    ("`in_query`", "v.py", "in_query = 1", 'run(\n    """select in_query"""\n)', ""),
    ("Pass --dry-run", "w.js", "help('--dry-run')", "const args = { dryRun: { type: 'boolean' } }", ""),
    # Never the repository's.
    ("Mind `limit`, and GitHub", "x.py", "call(limit, 'GitHub')", "", ""),
    ("```js\nconst sampleUser = 1\n```", "y.js", "const sampleUser = 1", "", ""),
    ("See lib/tax_rates.py", "z.py", "import tax_rates", "", ""),
    # It knows.
    ("`get_a` and `get_b` were removed", "aa.py", "get_a = get_b = 1", "", ""),
    ("We dropped the `get_c` helper", "ab.py", "get_c = 1", "", ""),
    ("Use fetch instead of `get_d`", "ac.py", "get_d = 1", "", ""),
    ("`get_e` → `get_f`", "ad.py", "get_e = load(1)", "get_f = load(1)", ""),
    ("We renamed `get_g` to `get_h`", "ae.py", "get_h = 2", "", "`get_h` was removed"),
]
LATER = {"CHANGELOG.md": "inChangelog", "pnpm-lock.yaml": "inLockFile: 1", "else.js": "let movedAway"}


def saying(body):
    return Memory(workspace_id=None, title="", body=body)


def ask(git, anchors):
    commit, fields = git.commit("HEAD"), ("kind", "name", "since", "state", "witness", "files")
    asked = [{field: getattr(one, field) for field in fields} for one in anchors]
    for anchor, answer in zip(anchors, looking.check(git, commit, git.files(commit), asked, ""), strict=True):
        vars(anchor).update(answer, since=commit)


@pytest.mark.parametrize("was_synced_before", [True, False])
def test_a_name_is_gone_when_the_code_had_it_and_has_it_no_more(tmp_path, was_synced_before):
    checkout = Checkout.create(tmp_path)
    since = checkout.commit({path: before for _, path, before, _, _ in CASES}, push=False)
    git, memories = Git(str(checkout.folder)), [saying(case[0]) for case in CASES]
    anchors = [
        [
            NameAnchor(workspace_id=None, kind=kind, name=name, since=since)
            for kind, name in names.in_memory(one)
        ]
        for one in memories
    ]
    everything = [anchor for some in anchors for anchor in some]
    if was_synced_before:
        ask(git, everything)
    commit = checkout.commit({path: after for _, path, _, after, _ in CASES} | LATER, push=False)
    checkout.commit({"later.py": "pass"}, push=False)
    ask(git, everything)

    told = {
        memory.body: " ".join(one.detail for one in name_anchors.findings(memory, own))
        for memory, own in zip(memories, anchors, strict=True)
    }
    assert told == {body: said and f"{said} in {commit[:7]}." for body, *_, said in CASES}


def test_no_text_and_no_file_makes_the_readers_fail():
    pieces = [
        *"`\n\"'/*#(){}[]:=<>\\ -.\0é",
        "```",
        '"""',
        "npm run ",
        "make ",
        "--a-b",
        "def a_b",
        "a_b",
        "was ",
    ]
    choose = random.Random(1).choices
    for _ in range(300):
        text = "".join(choose(pieces, k=60))
        memory = saying(text)
        found = names.in_memory(memory)
        assert all(names.FORMAT.fullmatch(name.text) and name.text in text for name in found)
        for path in ("a.py", "a.ts", "package.json", "Makefile", "go.mod"):
            source = Source(path, text.encode())
            assert not any(source.has(Name(name.kind, name.text + "zz")) for name in found)
