"""Edits to JSON and TOML change nothing but what they are meant to."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.client.settings import toml
from memories.client.settings.agents import McpTable
from memories.client.settings.jsonc import Document

TEXT = st.text('ab"\\/*,{}[]#\n é', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' /* a "remark", } */ ', " // a remark, ]\n"])
TABLE = McpTable({"command": "lore", "args": ["mcp"]})


def untidy(value, draw):
    if not isinstance(value, dict | list):
        return json.dumps(value)
    named = value.items() if isinstance(value, dict) else [(None, one) for one in value]
    items = [
        f"{draw(GAPS)}{'' if key is None else json.dumps(key) + ':'}{untidy(one, draw)}{draw(GAPS)}"
        for key, one in named
    ]
    inside = ",".join(items) + ("," if items and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@settings(max_examples=200)
@given(st.dictionaries(TEXT, VALUES, max_size=3), VALUES, st.data())
def test_json_keeps_its_values_and_comments_through_any_edit(content, value, data):
    text = untidy(content, data.draw)
    document = Document(text)
    assert document.root.value == content

    document.append(["hooks", "Stop"], value)
    assert document.root.value == {**content, "hooks": {"Stop": [value]}}

    for key in data.draw(
        st.permutations([key for key in content if not isinstance(content[key], dict | list)])
    ):
        document.remove([key])
        del content[key]
    document.remove(["hooks", "Stop", 0])
    assert document.root.value == content
    assert document.text.count("remark") == text.count("remark")


@given(st.dictionaries(TEXT, VALUES, min_size=1, max_size=3), st.sampled_from([None, 2, 4, "\t"]))
def test_tidy_json_comes_back_byte_for_byte(content, indent):
    text = json.dumps(content, indent=indent)
    document = Document(text)

    document.put(["servers", "teamlore"], {"args": ["mcp"]})
    assert document.text == json.dumps({**content, "servers": {"teamlore": {"args": ["mcp"]}}}, indent=indent)

    document.remove(["servers", "teamlore"])
    assert document.text == text


@pytest.mark.parametrize(
    "text", ["[]", "{", '{"a" 1}', '{"a": 1 "b": 2}', "{} {}", "{1: 2}", "{} /* open", "{,}"]
)
def test_broken_json_is_refused(text):
    with pytest.raises(ValueError, match=r"line 1|not a JSON object"):
        Document(text)


SNIPPETS = [
    '[mcp_servers.other]\ncommand = "lore" # [mcp_servers.teamlore]\n',
    "[a]\ntext = '''\n[mcp_servers.teamlore]\ncommand = \"lore\"\n'''\n",
    '[b]\ntext = """a \\""" quote\n[mcp_servers.teamlore]\n""""\n',
    '[c]\nlist = [\n  ["mcp_servers"], # ]\n  { x = "}" },\n]\n',
    "[[d]]\n'a.b' . c = 1979-05-27T07:32:00Z\n\n",
    "# A remark's end\n",
]


@given(st.lists(st.sampled_from(SNIPPETS), unique=True), st.sampled_from(["\n", "\r\n"]))
def test_toml_gains_one_table_and_comes_back_byte_for_byte(snippets, newline):
    text = "".join(snippets).replace("\n", newline)
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})["teamlore"] = TABLE.settings

    added = TABLE.added(text, force=False)

    assert tomllib.loads(added) == expected
    assert TABLE.added(added, force=False) == added
    assert TABLE.removed(added) == text


@pytest.mark.parametrize("has_tomllib", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "a = [1,\n",
        'a = "open\n',
        "[table\n",
        "a =\n",
        "words\n",
        "mcp_servers = {}",
        "[mcp_servers]\nteamlore.url = 'x'",
    ],
)
def test_toml_that_cannot_safely_be_added_to_is_refused(text, has_tomllib, monkeypatch):
    if not has_tomllib:
        monkeypatch.setattr(toml, "sys", type("Python", (), {"version_info": (3, 9)}))

    with pytest.raises(ValueError, match=r"line|end of document"):
        TABLE.added(text, force=True)
