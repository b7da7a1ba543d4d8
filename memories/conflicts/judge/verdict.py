"""The decision itself."""

from functools import lru_cache

from memories.conflicts.judge.conflicts import may_lay_down, surest_clash
from memories.conflicts.judge.notes import Finding, Note, Relation
from memories.conflicts.judge.repeats import SIMILARITY, is_repeat
from memories.conflicts.judge.text.reading import Reading

NEIGHBOURS = 20
# Low, because one sentence buried in a long account barely moves its vector.
MIN_SIMILARITY = 0.72

# A new memory is judged against all its neighbours in a row, and the next has many of the same.
_read = lru_cache(maxsize=64)(Reading)


def least_similarity(note: Note) -> float:
    """Below this, no neighbour is worth fetching. Pasted code can only be a repeat."""
    return MIN_SIMILARITY if may_lay_down(_read(note)) else SIMILARITY


def judge(a: Note, b: Note, similarity: float) -> Finding | None:
    """`similarity` is the best cosine between a window of one note and a window of the other."""
    if b < a:
        # One order for both ways of asking, so that the answers cannot differ.
        finding = judge(b, a, similarity)
        return finding and Finding(finding.relation, finding.kind, finding.second, finding.first)
    if similarity < MIN_SIMILARITY:
        return None
    first, second = _read(a), _read(b)
    is_copy = (a.title, a.body.split()) == (b.title, b.body.split())
    if not is_copy and (clash := surest_clash(first, second, similarity)):
        ours, theirs = (clash.rule, clash.other) if clash.rule.reading is first else (clash.other, clash.rule)
        return Finding(
            Relation.CONFLICT, clash.kind.value, ours.claim.sentence.text, theirs.claim.sentence.text
        )
    if not first.is_of_another_repo(second) and (is_copy or is_repeat(first, second, similarity)):
        return Finding(Relation.REPEAT, "the same advice", first.gist, second.gist)
    return None
