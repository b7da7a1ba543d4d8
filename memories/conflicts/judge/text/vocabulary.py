"""Which words carry a subject, and which of them mean the same."""

from functools import lru_cache

from Stemmer import Stemmer


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("the a an our only always their its")
FUNCTION_WORDS = words("""
    a about above across actually after again against all almost along already also although altogether
    always am an and another any anybody anymore anyone anything anyway anywhere are around as at away back
    be because been before being below between both but by can cannot could currently did directly do does
    doing done down during each either else enough entirely even ever every everybody everyone everything
    everywhere exactly far few first for from full fully further had has have having he here how however i
    if in inside instead into is it its itself just last later least less like longer many may me might more
    most much must my neither never new next no nobody none nor not nothing now of off often old on once one
    ones only onto or other others otherwise our ours out over own past per please plain plus rather really
    right roughly same shall she should simply since so some someone something still straight such than that
    the their them themselves then there these they this those though through throughout to today too under
    unless until up upon us usually very via was we well were what whatever when whenever where whether
    which while who whole whose why will with within without would yet you your yourself
""")

# Verbs and nouns that fit any subject, and so say little about which one is meant.
LIGHT_WORDS = words("""
    accept add agree allow apply ask become bring call carry case change check choose come configure
    convention create current decide decision default end ensure expect find fine fix follow get give go
    going gone good got handle happen hold include keep know land leave let listen live long look made make
    matter mean move need note ok pass pick place point policy prefer put reach remember return rule run
    safe say see send sent serve set setting settle sit stand standard start stay support sure take team
    tell thing time told took try turn use value want way went work write written
""")

# Cut short, stems also join "processor" with "processing".
STEM_LENGTH = 7

# One line, one meaning. "Optional" and "disable" are here because the stance supplies their "not".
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
    idle inactive inactivity
    start begin kick
    email mail
    link url
    poll pull fetch
    java jdk
    key field property
    user person people
    error exception
    threshold gate
    frequency interval cadence schedule
    encrypt encryption
    folder directory
    deep depth deeper
    image photo picture
"""


def _stem(word: str) -> str:
    # A stemmer must not be shared between threads, and costs a microsecond to make.
    return Stemmer("english", 0).stemWord(word)[:STEM_LENGTH]


_MEANINGS = {_stem(word): _stem(line.split()[0]) for line in SYNONYMS.splitlines() for word in line.split()}
_LIGHT_STEMS = frozenset(map(_stem, LIGHT_WORDS))


@lru_cache(maxsize=20_000)
def term(word: str) -> str:
    word = word.lower()
    stem = _stem(word)
    # "Liveness" is a subject, though its stem is not.
    if stem in _LIGHT_STEMS and word.endswith(("ness", "ment", "ance", "ive", "al", "er")):
        return word
    return _MEANINGS.get(stem, stem)


def terms(text: str) -> frozenset[str]:
    return frozenset(map(term, text.split()))


LIGHT_TERMS = terms(" ".join(LIGHT_WORDS))
