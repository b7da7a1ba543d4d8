"""Numbers, in figures or words, brought to one unit so that 90 s equals a minute and a half."""

import re

from memories.conflicts.judge.text.values import Value

MINUTE, HOUR, DAY = 60, 3600, 86400

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMERALS = {
    word: number for number, word in enumerate(f"{_ONES} sixteen seventeen eighteen nineteen".split())
}
NUMERALS |= {word: 20 + 10 * index for index, word in enumerate(_TENS)}
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9}

UNITS = {
    name: (kind, factor)
    for kind, factor, names in [
        ("duration", 0.001, "ms millisecond millis"),
        ("duration", 1, "s sec second"),
        ("duration", MINUTE, "m min minute"),
        ("duration", HOUR, "h hr hour"),
        ("duration", DAY, "d day night"),
        ("duration", 7 * DAY, "w wk week"),
        ("duration", 14 * DAY, "fortnight"),
        ("duration", 30 * DAY, "month"),
        ("duration", 90 * DAY, "quarter"),
        ("duration", 365 * DAY, "yr year"),
        ("size", 1, "byte"),
        ("size", 2**10, "kb kib ki kilobyte"),
        ("size", 2**20, "mb mib mi meg megabyte mebibyte"),
        ("size", 2**30, "gb gib gi g gig gigabyte gibibyte"),
        ("size", 2**40, "tb tib terabyte"),
        ("share", 1, "% percent"),
        ("money", 1, "dollar usd euro eur pound gbp"),
        ("rate", 1, "rps qps hz"),
        ("rate", 1000, "khz"),
        ("rate", 1 / MINUTE, "rpm"),
    ]
    for name in names.split()
}
WORDS = {
    "hourly": Value("duration", float(HOUR)),
    "daily": Value("duration", float(DAY)),
    "nightly": Value("duration", float(DAY)),
    "weekly": Value("duration", 7.0 * DAY),
    "fortnightly": Value("duration", 14.0 * DAY),
    "monthly": Value("duration", 30.0 * DAY),
    "quarterly": Value("duration", 90.0 * DAY),
    "yearly": Value("duration", 365.0 * DAY),
    "annually": Value("duration", 365.0 * DAY),
    "forever": Value("duration", float("inf")),
    "indefinitely": Value("duration", float("inf")),
    "twice": Value("number", 2.0),
    "single": Value("number", 1.0),
    "midnight": Value("time", 0.0),
    "noon": Value("time", 12.0),
}


def _either(words: list[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_NUMERAL = _either([*NUMERALS])
_MULTIPLE = _either([*MULTIPLES])
_PERIOD = "second|minute|hour|day|night|week|fortnight|month|quarter|year"
QUANTITY = re.compile(
    rf"""
    (?P<currency>[$€£])?
    (?: (?P<figures>\d{{1,12}}(?:[,_]\d{{3}}){{0,4}}(?:\.\d{{1,6}})?)
      | (?P<numerals>(?:{_NUMERAL})(?:[- ](?:{_NUMERAL}))?)
      | (?P<fraction>half(?:\ an?)?|(?:a\ )?quarter\ of\ an?)
      | (?P<article>(?:once\ )?(?:an?|every|each|per)(?:\ full)?) )
    (?:\ ?(?P<multiple>{_MULTIPLE})\b)?
    (?:[- ]?(?:(?:business|working|calendar)\ )?(?P<unit>{_either([*UNITS])})s?)?
    (?P<half>\ and\ a\ half)?
    (?:x|st|nd|rd|th|px|pt|dp)?(?!\w|\.\d)
    (?:(?:\ ?(?!for)[a-z]{{3,12}})?(?:\ (?:per|an?|every|each)\ |/)(?P<period>{_PERIOD}|sec|min|s|h)\b)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?\ ?([ap])\.?m\b|(\d\d?):(\d\d)\b", re.IGNORECASE | re.ASCII)


def read_quantity(text: str, start: int) -> tuple[Value, int] | None:
    """The quantity that begins at `start`, and where it ends."""
    if match := CLOCK.match(text, start):
        return _time(match), match.end()
    match = QUANTITY.match(text, start)
    if match is None or not _is_quantity(match):
        return None
    kind, factor = UNITS.get((match["unit"] or "").lower(), ("money" if match["currency"] else "number", 1))
    amount = _amount(match) * factor
    if match["period"] and kind == "number":
        kind, amount = "rate", amount / UNITS.get(match["period"].lower(), ("", 1))[1]
    return Value(kind, amount), match.end()


def _is_quantity(match: re.Match[str]) -> bool:
    """Spelled out, "a minute" is one; "a", "as", "tens" and "a second attempt" are not."""
    unit = (match["unit"] or "").lower()
    if match["figures"]:
        return True
    if match["numerals"]:
        return not unit or len(unit) > 1
    return bool(match["multiple"]) or (len(unit) > 2 and match[0].lower() != "a second")


def _amount(match: re.Match[str]) -> float:
    if match["figures"]:
        amount = float(match["figures"].replace(",", "").replace("_", ""))
    elif match["numerals"]:
        amount = sum(NUMERALS.get(word, 0) for word in re.split("[- ]", match["numerals"].lower()))
    elif match["fraction"]:
        amount = 0.5 if match["fraction"].lower().startswith("half") else 0.25
    else:
        amount = 1
    return (amount + (0.5 if match["half"] else 0.0)) * MULTIPLES.get((match["multiple"] or "").lower(), 1)


def _time(match: re.Match[str]) -> Value:
    hour, minute = int(match[1] or match[4]), int(match[2] or match[5] or 0)
    if match[3]:
        hour = hour % 12 + (12 if match[3].lower() == "p" else 0)
    return Value("time", hour + minute / 60)
