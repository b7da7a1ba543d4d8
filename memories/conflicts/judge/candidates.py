"""The few pairs of claims in two notes that are worth weighing."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from itertools import islice

from memories.conflicts.judge.clashes import Clash, Kind, clashes
from memories.conflicts.judge.repositories import has_outside_subject
from memories.conflicts.judge.subject import match
from memories.conflicts.judge.text.claims import includes
from memories.conflicts.judge.text.reading import Reading, Side
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS

# These bound the work on two huge notes. Rules are compared before details, so it is details that are cut.
MOST_COMPARISONS = 1000
MOST_CLASHES = 2000
MOST_SHOWN = 8
MOST_UNSHOWN = 4


def candidates(first: Reading, second: Reading) -> list[Clash]:
    """The best clashes that the words show, and the claims that come closest without showing one."""
    compared = list(islice(_comparisons(first, second), MOST_COMPARISONS))
    shown = islice((clash for sides in compared for clash in clashes(*sides)), MOST_CLASHES)
    unshown = (Clash(Kind.CONTRADICTION, *sides) for sides in compared if _may_contradict(*sides))
    return _best(MOST_SHOWN, shown) + _best(MOST_UNSHOWN, unshown)


def _best(count: int, found: Iterable[Clash]) -> list[Clash]:
    return nlargest(count, filter(_can_meet, found), key=match)


def _can_meet(clash: Clash) -> bool:
    return not clash.rule.reading.is_of_another_repo(clash.other.reading) or has_outside_subject(clash)


def _may_contradict(rule: Side, other: Side) -> bool:
    shared = (rule.claim.terms & other.claim.sentence.terms) - LIGHT_TERMS
    if not (shared and rule.reading.is_short and rule.claim.is_current) or other.is_label:
        return False
    return not (_is_echoed(rule, other) or _is_echoed(other, rule) or _give_the_same_figures(rule, other))


def _is_echoed(side: Side, opponent: Side) -> bool:
    """A sentence that both notes have word for word is not what they disagree on."""
    return side.claim.sentence.text in opponent.reading.note.body


def _give_the_same_figures(rule: Side, other: Side) -> bool:
    """The inference model cannot convert units, so it is not asked about what the rules know to agree."""
    ours, theirs = ([token for token in side.claim.values if token.is_figure] for side in (rule, other))
    is_alike = len(ours) == len(theirs) and bool(rule.claim.denied) == bool(other.claim.denied)
    return bool(ours) and is_alike and all(includes(theirs, token) for token in ours)


def _comparisons(first: Reading, second: Reading) -> Iterator[tuple[Side, Side]]:
    for own, other in ((first, second), (second, first)):
        for rule in own.rules:
            yield from ((Side(own, rule), Side(other, claim)) for claim in other.claims)
    if not any(reading.is_short or reading.is_tutorial for reading in (first, second)):
        for detail in first.claims:
            terms = detail.terms - LIGHT_TERMS
            close = (claim for claim in second.claims if len(terms & claim.terms) > 1)
            yield from ((Side(first, detail), Side(second, claim)) for claim in close)
