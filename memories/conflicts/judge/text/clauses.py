"""Cuts a sentence where one statement ends and the next begins."""

from collections.abc import Iterator

from memories.conflicts.judge.text.token import Token
from memories.conflicts.judge.text.vocabulary import words

BREAKS = words("; — – - but because whereas although though however otherwise")
AFTER_COMMA = words("and so which while then since as or not never no it we they with")
AFTER_AND = words("""
    the a an we it they you i there that this no never not do does is are was were nobody nothing none now
""")
BEFORE_A_VERB = words("still only then can should must has have")
AFTER_A_VERB = words("with to on at after every for up")
OBJECTS = words("the a an its it them from")


def clauses(sentence: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    aside: list[Token] | None = None
    for index, token in enumerate(sentence):
        if token.text == "(":
            aside = aside or []
        elif token.text == ")" and aside is not None:
            # A lone value in brackets restates its neighbour; anything longer speaks for itself.
            if len(aside) == 1:
                clause += aside
            elif aside:
                yield aside
            aside = None
        elif aside is not None:
            aside.append(token)
        elif clause and _is_break(sentence, index, len(clause)):
            yield clause
            clause = [token] if token.text in ("otherwise", "because") else []
        else:
            clause.append(token)
    yield from filter(None, (clause, aside))


def _is_break(sentence: list[Token], index: int, length: int) -> bool:
    word, rest = sentence[index].text, sentence[index + 1 :]
    following = rest[0].text if rest else ""
    if word == ":":
        return length > 3 and len(rest) > 3
    if word == ",":
        return following in AFTER_COMMA
    if word == "since":
        return following in AFTER_AND
    if word == "and" and length > 2 and rest and _begins_predicate(rest):
        return True
    return word in BREAKS or (word in ("and", "so") and following in AFTER_AND)


def _begins_predicate(rest: list[Token]) -> bool:
    """As in "and come from Vault", "and keeps its own" or "and still last a week"."""
    first, following = rest[0], rest[1].text if len(rest) > 1 else ""
    is_inflected = first.text.endswith("s") and following in AFTER_A_VERB
    is_a_verb = bool(first.terms) and not first.value and (is_inflected or following in OBJECTS)
    return is_a_verb or first.text in BEFORE_A_VERB
