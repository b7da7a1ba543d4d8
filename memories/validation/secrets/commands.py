"""Credentials that their place in a connection string, a header, a command or a call gives away."""

import re
from collections.abc import Callable

from memories.validation.secrets import values
from memories.validation.secrets.shapes import Rule, pattern

ARGUMENT = r"(?:\"([^\"\n]{1,200})\"|'([^'\n]{1,200})'|([^\s\"'`]{1,200}))"
STRING = r"[\"']([^\"'\n]{1,200})[\"']"
# `user:password` as one argument.
PAIR = (
    r"(?:\"[^\s:\"]{0,100}:([^\"\n]{1,200})\"|'[^\s:']{0,100}:([^'\n]{1,200})'"
    r"|[^\s:]{0,100}:([^\s\"'`]{1,200}))"
)
# The rest of one command, also over lines that end in a backslash.
OPTIONS = r"(?:[^\n|;&`]|(?<=\\)\n){0,300}?\s"
# What comes before the password on each program's command line. Long options are labels, and not listed.
PROGRAMS = {
    "mysql|mariadb|7z|rar": rf"-p{ARGUMENT}",
    "sshpass|mongo|cqlsh|cypher-shell|login|couchbase-cli|rabbitmqadmin": rf"-p[ =]?{ARGUMENT}",
    "sqlcmd|bcp|isql|ipmitool|mosquitto_|zip|unzip": rf"-P ?{ARGUMENT}",
    "redis-cli|valkey-cli": rf"-a ?{ARGUMENT}",
    "ldap|add-generic-password": rf"-w ?{ARGUMENT}",
    "snmp": rf"-[AXc] ?{ARGUMENT}",
    "openssl enc|nuget push": rf"-k {ARGUMENT}",
    "signtool|xfreerdp": rf"/p[ :]{ARGUMENT}",
    "net use": rf"/user:\S+ (?!/){ARGUMENT}",
    "rabbitmqctl": rf"(?:add_user|change_password) \S+ {ARGUMENT}",
    "gh secret set": rf"(?:-b|--body)[ =]{ARGUMENT}",
    "htpasswd": rf"-\w*b\w*(?: -\w+)*(?: \S+){{1,2}} {ARGUMENT}",
    "curl|http |https |etcdctl": rf"(?:-[a-zA-Z]{{0,4}}[uUa]|--(?:proxy-)?user|--auth)[ =]?{PAIR}",
    "smbclient|rpcclient|lftp": r"-[uU] ?['\"]?[^\s%,]{1,60}[%,]([^\s\"']{1,200})",
}


def _password(hints: str, source: str, accepts: Callable[[str], bool] = values.is_assigned_password) -> Rule:
    return pattern("password", hints, source, accepts)


def _is_no_number(value: str) -> bool:
    return values.is_password(value) and not value.isdigit()


def _is_no_path(value: str) -> bool:
    return values.is_password(value) and bool(re.search(r"[A-Z!@#$%]", value)) and not value.isupper()


CONNECTIONS = [
    _password(
        "://",
        r"://[^\s:/@]{0,100}(?:@[\w.-]{1,60})?:(?!\d+/)([^\s/]{1,200}|[\w+/=]{1,200})@(?!sha\d+:)(?=[\w\[/])",
        values.is_literal,
    ),
    pattern("token", "://", r"://([\w.~-]{20,200})@[\w.-]+", values.is_key),
    # Go's and Oracle's, a line of .pgpass, and one of a mail relay's map.
    _password("@tcp(|@unix(", r"\b\w{1,60}:(\S{1,200})@(?:tcp|unix)\(", values.is_literal),
    _password(
        "sqlplus|oracle:|expdp|impdp",
        r"(?:sqlplus|expdp|impdp|oracle:\w+:)(?: -\w)? ?\w{1,60}/\"?([^\s\"]{1,200}?)\"?(?:@[\w/(]|(?!\S))",
    ),
    _password(":543|:643|:*:", r"[\w*]:(?:[56]43\d|\*):[\w*-]{1,60}:[\w*.-]{1,60}:([^\s\"'`]{1,200})"),
    _password("@", r"(?<=\w)@[\w-]{1,60}\.[\w.]{2,60}:([^\s/:~][^\s/]{5,100})(?!\S)", _is_no_number),
]
HEADERS = [
    pattern(
        "token",
        "bearer|author",
        r"(?i)(?:\bBearer|Authorization[\"']?\]?\s?[:=,]? ?[\"']?(?:Basic|Token|\w*-?Key|SSWS|Bot|Splunk)?)"
        r" ([\w.~+/=|:-]{11,}[\w=/+-])",
        values.is_key,
    ),
    pattern(
        "token",
        "cookie",
        r"(?i)cookie[\"']?:? [^\n]{0,200}?(?:sid|sess\w{0,20}|auth\w{0,20})=([\w.%+/=:-]{16,})",
        values.is_key,
    ),
    pattern(
        "secret",
        "x-",
        r"(?i)\bx-(?![\w-]{0,60}(?:id|trace|hash|sha\d*|tag|nonce)\b)[\w-]{1,60}=([\w+/=-]{20,})",
        values.is_random,
    ),
]
COMMANDS = [
    *(
        _password(names, rf"\b(?:{names.replace(' |', '(?= )|')})[\w-]{{0,12}}\b{OPTIONS}{option}")
        for names, option in PROGRAMS.items()
    ),
    _password("chpasswd", rf"\becho {PAIR} ?\| ?(?:sudo )?chpasswd"),
    _password(
        "-stdin|sudo -s|--with-token|kinit",
        rf"\b(?:echo|printf)(?: -n)? {ARGUMENT} ?\|[^\n|]{{0,200}}?(?:-stdin|sudo -S|--with-token|kinit)",
    ),
    _password("identified", rf"(?:(?i:identified(?: with \w+)? by) (?=['\"])|IDENTIFIED BY ){ARGUMENT}"),
    _password("securestring", rf"ConvertTo-SecureString(?: -String)? {ARGUMENT}"),
    _password("auth ", r"(?m)(?:^|> )AUTH (?:\w+ )?(\S{1,200})$", values.is_password),
]
CALLS = [
    pattern(
        "secret",
        "fernet|jwt.|hmac",
        r"(?:Fernet|jwt\.(?:sign|verify|encode|decode)|createHmac|hmac\.new)"
        rf"\((?:(?:[^()\n\"']|'sha\d+'){{0,200}}?, ?)?b?{STRING}",
        values.is_plain_value,
    ),
    _password("login|auth", rf"(?:login|[aA]uth) ?=? ?\([\"'][^\"'\n]{{1,100}}[\"'], ?{STRING}\)"),
    _password(
        "auth|login|credential|connect|pdo|mysqli",
        r"(?i)(?:auth|login|credentials?|connect|pdo|mysqli)\w{0,12} ?[=:]? ?[(\[][^()\n]{0,200}?[\"'] ?, ?"
        rf"(?=[\"'][^\"'\n]{{0,99}}[\d!@#]){STRING}(?: ?[)\]]|, ?[\"'])",
        values.is_password,
    ),
]
PHRASES = [
    # "Log in with admin / X".
    _password(
        "log|sign|cred|account|/pass|basic auth",
        r"(?i)\b(?:log(?:ged)? ?in|sign ?in|creds|credentials|account|user(?:name)?/pass(?:word)?|basic auth)"
        r"\b[^\n]{0,60}?(?<![\w/:.@-])[`*]{0,2}[\w.@+-]{2,60}[`*]{0,2}(?: / |[/:](?!/))[`*]{0,2}"
        r"([^\s`/]{5,100}?[^\s`.,)*/])[`*.,)]{0,3}(?!\S)",
        _is_no_path,
    ),
    _password("` : `|` / `", r"`[\w.@-]{2,60}` [:/] `([^\s`]{6,100})`", values.is_plainly_password),
    _password(
        "admin|root|auth ",
        r"(?<![^\s`(])(?:[Aa]dmin ?[/:] ?|root ?[/:] ?|auth \w{2,40}:)([^\s`/]{6,100}?)[`.,)]{0,2}(?!\S)",
        values.is_plainly_password,
    ),
    _password(
        "basic auth|login|creds|credentials",
        r"(?i:basic auth|login|creds|credentials)\b[^\n/]{0,40}?(?: is| are|:) `?[\w.@-]{2,40}`?"
        r"(?: / |[/:](?!/))`?([^\s`/]{7,100}?)[`.]{0,2}(?!\S)",
        values.is_lone_password,
    ),
    _password(
        "as the pass|as pass",
        r"(?<![^\s`\"'])([^\s`\"']{6,100})[`\"']? as (?:the )?pass(?:word|phrase)\b",
        values.is_lone_password,
    ),
    _password(
        "passphrase",
        r"(?im)passphrase\b[^\n]{0,60}?(?: is|:) ((?:[a-z]{4,} ){3,7}[a-z]{4,})\.?$",
        lambda value: not any(map(values.DESCRIBING.fullmatch, value.split()[:2])),
    ),
    # Google's come in four groups of four letters.
    _password(
        "app password",
        r"(?i:app password)[^\n]{0,60}?(?:[:`\"']| is) ?((?:[a-z]{4} ){3}[a-z]{4})\b(?! [a-z])",
        bool,
    ),
]
RULES = [*CONNECTIONS, *HEADERS, *COMMANDS, *CALLS, *PHRASES]
