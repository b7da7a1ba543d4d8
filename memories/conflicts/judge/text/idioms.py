"""Set phrases, rewritten to the plain words that the other rules know. They apply in this order."""

import re

SPELLING = {
    r"\]\([^)\s]{0,300}\)|\*\*": "",
    r"\b(?:can['’]t|cannot|won['’]t)\b": "can not",
    r"n['’]t\b": " not",
    r"\b(it|that|there)['’]s\b": r"\1 is",
    r"['’]re\b": " are",
    r"['’]ve\b": " have",
    r"['’](?:s|ll|d|m)\b": "",
    r"`([\w.-]{1,80})(?: ?= ?|: )[\"']?([^`\"']{1,80})[\"']?`": r"`\1` is `\2`",
    r"(?<=\w) ?= ?(?=\w)": " is ",
}
BOUNDS = {
    r"\b(?:(?:came|went|is|are) down|went up) to(?= \d)": "changed to",
    r"\b(?:no|not|never) (?:be |go )?(?:more|longer|larger|bigger|later|higher) than\b": "max",
    r"\b(?:(?:not|never) exceed|at most|up to(?= [\d$€£]))\b": "max",
    r"\b(?:(?:no|not) (?:fewer|less) than|at least)\b": "min",
}
TIME = {
    r"\be\.g\.|\bfor (?:example|instance)\b|\bsuch as\b|\blet say\b": "suppose",
    r"(?<!is )(?<!are )(?<!be )\bused to\b|\b(?:at first|back then|at the time|in the past)\b": "formerly",
    r"\b(?:these days|from now on|going forward|nowadays)\b": "now",
    r"\bno (?:longer|more)\b": "now not",
    r"\bin favou?r of\b": "; now",
    r"\b(?:(?:gave|given) up on|(?:got|gotten) rid of|(?:ripped|phased|tore) out|shut down)\b": "retired",
    r"\b(?:was|were|been) (?:turned|switched) off\b": "was retired",
    r"\b(?:is history|now returns (?:a )?4(?:04|10))\b": "was retired",
    r"\b(was|were|been) deleted\b": r"\1 removed",
    r"\b(is|are) considered\b": r"\1",
    r"\b(?:was|were|we) (?:left|kept)( .{0,40})? at\b": r"is\1 at",
    r"\bwe (?:set|made|gave|put)\b": "we now set",
    r"\b(?:looked (?:at|into)|talked about|discussed|evaluated)\b": "considered",
    r"\bis being (?=removed|retired|replaced)": "was ",
    r"\bis where we\b": "is our",
}
POLARITY = {
    r"\b(?:not (?:only|just)|(?:not|never) forget|no matter|or not)\b": "also",
    r"\b(?:instead of|rather than|as opposed to|in place of)\b": ", not",
    r"\b(?:turn|switch)(?:ed|s)? off\b|\boff(?= by default)": "disabled",
    r"\b(is|are|stays?|be|to) `?(?:off|false)\b`?(?!-)": r"\1 disabled",
    r"\b(?:turn|switch)(?:ed|s)? on\b|\bon(?= by default| in | for |[.,;]|$)": "enabled",
    r"\b(is|are|stays?|be|to) `?true\b`?": r"\1 enabled",
    r"\b(?:exclud(?:ing|es?)|omits?)\b": "not include",
    r"\b(?:rejects?|refuses?|denies|deny|disallows?)(?= \w)(?! .{0,40}(?:than|over|above))": "not allow",
    r"\bcase[- ]insensitive(?:ly)?\b": "not case-sensitive",
    r"\bun(?=(?:encrypted|compressed|signed|pinned|authenticated)(?:[.,;]|$))": ", not ",
    r"\bblocked by\b": "blocking",
    r"\bstateless\b": "not stateful",
    r"\b(is|are|be) (?:non-|im(?=mutable)|in(?=compatible|valid|secure))": r"\1 not ",
    r"\b(is|are|be) un(?!changed|affected|touched|related|available)(?=\w{3,20}(?:ed|able)\b)": r"\1 not ",
}
COMPOUNDS = {
    r"\btim(?:es?|ed|ing)[- ]out\b|\bgives? up(?= after)": "timeout",
    r"\b(?:pull|merge) requests?\b|\bprs\b": "PR",
    r"\b(?:log|sign)(?:s|ged|ed)?[- ]in\b": "login",
    r"\bon[- ]call\b": "oncall",
    r"\bhmac-": "hmac ",
    r"\bbacked up\b": "backup",
    r"\bby hand\b": "manually",
    r"\bmerge commits?\b": "merge-commit",
    r"\bfails? (open|closed)\b": r"fail-\1",
    r"\b(soft|hard) delet": r"\1-delet",
    r"\bblue/green\b": "blue-green",
    r"\b(?:newest|latest) first\b": "descending",
    r"\boldest first\b": "ascending",
    r"\blocal time(?: ?zone)?\b": "local-time",
    r"\b(github|gitlab|google|new) (actions|ci|docs|relic)\b": r"\1-\2",
}
_REWRITES = [
    (re.compile(phrase, re.IGNORECASE), plain)
    for phrase, plain in (SPELLING | BOUNDS | TIME | POLARITY | COMPOUNDS).items()
]


def simplify(sentence: str) -> str:
    text = " ".join(sentence.split())
    for phrase, plain in _REWRITES:
        text = phrase.sub(plain, text)
    return text
