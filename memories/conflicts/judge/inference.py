"""What the inference model makes of a clash. Each question costs about a tenth of a second."""

from collections.abc import Iterator

from memories.conflicts.judge.clashes import Clash
from memories.conflicts.judge.signals import Signals
from memories.conflicts.judge.text.reading import Side
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS
from memories.embeddings.nli import InferenceModel

# Brings log-odds to about the range of the other signals.
SCALE = 5


def inferences(clash: Clash, reasoner: InferenceModel) -> Iterator[Signals]:
    """One answer at a time, the most telling first, so that a hopeless clash can be dropped early."""
    rule, other = clash.rule, clash.other
    ours, theirs = _passage(rule, other), _passage(other, rule)
    yield {"other contradicts rule": reasoner.infer(theirs, _statement(rule)).contradiction / SCALE}
    yield {"rule contradicts other": reasoner.infer(ours, _statement(other)).contradiction / SCALE}
    # The model takes two statements about different things for a contradiction, so it is asked that too.
    about = [reasoner.infer(theirs, _subject(rule)).entailment]
    if other.reading.is_short:
        about.append(reasoner.infer(ours, _subject(other)).entailment)
    yield {"same subject": sum(about) / len(about) / SCALE}


def _statement(side: Side) -> str:
    """A title is too terse to reason about, and the body's first sentence usually spells it out."""
    is_spelled_out = side.claim.sentence is side.reading.title and side.reading.topic - LIGHT_TERMS
    return side.reading.gist if is_spelled_out else side.claim.sentence.text


def _subject(side: Side) -> str:
    return f"This is about {side.reading.title.text or side.reading.gist}."


def _passage(side: Side, opponent: Side) -> str:
    """All of a short note; of a long one, the title, the claim and the sentence next most to the point."""
    reading, own = side.reading, side.claim.sentence
    sentences = list(dict.fromkeys(claim.sentence for claim in reading.body))
    if not reading.is_short:
        wanted = opponent.reading.terms - LIGHT_TERMS
        current = {claim.sentence for claim in reading.body if claim.is_current}
        ranked = sorted(
            sentences, key=lambda one: (one is not own, -len(wanted & one.terms) - (one in current))
        )
        sentences = [sentence for sentence in sentences if sentence in ranked[:2]]
    body = " ".join(sentence.text for sentence in sentences)
    return body if body.startswith(reading.title.text) else f"{reading.title.text}. {body}"
