"""Takes credentials out of text before it is stored.

Only known shapes and named values are taken. Randomness alone is no sign: commit hashes, UUIDs and
checksums are what lessons are about. Every repeat is bounded or starts at a word's edge, so that time
stays linear in the text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from workspaces.tokens import KEY_PREFIX

# In logs a token often follows a written-out line break, or an escape in a URL.
EDGE = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# What stands between a key's lines when it is quoted, commented out or spread over string literals.
GAP = r"(?:[\s>#*\"'+,]|\\[nr]|-(?!-))"
KEY_WORDS = r"(?:[A-Z0-9]{1,20} ){0,3}PRIVATE KEY(?: BLOCK)?-----"
KEY_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,100}"
KEY_NAMES = r"(?:api|access|account|private|secret|signing)[_-]?key(?:_base)?"
NAMES = rf"(?:password|passwd|passphrase|secret|token|{KEY_NAMES})"
PLACEHOLDER = re.compile(
    r"^[<{%\[(*]|^\$(?:[{(]|[a-z_]+$)|^\.{3}|x{4}|\*{3}|^(?:your|example)[a-z_-]*$"
    r"|changeme|placeholder|redacted"
    r"|^(?:pass|password|passwd|pwd|secret|token|key)$|(?-i:^[A-Z]+(?:_[A-Z]+)+$|^\$[A-Z_\d]+$)",
    re.IGNORECASE,
)
# A UUID, or words such as "base64-encoded".
ORDINARY = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|(?:[A-Za-z]*\d*-)+[a-z]+")
REFERENCE = re.compile(
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*){1,9}|[~.]{0,2}/[a-z_.-]{1,30}/.*|\w{1,12}://.*|arn:.*"
)
# A name such as `sk-learn-is-a-long-package-name` has neither digits nor capitals.
UNWORDLY = re.compile(r"[\dA-Z]")
ASSIGNED = r"[\"'`]?(?: {0,3}(?:=>?|:=?) {0,3}| is )[\"'`]?"
# No shape is shorter than "://:x@h".
SHORTEST = 7
DELIMITERS = r"\s\"'`,;&()<>\[\]{}"


def _is_real(value: str) -> bool:
    return not PLACEHOLDER.search(value)


def _looks_generated(value: str) -> bool:
    """`token = request.token` and `password: required` are code and prose."""
    has_digits_and_letters = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
    has_random_case = len(re.findall(r"[a-z][A-Z]", value)) > len(value) / 4
    is_known_form = REFERENCE.fullmatch(value) or ORDINARY.fullmatch(value)
    return (has_digits_and_letters or has_random_case) and _is_real(value) and not is_known_form


def _is_always(value: str) -> bool:
    return True


@dataclass(frozen=True)
class Shape:
    """The group `secret` is replaced; the rest of the match is context and stays."""

    name: str
    # Lower-case strings, of which any match has one. Looking for them is many times as quick as the pattern.
    signs: str
    pattern: re.Pattern[str]
    accepts: Callable[[str], bool] = _is_always


def _token(name: str, signs: str, pattern: str) -> Shape:
    compiled = re.compile(f"{EDGE}(?P<secret>{pattern})", re.ASCII)
    return Shape(name, signs, compiled, lambda value: bool(UNWORDLY.search(value)))


SHAPES = [
    Shape(
        "private key",
        "-----begin",
        re.compile(
            rf"(?P<secret>-----BEGIN {KEY_WORDS}"
            rf"(?:{GAP}*+(?:{KEY_HEADER}|[A-Za-z0-9+/=]{{16,}}+))++"
            rf"(?:(?:{GAP}++[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{GAP}*+-----END {KEY_WORDS})?)"
        ),
    ),
    _token("AWS key", "akia asia abia acca", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b"),
    _token(
        "GitHub token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    ),
    _token(
        "GitLab token",
        "glpat- gldt- glrt- glptt- glcbt- gloas-",
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    ),
    _token("Slack token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _token(
        "Stripe key",
        "k_live_ k_test_ whsec_",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",
    ),
    _token("Google key", "aiza ya29. gocspx-", r"AIza[\w-]{35}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,}"),
    _token(
        "API key",
        "sk- sg. hf_ gsk_ npm_",
        r"sk-[\w-]{20,}|SG\.[\w-]{16,40}\.[\w-]{16,}|(?:hf|gsk|npm)_[A-Za-z0-9]{30,}",
    ),
    _token(
        "API key",
        "pypi-ag dop_v1_ shpat_ dapi hvs. dckr_pat_",
        r"pypi-Ag[\w-]{40,}|(?:dop_v1_|shpat_|dapi)[0-9a-f]{32,}|(?:hvs\.|dckr_pat_)[\w-]{24,}",
    ),
    _token("Teamlore key", KEY_PREFIX, KEY_PREFIX + "[0-9a-f]{48}"),
    _token("signed token", "eyj", r"eyJ[\w-]{8,400}+\.eyJ[\w-]{8,}+\.[\w-]{8,}"),
    Shape(
        "webhook secret",
        "hooks.slack.com /api/webhooks",
        re.compile(
            r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"
        ),
    ),
    Shape(
        "password",
        "://",
        re.compile(
            r"://[^\s:/@]{0,100}:(?!\d+/)(?P<secret>[^\s/]{1,200}|[\w+/=]{1,200})@(?!sha\d+:)(?=[\w\[])"
        ),
        _is_real,
    ),
    Shape(
        "signature",
        "sig= -signature=",
        re.compile(r"[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=(?P<secret>[\w%+/=-]{20,})"),
    ),
    Shape(
        "token",
        "bearer author",
        re.compile(
            r"(?:\bBearer|Authorization[\"']?: ?[\"']?(?:Basic|Token)) (?P<secret>[\w.~+/=-]{16,})", re.I
        ),
        lambda value: _is_real(value) and bool(re.search(r"[\d=]|[a-z][A-Z]", value)),
    ),
    Shape(
        "AWS secret",
        "secret",
        re.compile(
            r"secret[ _-]?(?:access[ _-]?)?key\W{1,6}(?:is\W{1,3})?(?P<secret>[A-Za-z0-9/+]{40})(?![\w/+])",
            re.I,
        ),
    ),
    Shape(
        "secret",
        "passw passphrase secret token key",
        re.compile(
            rf"{NAMES}{ASSIGNED}(?P<secret>[^{DELIMITERS}]{{7,400}}[^{DELIMITERS}.])(?![\w(\[])", re.I
        ),
        _looks_generated,
    ),
]
SIGNS = [(sign, place) for place, shape in enumerate(SHAPES) for sign in shape.signs.split()]


def redact(text: str) -> tuple[str, list[str]]:
    """The text without its secrets, and what kinds they were."""
    found: list[str] = []
    folded = text.casefold() if len(text) >= SHORTEST else ""
    hinted = {place for sign, place in SIGNS if sign in folded} if folded else ()
    for place in sorted(hinted):
        text = _replace(SHAPES[place], text, found)
    return text, list(dict.fromkeys(found))


def _replace(shape: Shape, text: str, found: list[str]) -> str:
    def blank(match: re.Match[str]) -> str:
        if not shape.accepts(match["secret"]):
            return match[0]
        found.append(shape.name)
        start, end = match.span("secret")
        return f"{text[match.start() : start]}[redacted {shape.name}]{text[end : match.end()]}"

    return shape.pattern.sub(blank, text)
