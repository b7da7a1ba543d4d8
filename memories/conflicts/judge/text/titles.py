"""Whether a title states something ("Retry on 503") or only names a subject ("Friday deploys")."""

from memories.conflicts.judge.text.claims import Claim
from memories.conflicts.judge.text.mood import DETERMINERS, PRESENT, Mood
from memories.conflicts.judge.text.values import MEASURES
from memories.conflicts.judge.text.vocabulary import words

FIGURES = MEASURES | {"port", "version", "address"}
VERBS = PRESENT | {"use", "uses", "prefer"}
QUESTIONS = words("how why what when where who which notes")
LINKS = words("on in to with before after through from via as by at")


def surely_states(title: Claim) -> bool:
    texts = {token.text for token in title.tokens}
    has_figure = any(token.kind in FIGURES and not token.text.endswith("ly") for token in title.tokens)
    denies = bool(title.denied) and "without" not in texts
    return bool(texts & VERBS) or has_figure or denies or (bool(title.former) and title.mood is Mood.CHANGE)


def may_state(title: Claim) -> bool:
    """A verb cannot be told from a noun, but an order has the build of one: "Flush the cache"."""
    texts = [token.text for token in title.tokens]
    if len(texts) < 3 or texts[0] in QUESTIONS or texts[0].endswith("ing") or not title.tokens[0].terms:
        return False
    return texts[1] in DETERMINERS or not LINKS.isdisjoint(texts[1:-1])
