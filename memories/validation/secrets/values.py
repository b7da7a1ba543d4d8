"""Whether what stands in a credential's place is one, or only names, describes or stands in for one.

The tests for passwords, and those for keys, go from the most willing to the most doubting.
"""

import re

PLACEHOLDER = re.compile(
    r"""
      ^[<{\[(].*[>}\])]$ | ^(?:[<\[] | \{[{%] | [%\#$]\{ | [$%]\( | \*\*)       # <x> {{ x }} ${x} $(x)
    | ^(?:%\w+% | __\w+__ | @\w+@ | %[sv] | [:?$]\d? | :[a-z_]+ | \$(?:env:)?[a-z_]+)$
    | (?-i: ^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$ | ^\$[A-Z_][A-Z_\d]*$ )                 # A variable's name
    | \.{3} | … | x{4} | \*{3} | •{2} | ^(.)\1+$                                  # Left out or masked
    | ^(?:your|example|sample|dummy|fake|insert|enter|replace|some)[a-z _-]*$ | ^[a-z_-]+[_-]here$
    | ^(?:my|the|new|old|db|a)[_-]?(?:super[_-]?)?(?:secret[_-]?)?(?:pass(?:word)?|secret|token|key)$
    | (?<![a-z])change[_ -]?(?:me|it|this) | placeholder | redacted | example(?:key)?$
    """,
    re.IGNORECASE | re.VERBOSE,
)
REFERENCE = re.compile(
    r"""
      [a-z_$][\w$]* (?: (?:\.|::|->|\?\.) [A-Za-z_]++ (?:\d[A-Za-z_]++ | (?<=[_Vv])\d | 64 | 256)? ){1,9} !?
    | (?:[A-Z][a-z]+)+ (?: \d?(?:\.[A-Za-z_]+){1,9} | \#[a-z]+(?:[A-Z][a-z]+)+ )
    | [A-Z][A-Za-z]*[A-Z][a-z]* \#[A-Za-z]+                                       # An attribute
    | [A-Za-z_][\w.:]* (?:\( | \[["':a-zA-Z]) .* [)\](\["'] | [A-Za-z_][A-Za-z_.:]*[(\[]
    | [A-Za-z_]\w* (?:\.[A-Za-z_]+)+ (?:[(\[].* | !)                              # A call
    | ["']\s?[+&.].* | [@:][A-Za-z_]+ | [\w.-]+=(?:\{.*|[a-z]+) | ".*:\ .*        # Other code
    | [~.]{0,2}/[a-z_.-]{1,30}(?:/.*)? | [A-Za-z]:\\.* | .*(?:://|\]\().* | !\[.* # A path or a link
    | [\w./-]+ \. (?:json|ya?ml|txt|pem|key|env|p12|pfx|jks|crt|conf|ini|toml|py|[jt]sx?|rb|md|sh|gpg|enc|pub)
    | (?:arn|vault|ssm|env|file|op|kms):.* | ENC[(\[].* | ![A-Za-z]+ | [*&][a-z_-]+   # Kept elsewhere
    | [\w.+-]+@[a-z\d-]+(?:\.[a-z]{2,})+ | [a-z-]+@\d[\d.]* | --?[a-z][a-z-]*(?:=.*)? # Mail, package, option
    """,
    re.VERBOSE,
)
# These follow a label far more often than secrets do.
TERM = re.compile(
    r"""
      (?: (?: argon2 | pbkdf2 | sha-?\d | md[45] | base(?:16|32|58|62|64|85) | [rhep]s(?:256|384|512)
            | ed25519 | x25519 | chacha20 | blake[23] | utf-?\d | x\.?509 | fido2 | 1password | auth0
            | secp\d{3} | oauth2 ) [a-z]{0,14}+
        | (?: [bs]crypt | yescrypt | scram | hmac | aes | rsa | ecdsa | oauth | pkcs | uuid | tls | ntlm
            | saml | jw[tesk] | [2m]fa | u2f | k8s | s3 | ec2 | p-?256 | (?:var)?char | u?int | string
            | text | caching_sha2 ) v? (?![a-z])
      ) (?: [\d()\#]++[a-z]?(?![a-z]) | [_./+-][a-z]{0,12}+ )*+ [!?]?             # An algorithm or a format
    | [<>~≥]?=? \d[\d.,]*\+? (?:-\d+)? [ -]?
      (?:[smhdx] | ms | min | [kmg]i?b? | (?:bit|byte|char|character|digit|day|hour|minute)s?)    # A measure
    | v?\d+(?:\.\d+)+ | \d{4}-\d\d(?:-\d\d\S*)? | (?-i:[A-Z]{2,8})-\d{1,6} | \#\d{1,6}  # Version, day, issue
    """,
    re.IGNORECASE | re.VERBOSE,
)
# What nobody needs to keep secret: settings' values, types, and the defaults of local servers.
COMMONPLACE = re.compile(
    "admin|any|auto|bool|boolean|default|disabled|empty|enabled|false|guest|hidden|input|key|mysql|never|nil"
    "|none|null|off|optional|pass|passwd|password|postgres|prompt|pwd|required|root|same|secret|secretstr|see"
    "|stdin|str|string|test|text|the|token|true|undefined|unknown|unset|user|username|value|yes",
    re.IGNORECASE,
)
# Such as "forgotten" would be, without a dictionary.
DESCRIBING = re.compile(
    r"[A-Za-z]+(?:ed|ing|ions?|[ai]ble|ly|ory|ary|al|ive|ment|less|ness|ity|ous|[ae]nt|[ae]nce|word|ers?)"
)
WORD = r"(?:[a-z]+|[A-Z][a-z]+|[A-Z]+)\d{0,3}[a-z]?"
# Such as prod-db-creds-v2, acme/prod/api and stripeWebhookSecret.
NAME = re.compile(
    rf"(?:{WORD}|\d{{1,4}})(?:[_./:-](?:{WORD}|\d{{1,8}}))*+"
    r"|[A-Za-z][a-z]+(?:[A-Z][a-z]{2,}|V\d|I[dD]|API|DB|URL)++"
)
ABOUT_SECRETS = re.compile(
    r"(?i:(?<![a-z])(?:cred|credential|pass|password|secret|token|key|vault)s?(?![a-z]))"
    r"|[a-z](?:Password|Secret|Token|Key)"
)
CALLED_AN_ID = re.compile(
    r"(?i)(?:ids?(?:-\d)?|commit|sha\d*|hash|digest|checksum|fingerprint|named?|called|user|host|ticket"
    r"|version|etag|nonce|integrity|cursor|base64|(?:public|cache|site) ?key|ssh-\w+|pod|container|build"
    r"|bucket|file)(?: is|\W?:)?\W{1,4}$"
)
# What people think of when they must choose one.
MADE_UP = re.compile(
    r"""
      (?:[A-Z][a-z]{3,}[._-]?){2,3} \d{1,4} | (?:[a-z]{4,}[._-]){2,3} \d{1,4}       # Words and a number
    | [a-z]{9,} \d{2,4} | [A-Z][a-z]{3,}[._-] \d{2,4} | [A-Za-z][a-z_-]{3,} (?:1234? | (?:19|20)\d\d)
    | [a-z_-]* (?:[013457][a-z_-]+){2,} | [a-z]+[03@$][a-z_-]{5,}                   # Digits for letters
    """,
    re.VERBOSE,
)
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
MARK = r"[!@#$%^&*]"


def is_literal(value: str) -> bool:
    """For a place whose syntax leaves no doubt, such as a URL's password."""
    return len(value) > 2 and not PLACEHOLDER.search(value) and not COMMONPLACE.fullmatch(value)


def is_plain_value(value: str) -> bool:
    """For an argument that can only be the secret itself, or code that fetches it."""
    return (
        len(value) > 3 and is_literal(value) and not REFERENCE.fullmatch(value) and not TERM.fullmatch(value)
    )


def is_assigned_password(value: str) -> bool:
    """For a setting or an option, where even a plain word is the password. `prod-db-password` is its name."""
    is_name = NAME.fullmatch(value.replace(" ", "-").rstrip(".:?!")) and ABOUT_SECRETS.search(value)
    return is_plain_value(value) and not (is_name and re.search(r"(?:\D|[_./-]v\d+)$", value))


def is_lone_password(value: str) -> bool:
    """For all that a line, a cell or a code span holds after the label."""
    words = r"[A-Za-z]{8,}|(?:[A-Za-z]{3,}[-.]){2,}[A-Za-z]{3,}|[A-Za-z]*[a-z][A-Z][A-Za-z]*[_-][A-Za-z_-]+"
    is_words = bool(re.fullmatch(words, value)) and not DESCRIBING.fullmatch(value)
    return is_password(value) or (is_words and is_assigned_password(value))


def is_password(value: str) -> bool:
    """For prose, where the next word is mostly just the next word."""
    if len(value) < 6 or re.search(r"[^\x00-\u024f]", value) or not is_assigned_password(value):
        return False
    has_random_case = len(re.findall(r"[a-z][A-Z]", value)) > len(value) / 6 and not NAME.fullmatch(value)
    is_odd = re.search(r"\d|[!@#$%^&*+=~?].|[!@#$%^&]$|^(?:[A-Za-z]{3,}[-._]){3,}[A-Za-z]{3,}$", value)
    return value.isdigit() or (_has(value, "[A-Za-z]") and bool(is_odd or has_random_case))


def is_plainly_password(value: str) -> bool:
    """For a word that only stands near the label. Products and types have digits too, but fewer."""
    is_odd = _has(value, MARK, r"[\dA-Z]") or bool(MADE_UP.fullmatch(value))
    is_scrambled = _has(value, "[A-Z]", "[a-z]", r"\d{4}|\d\D+\d|[A-Za-z](?:[03][a-z]|[1457][a-z]{2})")
    is_scrambled |= len(re.findall("[a-z][A-Z]", value)) > 3 and not NAME.fullmatch(value)
    is_code = _has(value, r"[][(){}<>/\\:=,|]|^\W|\d(?:[A-Z][a-z]{2,}){2}|\d\.\d|\..*\.|^[A-Z_\d!]+$")
    is_id = _has(value, r"^[a-z]{2,8}_[A-Za-z\d]{14,}$")
    return len(value) > 7 and (is_odd or is_scrambled) and not (is_code or is_id) and is_password(value)


def is_surely_password(value: str) -> bool:
    """For a word anywhere: no program calls anything Autumn2025! or S1gnHere!."""
    is_code = (
        r"[^\w!$#@%^&*-]|^\W|%[\dA-Fa-f]{2}|[@#$]\d+$|@[\da-f]{6,}$|[A-Za-z][#$][A-Za-z]{2,}[A-Z\d]|\$.*\$"
    )
    is_odd = len(value) < 25 and _has(value, MARK, "[a-z]{2}", "[A-Z]", r"\d")
    return is_odd and not _has(value, is_code) and is_password(value)


def is_phrase(value: str, least_words: int = 3) -> bool:
    """Words that a person strung together for a secret, and not to name one."""
    words = rf"^(?:[a-z]{{3,}}[ -]){{{least_words - 1},}}[a-z]{{3,}}$"
    return _has(value, words) and is_assigned_password(value)


def is_assigned_key(value: str) -> bool:
    is_made_up = len(value) >= 20 and _has(value, r"\d{2}") and not ABOUT_SECRETS.search(value)
    is_scrambled = _has(value, r"^[\w-]{20,}$", "[a-z]", "[A-Z]") and not NAME.fullmatch(value)
    return is_key(value) or ((is_made_up or is_scrambled) and is_assigned_password(value))


def is_key(value: str) -> bool:
    """Machines make keys and tokens, so what reads as words is a key's name."""
    is_word = NAME.fullmatch(value) or re.fullmatch(r"[A-Za-z][a-z]+\d{1,3}[A-Za-z]?[a-z]+|\d+", value)
    return len(value) >= 8 and not is_word and is_password(value)


def is_plainly_key(value: str) -> bool:
    """For a word that only stands near the label, as ids and hashes of the usual lengths may."""
    is_id = re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-f]{64}|[a-z]{2,8}_[A-Za-z\d]+", value) or UUID.search(value)
    is_long = re.fullmatch(r"[\w+-]{24,}=*|(?![/a-z]{5})[A-Za-z\d+/]{32,}=*", value)
    return bool(is_long) and len(re.findall(r"\d[A-Za-z]", value)) > 2 and not is_id and is_key(value)


def is_random(value: str) -> bool:
    """For a word anywhere: both cases and digits, in no order. Hashes have one case, ids a prefix."""
    form = r"(?!/?[a-z]{2,8}[_/-]|sha\d|AAAA|[A-Z]{2,4}_)(?:[A-Za-z\d]{14,}|[\w+/-]{32,}=*)"
    if not (re.fullmatch(form, value) and _has(value, "[a-z].*[a-z]", "[A-Z].*[A-Z]", r"\d")):
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", value)
    in_words = sum(len(run) for run in runs if _has(run, "^[A-Za-z][a-z]{2,}$", "[aeiouy]"))
    return len(runs) > len(value) / 3 and in_words < len(value) * 0.45 and is_literal(value)


def is_called_an_id(text: str, start: int) -> bool:
    return bool(CALLED_AN_ID.search(text, max(0, start - 30), start))


def _has(value: str, *patterns: str) -> bool:
    return all(re.search(one, value) for one in patterns)
