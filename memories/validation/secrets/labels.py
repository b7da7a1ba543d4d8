"""Credentials that a word such as "password" announces: in prose, Markdown, tables, settings and code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from memories.validation.secrets import values
from memories.validation.secrets.shapes import Find, Rule

HINTS = (
    "pass|pw|psk|shared|pin|community|contrase|kennwort|senha|密码|パスワード"
    "|secret|token|key|cred|auth|login|salt|pepper|pat|cookie|sess|seed|recovery"
)
# "Pass `--jobs 4`", "pass `verify=False`" and "pin `requests==2.31`" are instructions.
OBJECT_OF_A_VERB = re.compile(
    r""" [`"'](?:--?[a-z][a-z-]*[ =`"']|[a-z][a-z_.-]+(?:[=<>~]=|@\d|=[\w"'\[{]))"""
)
# A label may end a longer name, such as DB_PASS or smtpPassword.
START = r"(?:(?<![A-Za-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
PASSWORD = (
    r"pass(?:word|wd|wort|phrase|code)|(?:require|store|key|user|db|ssh|ssl|bind|root|admin)(?:pass|pwd?)"
    rf"|masterauth|pre-?shared[ _-]key|authtok|community string|r[ow]community"
    rf"|{START}(?:pass|pwd?|psk|pin|kennwort|contraseña|senha|mot de passe)|密码|パスワード"
)
KEY = (
    r"secret(?:[ _-]?(?:key(?:[_-]?base)?|id|string|value))?|token|(?:otp|[2m]fa) seed|recovery code"
    r"|(?:api|access|account|admin|app|application|auth|client|deploy|encryption|hmac|integration"
    r"|licen[cs]e|master|private|routing|server|service|shared|signing|subscription|write)"
    r"[ _-]?key(?:[_-]data)?"
    rf"|{START}(?:salt|pepper|creds?|credentials?|(?P<vague>key|auth|login|pat|cookie|session(?:[_-]?id)?))"
)
LABEL = re.compile(
    rf"(?:(?P<password>{PASSWORD})|{KEY})"
    r"(?:[_-](?:\d|prod|production|staging|dev|test|live|old|new|b64|base64))?(?![a-z])",
    re.I,
)
NOT_SECRET = re.compile(
    r"(?i)(?:public|publishable|idempotency|cache|primary|foreign|partition|sort|object|host|gpg|pgp|recv|[rd]sa"
    r"|csrf|page|next|continuation|publickey|user\.signing)[ _-]?(?:key|token)$"
)
# In an ARN, and in what an earlier redaction left.
NO_LABEL_AFTER = re.compile(r":\d{12}:$|\[redacted [\w ]{0,10}$")

# What may close a label: quotes, emphasis, a remark in brackets, a type.
CLOSE = r"(?:\\?[\"'`])?[*_\]]{0,3}(?: ?\([^()\n]{1,40}\)[*_]{0,2})?(?:: ?(?:str|[sS]tring)(?= ?=))?"
ASSIGNMENT = re.compile(
    rf"{CLOSE}[ \t]{{0,40}}(?P<sign>=>|[?:=]?=|[:：→—–]|->|- )[*_]{{0,3}}[ \t]{{0,40}}"
    r"(?:[|>]-?(?=\n))?(?P<below>\n{1,2}(?:[ \t]{1,20}|```\w{0,9}\n))?"
)
# `password 'x'`, `setPassword("x")`, `<password>x</password>`, and a setting's name followed by its value.
LEAD = re.compile(
    r"(?:\(|[ \t]{1,20})(?=[\"'])|>(?:<!\[CDATA\[)?(?=[^<\n]{1,400}</)|[\"']>|</name>\s{0,40}<value>"
    r"|[\"')\]]{0,2} (?:\|\||\?\?|or|\?:) (?=[\"'])|:-(?=[^\s{}]{1,99}\})"
    r"|[\"']?,?\s{1,40}[\"']?(?:value|default)[\"']? {0,20}[:=] ?",
    re.I,
)
NEXT_ARGUMENT = re.compile(r"[\"']\s{0,20},\s{0,20}(?=[\"'])")
SPACE = re.compile(r"[*_]{0,2}[ \t]{1,20}(?:[057] )?\(?")
VERB = re.compile(
    r"(?:\s(?:is|was|are|remains|stays|becomes|be|to|as|now|ist|lautet|es|est|[-—–→=]|->)|['’]s|:)"
    r"(?:\s(?:now|still|just|currently|always|simply|literally|actually|set to|changed to|reset to))?"
    r":?[*_]{0,2}\s{1,3}|[：是は]",
    re.I,
)
CLAUSE = re.compile(r"(?:[^\n.!?;|`]|[.!?](?=\w)|`[^`\n]{1,40}`){0,70}")
# In a sentence about an option, plain words follow it.
ABOUT_AN_OPTION = re.compile(r"(?: [a-z]+){3}|\s(?:flag|option|argument|parameter|switch|[A-Z]+\b(?![\d!]))")

VALUE = re.compile(
    r"[bru]?(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,400}?)(?P=quote)|\*\*(?P<bold>[^\s*]{1,200})\*\*"
    r"|(?<= )_(?P<italic>[^\n_]{1,200})_(?!\w)"
    r"|\{(?P<braced>[^{}\s$]{0,99}[@;!#%^&*][^{}\s]{0,99})\}|[“‘](?P<curly>\S{1,200})[”’]|(?P<bare>[^\s\"'`，。]{1,2000})"
)
# In a query, a connection string or a call, the next setting follows without a space.
NEXT_SETTING = re.compile(r"[;&,](?=[A-Za-z_][\w.]{1,30}=|\w+ \w+=)|</|\]\]>|\\n")
LINE_END = re.compile(r"[ \t,]{0,20}(?:\n|$|#|//|\||<)")
JUDGED = 120

NEAR = 100
MENTION = re.compile(
    r"(?i)(?<![\w/.-])(?!\w+\])(?:(?P<password>pass(?:word|wd|wort|phrase)s?|pwd?"
    r"|(?:log|sign)(?:ged|ed)?[ -]?in(?:to)?|creds|credentials?|(?<=[a-z] )pass(?= (?:to|for|is|on)\b)"
    r"|community|account|admin user)"
    r"|token|secret|seed|(?<=[a-z] )key)(?![\w/-])"
)
# With the next line that has more than marks on it: the answer, the code block or the text under a heading.
WHAT_FOLLOWS = re.compile(rf"[^\n]{{0,{NEAR}}}(?:\n(?:[ |:-]*+\n|```\w*\n){{0,3}}[^\n]{{0,{NEAR}}})?")
WORD = re.compile(r"(?<![^\s\"'`“‘(])[^\s\"'`“”‘’(]{8,400}")

ROW = re.compile(r"^.*$", re.M)
CELLS = {
    **{
        mark: re.compile(rf"(?:^|(?<=[{mark}])(?!\|))[ `\"*]*+((?:[^{mark}\\\n]|\\.?)*+)", re.M)
        for mark in "|\t;,"
    },
    "  ": re.compile(r"(\S++(?: \S++)*+)"),
}


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    # No more than it takes to judge it.
    text: str
    is_quoted: bool
    ends_line: bool


Test = Callable[[Value], bool]


class Label:
    """The surer the syntax between a label and a value, the less the value needs to look like a secret."""

    def __init__(self, match: re.Match[str]) -> None:
        self.text, self.end, self.word = match.string, match.end(), match[0].lower()
        self.before = self.text[max(0, match.start() - 40) : match.start()]
        self.name = re.split(r"[^\w.-]", self.before)[-1] + match[0]
        self.is_password, self.is_vague = bool(match["password"]), bool(match["vague"])
        self.kind = "password" if self.is_password else "secret"

    def places(self) -> Iterator[tuple[int, Test]]:
        if NOT_SECRET.search(self.before + self.word) or NO_LABEL_AFTER.search(self.before):
            return
        if self.name.lower() in ("pass", "pin") and OBJECT_OF_A_VERB.match(self.text, self.end):
            return
        if sign := ASSIGNMENT.match(self.text, self.end):
            if "=" in sign["sign"]:
                yield sign.end(), self.assigned
                return
            yield sign.end(), self.in_prose if sign["below"] else self.after_colon
        if lead := LEAD.match(self.text, self.end):
            yield lead.end(), self.assigned if re.search(r">|:-|\|\||\?| or ", lead[0]) else self.after_colon
        if comma := NEXT_ARGUMENT.match(self.text, self.end):
            yield comma.end(), self.after_colon if self.name.isupper() else self.in_prose
        if space := SPACE.match(self.text, self.end):
            yield space.end(), self.assigned if self._is_option_with_value() else self.in_prose
        if self._begins_clause() and (clause := CLAUSE.match(self.text, self.end)):
            for verb in islice(VERB.finditer(self.text, self.end, clause.end() + 3), 3):
                yield verb.end(), self.after_verb

    def in_prose(self, value: Value) -> bool:
        if self.is_password:
            is_last = self.text[value.end : value.end + 2].rstrip(" \n") in ("", ".", ",")
            return values.is_password(value.text) or (
                is_last and "-" in value.text and values.is_phrase(value.text)
            )
        if values.UUID.fullmatch(value.text):
            return bool(
                re.search(r"(?i)api|secret|(?:access|auth|admin|bearer).?token", self.before[-8:] + self.word)
            )
        return values.is_key(value.text) and not (
            self.is_vague and (len(value.text) < 20 or "/" in value.text)
        )

    def after_verb(self, value: Value) -> bool:
        is_marked = self.is_password and value.is_quoted
        return self.in_prose(value) or (is_marked and values.is_lone_password(value.text.replace(" ", "-")))

    def after_colon(self, value: Value) -> bool:
        if self.is_password and value.is_quoted:
            is_message = " " in value.text and value.text[0].isupper()
            return values.is_assigned_password(value.text) and not is_message
        if self.is_password and value.ends_line:
            return values.is_lone_password(value.text)
        is_whole_line = (
            value.ends_line and re.search(r"(?:^|\n)[ *-]*$", self.before) and self.word != "session"
        )
        return self.in_prose(value) or bool(is_whole_line and values.is_plainly_password(value.text))

    def assigned(self, value: Value) -> bool:
        is_setting = self.name.isupper() or self.name.startswith("-")
        if self.is_password:
            return values.is_assigned_password(value.text) if is_setting else self.after_colon(value)
        if values.UUID.fullmatch(value.text):
            return is_setting or not self.is_vague
        if self.is_vague:
            return (
                values.is_key(value.text) and len(value.text) >= 16 and (is_setting or "/" not in value.text)
            )
        return values.is_assigned_key(value.text) or (
            value.is_quoted and values.is_phrase(value.text) and is_setting
        )

    def _is_option_with_value(self) -> bool:
        is_switch = re.search(r"no-|ask-|prompt-", self.name)
        return self.name.startswith("-") and not is_switch and not ABOUT_AN_OPTION.match(self.text, self.end)

    def _begins_clause(self) -> bool:
        if self.word == "pass" and re.match(r" (?:is|was) ", self.text[self.end : self.end + 5]):
            return True
        is_part = re.match(r"[\w/-]", self.text[self.end : self.end + 1]) or re.search(
            r"/\S*$|[a-z\d]-$", self.before
        )
        return (
            not is_part
            and self.name not in ("pass", "Pass", "login", "Login", "auth", "session", "pin", "Pin")
            and not re.match(r" (?i:id|name)\b", self.text[self.end : self.end + 6])
        )


def _after_labels(text: str) -> Iterator[Find]:
    done = 0
    for label in (Label(match) for match in LABEL.finditer(text) if match.start() >= done):
        for start, accepts in label.places():
            if (value := _value_at(text, start)) and accepts(value):
                yield Find(value.start, done := value.end, label.kind)
                break


def _value_at(text: str, start: int) -> Value | None:
    match = VALUE.match(text, start)
    if match is None:
        return None
    part = match.lastgroup or "bare"
    start, value, end = match.start(part), match[part], match.end()
    if part == "bare":
        value = _trimmed(NEXT_SETTING.split(value)[0])
        end = start + len(value)
    return (
        Value(start, start + len(value), value[:JUDGED], part != "bare", bool(LINE_END.match(text, end)))
        if value
        else None
    )


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the call around it."""
    unopened = "".join(shut for opening, shut in ("()", "[]", "{}") if opening not in value)
    return value.rstrip(f".,;:\\|?{unopened}").removesuffix("**")


def _near_labels(text: str) -> Iterator[Find]:
    """People put a password anywhere in the sentence, or in the answer to a question."""
    seen = {True: 0, False: 0}
    for label in MENTION.finditer(text):
        earliest = max(seen[bool(label["password"])], label.start() - NEAR)
        start = max(earliest, text.rfind("\n", earliest, label.start()))
        rest = WHAT_FOLLOWS.match(text, label.end())
        end = seen[bool(label["password"])] = rest.end() if rest else label.end()
        for word in WORD.finditer(text, start, end + 400):
            if word.start() > end:
                break
            value = _trimmed(word[0])
            is_secret = values.is_plainly_key(value) or (
                label["password"] and values.is_plainly_password(value)
            )
            is_secret = is_secret or (
                label["password"] and text[word.start() - 1] == "`" and values.is_phrase(value, 4)
            )
            if is_secret and not values.is_called_an_id(text, word.start()):
                yield Find(
                    word.start(), word.start() + len(value), "password" if label["password"] else "secret"
                )


def _in_tables(text: str) -> Iterator[Find]:
    """Under a heading such as Password, or beside such a cell: in Markdown, CSV or aligned columns."""
    columns: dict[int, re.Match[str]] = {}
    width = 0
    for row in ROW.finditer(text):
        if re.fullmatch(r"[ +|=-]{5,}", row[0]):
            continue
        mark = next((one for one in CELLS if one in row[0]), "")
        cells = list(CELLS[mark].finditer(text, *row.span())) if mark else []
        columns, width = columns if len(cells) == width else {}, len(cells)
        texts = [re.sub(r"`? \(.*", "", cell[1].rstrip(' `"*')) for cell in cells]
        labels = {place: label for place, one in enumerate(texts) if (label := _heading(one))}
        beside = {place + 1: label for place, label in labels.items() if mark in "|\t" and place + 1 < width}
        for place, label in (beside | columns).items():
            if _is_secret_cell(texts[place], label, is_under=place in columns):
                start = cells[place].start(1)
                yield Find(start, start + len(texts[place]), "password" if label["password"] else "secret")
        columns = columns or labels


def _heading(cell: str) -> re.Match[str] | None:
    cell = cell.rstrip(":*") if len(cell) < 50 and not NOT_SECRET.search(cell) else ""
    return next((label for label in LABEL.finditer(cell) if label.end() == len(cell)), None)


def _is_secret_cell(cell: str, label: re.Match[str], *, is_under: bool) -> bool:
    if " " in cell or len(cell) > 400:
        return False
    if label["password"]:
        return values.is_lone_password(cell) if is_under else values.is_password(cell)
    return values.is_key(cell) and not (label["vague"] and len(cell) < 20)


RULES = [
    Rule(HINTS, _after_labels),
    Rule(HINTS, _in_tables),
    Rule("pass|pw|log|sign|community|account|admin|cred|token|secret|seed|key", _near_labels),
]
