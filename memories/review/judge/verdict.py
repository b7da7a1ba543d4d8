"""The decision itself."""

from memories.review.judge.claims import Reading, terms_of
from memories.review.judge.clashes import clashes
from memories.review.judge.notes import Finding, Note, Relation
from memories.review.judge.vocabulary import LIGHT_TERMS

NEIGHBOURS = 8
MIN_SIMILARITY = 0.82


def judge(a: Note, b: Note, similarity: float) -> Finding | None:
    if similarity < MIN_SIMILARITY or (a.repo and b.repo and a.repo != b.repo):
        return None
    first, second = Reading(a), Reading(b)
    if (a.title, a.body) == (b.title, b.body):
        return Finding(Relation.REPEAT, "the same advice", a.title, b.title)
    for own, other in ((first, second), (second, first)):
        for rule in (claim for claim in own.claims if claim.is_central):
            for clash in clashes(rule, own, other):
                subject = rule.terms - terms_of(list(clash.disputed)) - LIGHT_TERMS
                if len(subject) > 1 and subject <= clash.other.terms | clash.other.nearby_terms:
                    pair = [rule.sentence, clash.other.sentence]
                    return Finding(Relation.CONFLICT, clash.kind, *(pair if own is first else pair[::-1]))
    if similarity > 0.97 and first.held_values == second.held_values:
        return Finding(Relation.REPEAT, "the same advice", a.title, b.title)
    return None
