"""Signs that two claims, however alike, are made for different things."""

from memories.conflicts.judge.clashes import Clash, Kind
from memories.conflicts.judge.modifiers import qualify_differently
from memories.conflicts.judge.rivals import NAMED
from memories.conflicts.judge.subject import topic
from memories.conflicts.judge.text.alternatives import SCOPES
from memories.conflicts.judge.text.claims import includes, values_of
from memories.conflicts.judge.text.reading import Side
from memories.conflicts.judge.text.token import EDGE, Token
from memories.conflicts.judge.text.vocabulary import ARTICLES, words

CASE = words("for when if during inside at")
EXCEPTION = words("except outside unless")
IDENTIFYING = NAMED | {"version", "status", "region"}

Settings = dict[str, set[str | float]]


def differ_in_scope(clash: Clash) -> bool:
    return any(sign(clash) for sign in SIGNS)


def _has_foreign_subject(clash: Clash) -> bool:
    """A subject's last word has synonyms ("batch endpoint", "batch call"). The others pick it out."""
    tokens = clash.rule.claim.tokens
    heads = [
        word
        for before, word, after in zip(tokens, tokens[1:], [*tokens[2:], EDGE], strict=False)
        if before.is_content and not after.is_content
    ]
    return any(clash.is_foreign(token) and token not in heads for token in topic(clash))


def _are_for_other_settings(clash: Clash) -> bool:
    """Staging and production, iOS and Android, the default and the maximum."""
    ours, theirs = _closest_settings(clash.rule), _closest_settings(clash.other)
    theirs = _settings([token for token in clash.other.reading.tokens if token.kind != "bound"]) | theirs
    return any(ours[kind].isdisjoint(theirs[kind]) for kind in ours.keys() & theirs.keys())


def _closest_settings(side: Side) -> Settings:
    claim, reading = side.claim, side.reading
    around = reading.tokens if reading.is_short else claim.previous.tokens
    return (
        _settings(around)
        | _settings(reading.title.tokens)
        | _settings(claim.sentence.tokens)
        | _settings(claim.tokens)
    )


def _settings(tokens: list[Token]) -> Settings:
    found: Settings = {}
    for value in values_of(tokens):
        if value.kind in SCOPES:
            found.setdefault(value.kind, set()).add(value.key)
    return found


def _are_for_other_cases(clash: Clash) -> bool:
    """On for campaigns and off for receipts; banned outside tests and fine in tests."""
    rule, other = clash.rule, clash.other
    if any(each.rule.claim.following(EXCEPTION) & each.other.claim.terms for each in clash.both_ways):
        return True
    ours, theirs = rule.claim.following(CASE), other.claim.following(CASE)
    return bool(ours and theirs) and ours.isdisjoint(other.context) and theirs.isdisjoint(rule.context)


def _name_other_things(clash: Clash) -> bool:
    """Besides what is in dispute, each names its own endpoint, product or version."""
    ours, theirs = map(_kinds_of_own_names, clash.both_ways)
    return bool(ours & theirs)


def _kinds_of_own_names(clash: Clash) -> set[str]:
    claim, theirs = clash.rule.claim, clash.other.claim.sentence.tokens + clash.other.reading.title.tokens
    # In "we moved from X to Y", the other note is not expected to know Y.
    successors = claim.held if claim.former and clash.kind is not Kind.VALUE else []
    names = [token for token in claim.tokens if token.kind in IDENTIFYING and not includes(theirs, token)]
    return {token.kind for token in names if token not in (*clash.disputed, *successors)}


def _swap_subjects(clash: Clash) -> bool:
    """The same wording around two words that the other note never uses: checkout runs, search runs."""
    ours, theirs = map(_places_of_own_words, clash.both_ways)
    return bool(ours & theirs)


def _places_of_own_words(clash: Clash) -> set[tuple[str, str]]:
    tokens = [token for token in clash.rule.claim.tokens if token.text not in ARTICLES]
    return {
        (before.text, after.kind or after.text)
        for before, token, after in zip([EDGE, *tokens], tokens, [*tokens[1:], EDGE], strict=False)
        if clash.is_foreign(token)
        and (
            before.text in ("for", "of", "on", "in")
            or (before.terms and after.value)
            or (before is EDGE and after.text.endswith(("s", "are")))
        )
    }


SIGNS = (
    _has_foreign_subject,
    _are_for_other_settings,
    _are_for_other_cases,
    _name_other_things,
    _swap_subjects,
    qualify_differently,
)
