"""Credentials that their own form gives away."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from memories.validation.secrets import values
from workspaces.crypto import KEY_PREFIX

# In logs a token often follows a written-out line break, or an escape in a URL.
EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# What stands between a key's lines when it is quoted, commented out or spread over string literals.
GAP = r"(?:[\s>#*\"'+,]|\\[nr]|-(?!-))"
KEY_WORDS = r"(?:[A-Z0-9]{1,20} ){0,3}PRIVATE KEY(?: BLOCK)?-----"
KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}"
LONE_WORD = re.compile(r"(?<![^\s\"'`(])(?=[^\s\"'`()]{0,100}\d)[^\s\"'`()]{8,100}+(?![^\s\"'`)])")


class Find(NamedTuple):
    start: int
    end: int
    kind: str


@dataclass(frozen=True)
class Rule:
    # Lower-case strings between bars, of which any find has one. They are quick to look for.
    hints: str
    search: Callable[[str], Iterator[Find]]


def pattern(
    kind: str, hints: str, source: str, accepts: Callable[[str], bool] = bool, flags: int = 0
) -> Rule:
    """The last group that matched is the secret. The rest of the match is context, and stays."""
    compiled = re.compile(source, flags)

    def search(text: str) -> Iterator[Find]:
        for match in compiled.finditer(text):
            if accepts(match[match.lastindex or 0]):
                yield Find(*match.span(match.lastindex or 0), kind)

    return Rule(hints, search)


def _is_generated(token: str) -> bool:
    """A name such as `sk-learn-is-a-long-package-name` has neither digits nor capitals."""
    return bool(re.search(r"[\dA-Z]|[a-z]{24}", token)) and not re.search(r"[xX]{8}|0{16}", token)


def _token(kind: str, hints: str, source: str) -> Rule:
    return pattern(kind, hints, f"{EDGE}({source})", _is_generated, re.ASCII)


def _prefixed(kind: str, prefixes: str, shortest: int = 24) -> Rule:
    def accepts(token: str) -> bool:
        return _is_generated(token) and not (
            values.NAME.fullmatch(token) and not re.search(r"[a-z]{24}", token)
        )

    starts = "|".join(map(re.escape, prefixes.split()))
    source = rf"{EDGE}((?:{starts})[\w+=-]{{{shortest},}}+(?:\.[\w-]{{8,}}+){{0,3}})"
    return pattern(kind, "|".join(prefixes.lower().split()), source, accepts, re.ASCII)


def _lone_words(text: str) -> Iterator[Find]:
    """Words that can hardly be anything else, wherever they stand, unless they are called something else."""
    for word in LONE_WORD.finditer(text):
        value = word[0].rstrip(".,;:")
        kind = "password" if values.is_surely_password(value) else "secret" if values.is_random(value) else ""
        if kind and not values.is_called_an_id(text, word.start()):
            yield Find(word.start(), word.start() + len(value), kind)


RULES = [
    pattern(
        "private key",
        "-----begin",
        rf"-----BEGIN {KEY_WORDS}"
        rf"(?:{GAP}*+(?:{KEY_HEADER}|[A-Za-z0-9+/=]{{16,}}+))++"
        rf"(?:(?:{GAP}++[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{GAP}*+-----END {KEY_WORDS})?",
    ),
    _token("AWS key", "akia|asia|abia|acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    _token(
        "GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    ),
    _token(
        "GitLab token",
        "glpat-|gldt-|glrt-|glptt-|glcbt-|gloas-",
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    ),
    _token("Slack token", "xox|xapp-", r"(?:xox[abcdeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token(
        "Stripe key",
        "k_live_|k_test_|whsec_",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",
    ),
    _token("Google key", "aiza|ya29.|gocspx-|1//0", r"AIza[\w-]{35}|(?:ya29\.|GOCSPX-|1//0)[\w-]{20,}"),
    _token("Teamlore key", KEY_PREFIX, KEY_PREFIX + "[0-9a-f]{48}"),
    _token("signed token", "eyj", r"eyJ[\w-]{8,400}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    _token("API key", "sk-|sg.", r"sk-[\w-]{20,}|SG\.[\w-]{16,40}\.[\w-]{16,}"),
    _token("API key", "key-|-us", r"key-[0-9a-f]{32}\b|[0-9a-f]{32}-us\d{1,2}\b"),
    _token(
        "API key",
        ":aa|q~|.atlasv1.",
        r"(?:bot)?\d{8,10}:AA[\w-]{30,}|[\w.~]{3}\dQ~[\w.~-]{30,}|\w{14}\.atlasv1\.[\w=-]{40,}",
    ),
    _prefixed("private key", "AGE-SECRET-KEY-1"),
    _prefixed(
        "API key",
        """hf_ gsk_ npm_ pypi-Ag rubygems_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ dapi hvs. hvb. dckr_pat_
        ATATT ATBB lin_api_ ntn_ secret_ sntrys_ sntryu_ glsa_ glc_ dp.pt. dp.st. pscale_pw_ pscale_tkn_
        PMAK- NRAK- sq0atp- sq0csp- xkeysib- pul- fo1_ fm2_ tskey- sbp_ sb_secret_ figd_ pat-na1-
        pat-eu1- AKCp cmVmd sqp_ squ_ r8_ xai- pplx- nfp_ rnd_ CCIPAT_ bkua_ HRKU- ops_eyJ phx_ pcsk_
        lsv2_pt_""",
    ),
    pattern(
        "webhook secret",
        "hooks.|/api/webhooks|webhook.office",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
        r"|hooks\.zapier\.com/hooks/catch|webhook\.office\.com/webhookb2)/([\w/@-]{12,})",
        _is_generated,
    ),
    pattern("signature", "sig=|signature=", r"[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{20,})"),
]
LAST_RULE = Rule("", _lone_words)
