"""Input that is nearly right, which gets much further than input that is all wrong."""

from copy import deepcopy

from hypothesis import strategies as st

AWKWARD_TEXT = [
    *(
        "",
        " ",
        "\0",
        "a\0b",
        "\ud800",
        "\u202e",
        "%",
        "\\",
        "'",
        "*",
        "/",
        "/*",
        "../..",
        "-1",
        "0",
        "²",
        "٣",
    ),
    *("9" * 30, "9" * 5_000, "T-0", "T-" + "9" * 30, "İß", "连接池", "[]", "[[1]]", "null", "{", "ﷺ" * 200),
    *(
        "0001-01-01",
        "9999-12-31",
        "0001-01-01T00:00:00+23:59",
        "0001-01-01T00:00:00Z",
        "x" * 201,
        "x " * 8_001,
    ),
    # At a limit, and too varied for PostgreSQL to compress into a row of an index.
    *("".join(chr(0x20000 + place * 7_919 % 40_000) for place in range(size)) for size in (200, 500, 1_000)),
    "token=" + "a1" * 4,
]
AWKWARD = [
    *AWKWARD_TEXT,
    *(None, True, False, 0, -1, 0.5, 2**31, 2**63, 10**400, 1e308, float("inf"), float("nan")),
    *([], {}, [None], [[]], [{}], ["\0"], [1.5], {"": None}, {"\0": "\ud800"}),
]
TEXT = st.sampled_from(AWKWARD_TEXT) | st.text(st.characters(exclude_categories=()), max_size=40)
VALUES = st.sampled_from(AWKWARD) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def mutated(draw, sample):
    """The JSON value with one or two of its parts replaced, dropped or renamed."""
    holder = [deepcopy(sample)]
    for _ in range(draw(st.integers(1, 2))):
        parent, name = draw(st.sampled_from([*_places(holder[0]), (holder, 0)]))
        change = draw(st.sampled_from(["replace", "replace", "replace", "drop", "rename"]))
        if change == "replace" or not isinstance(parent, dict):
            parent[name] = deepcopy(draw(VALUES))
        elif change == "rename":
            parent[draw(TEXT)] = parent.pop(name)
        else:
            del parent[name]
    return holder[0]


@st.composite
def spliced(draw, sample, pieces):
    """The text or bytes with a few stretches replaced by one of the pieces."""
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(sample)))
        sample = sample[:start] + draw(pieces) + sample[start + draw(st.integers(0, 12)) :]
    return sample


@st.composite
def repeated(draw, pieces, length):
    """A start, a few pieces over and over up to the length, and an end that may spoil a match."""
    start, unit, end = (
        "".join(draw(st.lists(st.sampled_from(pieces), min_size=least, max_size=4))) for least in (0, 1, 0)
    )
    return start + unit * ((length - len(start + end)) // len(unit)) + end


def _places(value):
    names = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for name in names:
        yield value, name
        yield from _places(value[name])
