import pytest

from memories.views.formatting import plain


@pytest.mark.parametrize(
    ("source", "snippet"),
    [
        ("Steps:\n\n- one\n  * **two**\n- [x] three\n\n---\n> Quoted", "Steps: one two three Quoted"),
        ("| Name | Use |\n|:--|---|\n| `ls` | a \\| b |", "Name Use ls a | b"),
        ("Run `ps | head` - with\n--force or\n-1", "Run ps | head - with --force or -1"),
        ("1. Edit __init__.py\n2. See [it](a(b).md)", "1. Edit __init__.py 2. See it"),
        ("~~~sh\n# list\nls src/**/*.py\n~~~", "# list ls src/**/*.py"),
    ],
)
def test_a_snippet_has_the_words_without_the_layout(source, snippet):
    assert plain(source) == snippet
