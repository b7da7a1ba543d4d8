import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.drift import mentions, paths
from memories.drift.resolve import Resolver
from memories.models import Memory

FILES = [
    *("README.md", "Makefile", ".env.example", "package.json", "docs/Getting started.md", "docs/部署.md"),
    *("api/index.ts", "api/users/list.ts", "api/lib/node.js", "api/lib/retry.ts", "api/package.json"),
    *("web/index.ts", "web/app/(shop)/[id]/page.tsx", "web/scripts/record.ts", "py/__init__.py"),
]


def resolve(body, declared=()):
    by_name = {}
    for path in [*FILES, *paths.folders_of(FILES)]:
        by_name.setdefault(paths.name_of(path), []).append(path)
    memory = Memory(workspace_id=None, title="", body=body, repo="acme/shop", paths=list(declared))
    return Resolver(by_name, memory.repo).resolve_all(mentions.in_memory(memory))


def named(body, declared=()):
    return sorted(set(resolve(body, declared).values()))


@pytest.mark.parametrize(
    "text",
    [
        "See `api/lib/retry.ts`.",
        "It is in api/lib/retry.ts.",
        "(api/lib/retry.ts), and so on",
        "**retry.ts** does it",
        "_api/lib/retry.ts_ does it",
        "[the helper](./api/lib/retry.ts#L4)",
        "[the helper](../api/lib/retry.ts)",
        "api/lib/retry.ts:41:7: error",
        "`lib/retry.ts:41-50`",
        "run `node lib/retry.ts --fast`",
        r"open api\lib\retry.ts",
        r"at C:\Users\ann\shop\api\lib\retry.ts:3",
        "at /home/ann/code/shop/api/lib/retry.ts:3",
        'File "/srv/api/lib/retry.ts", line 3',
        "$ROOT/api/lib/retry.ts",
        "@api/lib/retry.ts",
        "shop/api/lib/retry.ts",
        "API/Lib/Retry.ts",
        "詳細はapi/lib/retry.tsを参照",
        "https://github.com/acme/shop/blob/main/api/lib/retry.ts#L3",
        "https://gitlab.example/acme/shop/-/blob/main/api/lib/retry.ts.",
    ],
)
def test_a_file_is_found_however_it_is_written(text):
    assert named(text) == ["api/lib/retry.ts"]


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("The Makefile builds it", "Makefile"),
        ("Copy .env.example first", ".env.example"),
        ("Read readme.md", "README.md"),
        ("Read `docs/Getting started.md`", "docs/Getting started.md"),
        ("[guide](docs/Getting%20started.md)", "docs/Getting started.md"),
        ("See docs/部署.md now", "docs/部署.md"),
        ("Edit web/app/(shop)/[id]/page.tsx now", "web/app/(shop)/[id]/page.tsx"),
        ("py/__init__.py is empty", "py/__init__.py"),
        ("Everything in api/users/ is public", "api/users/"),
        ("Everything in `docs` is public", "docs/"),
        ("Lint api/lib/**/*.ts", "api/lib/"),
        ("Bump package.json", "package.json"),
    ],
)
def test_unusual_paths_and_folders_are_found(text, path):
    assert named(text) == [path]


@pytest.mark.parametrize(
    "text",
    [
        "We run Node.js, e.g. version 20.1",
        "GET /api/users returns them",
        "The docs and the api are public",
        "It compiles to dist/api/lib/retry.ts",
        "at /srv/node_modules/api/lib/retry.ts",
        "Look at index.ts",
        "Each packages/*/README.md",
        "Your own ~/package.json",
        "https://example.com/api/lib/retry.ts",
        "https://github.com/other/project/blob/main/README.md",
        "https://github.com/acme/shop/blob/0c5e691bf4b0/README.md",
        "dist/\n└── retry.ts",
    ],
)
def test_what_only_looks_like_one_of_the_repositorys_paths_is_not_one(text):
    assert named(text) == []


def test_an_ambiguous_name_is_read_by_the_folder_named_before_it():
    assert named("In `web/`, start at `index.ts`.") == ["web/", "web/index.ts"]
    assert named("Start at `index.ts`.", ["api/users/list.ts", "api"]) == [
        "api/",
        "api/index.ts",
        "api/users/list.ts",
    ]


@pytest.mark.parametrize(
    "tree",
    [
        "my-project/\n├── api/   # server\n│   └── index.ts\n└── web/\n    └── index.ts  # client",
        ".\n|-- api\n|   `-- index.ts\n`-- web\n    `-- index.ts",
        "- `api/`\n  - `index.ts`: the server\n- **web/**\n  - index.ts",
        "api/\n\tindex.ts\nweb/\n\tindex.ts",
    ],
)
def test_a_tree_says_which_namesake_is_meant(tree):
    assert named(tree) == ["api/", "api/index.ts", "web/", "web/index.ts"]


def test_an_entry_drawn_a_level_too_deep_is_still_found():
    assert "web/scripts/record.ts" in named("web/\n└── app/\n    └── scripts/\n        └── record.ts")


def test_declared_paths_may_have_lines_and_patterns():
    assert named("", ["api/index.ts:12", "web/scripts/*.ts", "nowhere.py"]) == [
        "api/index.ts",
        "web/scripts/",
    ]


PIECES = [*FILES, *'/\\`[]()<>.*_@~$%:#"\n ', "├── ", "│   ", "../", "](", "%00", "https://", "api/", "shop"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_whatever_is_found_is_in_the_text_and_in_the_repository_and_overlaps_nothing(text):
    end = 0
    for mention, path in resolve(text).items():
        assert text[mention.start : mention.end] == mention.written
        assert path in FILES or path in paths.folders_of(FILES)
        assert mention.start >= end
        end = mention.end


@settings(max_examples=30)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_no_text_at_the_limit_takes_long(piece):
    started = time.process_time()
    resolve(piece * (16_000 // len(piece)))
    assert time.process_time() - started < 2
