"""What the words of two notes tell for and against a clash, as numbers for `weights.py` to weigh."""

from memories.conflicts.judge.clashes import Clash, Kind, is_answered
from memories.conflicts.judge.doubts import doubt, match_needed
from memories.conflicts.judge.scope import differ_in_scope
from memories.conflicts.judge.subject import match
from memories.conflicts.judge.text.claims import includes
from memories.conflicts.judge.text.mood import Mood
from memories.conflicts.judge.text.reading import Reading, Side
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS, words

Signals = dict[str, float]

USUAL_SIMILARITY = 0.87
SWEEPING = words("all every each only never always any everywhere no nothing nobody must")


def wording(clash: Clash, similarity: float) -> Signals:
    rule, other = clash.rule, clash.other
    shared = (rule.claim.sentence.terms & other.claim.sentence.terms) - LIGHT_TERMS
    return {
        "similarity": 10 * (similarity - USUAL_SIMILARITY),
        "subjects match": match(clash),
        "shared terms": min(len(shared) / 5, 1),
        "title is in the other sentence": _share_of_title(rule.reading, other.claim.sentence.terms),
        "title is in the other note": _share_of_title(rule.reading, other.reading.terms),
        "topic is missing there": _missing_topic(rule.reading, other.reading),
        "its topic is missing here": other.reading.is_short * _missing_topic(other.reading, rule.reading),
        "words show a clash": clash.kind is not Kind.CONTRADICTION,
        "clash passes every check": passes_every_check(clash, similarity),
        "scopes differ": differ_in_scope(clash),
        "doubts": doubt(clash),
        "a note holds both values": is_answered(clash),
        "rule opens its note": rule.claim.sentence is rule.reading.body[0].sentence,
        "other is an account": not other.reading.is_short,
        "other announces a change": other.claim.mood is Mood.CHANGE,
        "other is sweeping": any(token.text in SWEEPING for token in other.claim.sentence.tokens),
        "only one denies": bool(rule.claim.denied) != bool(other.claim.denied),
        **_fate_of_values(rule, other),
    }


def passes_every_check(clash: Clash, similarity: float) -> bool:
    is_close = clash.kind is not Kind.CONTRADICTION and match(clash) >= match_needed(clash, similarity)
    return is_close and not differ_in_scope(clash) and not is_answered(clash)


def genre(clash: Clash) -> Signals:
    """Whether the notes lay anything down at all."""
    return genre_as("rule", clash.rule.reading) | genre_as("other", clash.other.reading)


def genre_as(role: str, reading: Reading) -> Signals:
    signs = reading.register | {"teaches": reading.teaches}
    return {f"{role} {sign}": strength for sign, strength in signs.items()}


def _share_of_title(reading: Reading, terms: frozenset[str]) -> float:
    title = reading.title.terms - LIGHT_TERMS
    return len(title & terms) / (len(title) + 0.5)


def _missing_topic(reading: Reading, other: Reading) -> float:
    return min(len(reading.topic - LIGHT_TERMS - other.terms) / 2, 1)


def _fate_of_values(rule: Side, other: Side) -> Signals:
    mentions = {token: other.reading.mentioning(token) for token in rule.claim.values}
    kept = [any(includes(claim.stated, token) for claim in claims) for token, claims in mentions.items()]
    return {
        "other keeps the values": bool(kept) and all(kept),
        "other drops a value": any(
            includes(claim.former + claim.denied, token)
            for token, claims in mentions.items()
            for claim in claims
        ),
        "other has no figure to set against": any(token.is_figure for token in mentions)
        and not any(token.is_figure for token in other.claim.sentence.tokens),
    }
