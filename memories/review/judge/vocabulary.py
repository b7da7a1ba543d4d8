"""Which words carry a subject, and which of them mean the same."""

import re
from functools import lru_cache

from Stemmer import Stemmer


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FUNCTION_WORDS = words("""
    a about above across actually after again against all almost along already also although altogether always
    am an and another any anybody anymore anyone anything anyway anywhere are around as at away back be because
    been before being below between both but by can cannot could currently did directly do does doing done down
    during each either else enough entirely even ever every everybody everyone everything everywhere exactly far
    few first for from full fully further had has have having he here how however i if in inside instead into is
    it its itself just last later least less like longer many may me might more most much must my neither never
    new next no nobody none nor not nothing now of off often old on once one ones only onto or other others
    otherwise our ours out over own past per please plain plus rather really right roughly same shall she should
    simply since so some someone something still straight such than that the their them themselves then there
    these they this those though through throughout to today too under unless until up upon us usually very via
    was we well were what whatever when whenever where whether which while who whole whose why will with within
    without would yet you your yourself
""")

# Verbs and nouns that fit any subject, and so say little about which one is meant.
LIGHT_WORDS = words("""
    accept add agree allow apply ask become bring call carry case change check choose come configure convention
    create current decide decision default end ensure expect find fine fix follow get give go going gone good got
    handle happen hold include keep know land leave let listen live long look made make matter mean move need
    note ok pass pick place point policy prefer put reach remember return rule run safe say see send sent serve
    set setting settle ship sit stand standard start stay support sure take team tell thing time told took try
    turn use value want way went work write written
""")

SYNONYMS = """
    expire expiry expiration ttl lifetime valid validity lasts lifespan
    retain retention kept purge prune
    limit cap maximum max ceiling quota exceed
    minimum min floor
    retry attempt reattempt resend
    timeout deadline
    delete remove erase wipe
    deploy deployment release rollout
    database db
    config configuration
    repo repository
    auth authentication authenticate login
    approve approval reviewer review signoff
    own owner ownership owns maintain maintainer responsible belong
    store storage save persist
    doc documentation
    app application
    kubernetes k8s
    dependency package
    require mandatory compulsory requirement needs optional
    enable disable activate deactivate
    parallel concurrent concurrently concurrency parallelism simultaneous
    character char column
    size large larger big bigger
    secret credential
    customer client tenant
    money monetary amount price
    edit modify
    rotate rotation
    log logging
    backup snapshot
"""

# Set phrases, rewritten to one word before anything else is read.
PHRASES = {
    r"\bcan['’]t\b|\bcannot\b|\bwon['’]t\b": "can not",
    r"n['’]t\b": " not",
    r"['’](?:s|re|ve|ll|d|m)\b": "",
    r"\]\([^)\s]{0,300}\)|\*\*": "",
    r"\be\.g\.|\bfor (?:example|instance)\b|\bsuch as\b|\blet say\b": "suppose",
    r"\b(?:(?:no|not|never) (?:be |go )?(?:more|longer|larger|bigger|later|higher) than|(?:not|never) exceed|at most)\b": "max",
    r"\b(?:(?:no|not) (?:fewer|less) than|at least)\b": "min",
    r"\bnot (?:only|just)\b|\b(?:not|never) forget\b|\bno matter\b|\bor not\b": "also",
    r"\b(?:instead of|rather than|as opposed to|in place of)\b": ", not",
    r"\bin favou?r of\b": "; now",
    r"\bno longer\b|\bno more\b": "now not",
    r"(?<!is )(?<!are )(?<!be )\bused to\b|\bat first\b|\bback then\b|\bat the time\b|\bin the past\b": "formerly",
    r"\b(?:these days|from now on|going forward|nowadays)\b": "now",
    r"\b(?:turn|switch)(?:ed|s)? off\b|(?<=\bis )off\b|(?<=\bare )off\b|(?<=\bstays )off\b|\boff(?= by default)": "disabled",
    r"\b(?:turn|switch)(?:ed|s)? on\b|\bon(?= by default| in | for |[.,;]|$)": "enabled",
    r"\btim(?:es?|ed|ing)[- ]out\b|\bgives? up\b": "timeout",
    r"\bpull requests?\b|\bmerge requests?\b|\bprs\b": "PR",
    r"\bby hand\b": "manually",
    r"\bmerge commits?\b": "merge-commit",
    r"\bblue/green\b": "blue-green",
    r"\bbacked up\b": "backup",
    r"\b(?:newest|latest) first\b": "descending",
    r"\boldest first\b": "ascending",
}
_PHRASES = [(re.compile(phrase, re.IGNORECASE), word) for phrase, word in PHRASES.items()]


def simplify(sentence: str) -> str:
    text = " ".join(sentence.split())
    for phrase, word in _PHRASES:
        text = phrase.sub(word, text)
    return text


def _stem(word: str) -> str:
    # A stemmer must not be shared between threads, and costs a microsecond to make.
    return Stemmer("english", 0).stemWord(word)


_MEANINGS = {_stem(word): _stem(line.split()[0]) for line in SYNONYMS.splitlines() for word in line.split()}


@lru_cache(maxsize=20_000)
def term(word: str) -> str:
    stem = _stem(word.lower())
    return _MEANINGS.get(stem, stem)


def terms(text: str) -> frozenset[str]:
    return frozenset(map(term, text.split()))


LIGHT_TERMS = terms(" ".join(LIGHT_WORDS))
