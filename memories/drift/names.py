"""Finds what may be a name of the code in a memory. The repository decides whether it is one."""

import re
from collections.abc import Iterator

from memories.client.sources import Name
from memories.drift.mentions import TEXT_FIELDS, URL
from memories.models import Memory

MOST_NAMES = 150
FORMAT = re.compile(r"(?:@|--)?\w[\w@/:.-]{1,119}", re.ASCII)

FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
SPAN = re.compile(r"`([^`\n]{1,300})`")
EXTENSIONS = (
    "[cm]?[jt]sx?|py|rb|go|rs|java|kt|php|cs|c|h|cpp|swift|sh|sql|md|txt|json[lc]?|ya?ml|toml|html|css|lock"
)
FILE = re.compile(rf"(?<![\w.-])[\w.-]{{1,120}}\.(?:{EXTENSIONS})\b(?!\()")
# Not a/b, which is more often two names.
PATH = re.compile(
    rf"(?<!\S)(?=\S{{0,200}}/)\S{{0,200}}?(?:\.(?:{EXTENSIONS})\b|/(?![\w$]))"
    r"|(?<![\w.@-])[\w.@-]{0,80}(?:/[\w.-]+){2,}"
)
TOKEN = re.compile(r"(?<![\w*])[A-Za-z_]\w{2,79}(?![\w*])", re.ASCII)
# snake_case, SHOUTED_CASE and camelCase, which no language but code has.
UNMISTAKABLE = re.compile(r"_*[^\W_]+(?:_+[^\W_]+)+|_*[a-z]{2,}[a-z0-9]*[A-Z]\w+|_[a-z]\w+")
# Products are spelled so too: GitHub, PostgreSQL.
TWO_HUMPS = re.compile(r"(?=.*[a-z])[A-Z]\w*[A-Z]\w*")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9]+(?:-[a-z0-9]+)*(?![\w*-])")
JOINED = re.compile(r"[a-z][a-z0-9_]*(?:[.:-][a-z][a-z0-9_]*)+")
CHAIN = re.compile(r"(?<![\w.])\w+(?:\.\w+)+", re.ASCII)
CALLED = re.compile(r"\b([A-Za-z]\w{2,79})\(", re.ASCII)
MEMBERS = re.compile(r"[@$<]?\w+(?:(?:\.|::|#|->)\w+)*(?:\(.*\)|<.*>| ?[=:] ?\S+| ?/?>)?", re.ASCII)
DECLARED = re.compile(r"\b(?:const|let|var|function|def|class|interface|type|fn|func)\s+(\w+)")

OPTIONS = r"(?: +(?:(?:--filter|-F|-C|--dir|--prefix|--cwd|--workspace|workspace|-f) +[^\s`]+|-[^\s`]+)){0,4}"
TASK = r"([A-Za-z](?:[\w:.-]{0,78}\w)?)(?![\w:-]*[*<])"
SCRIPT = re.compile(
    rf"\b(?:(?:npm|pnpm|yarn|bun|composer){OPTIONS} +run(?:-script)?"
    rf"|pnpm|yarn|bun|deno task|npm(?= +(?:test|start)\b)){OPTIONS} +(?!run\b){TASK}"
)
TARGET = re.compile(rf"\b(?:make|just|task){OPTIONS} +{TASK}")
PACKAGE = r"(@[\w.-]+/[\w.-]*\w|[A-Za-z](?:[\w./-]{0,78}\w)?)"
NAMED_PACKAGE = re.compile(rf"{PACKAGE}(?:[@=<>~^ ]+v?\d\S*)?")
# In a sentence, only its neighbours tell a dependency from a word.
PACKAGE_CUES = [
    re.compile(
        r"(?i)\b(?:us(?:es?|ing)|with|via|prefer|install|pin(?:ned)?|upgrade|bump|depends? on"
        rf"|npx|pnpx|bunx|uvx|(?:pnpm|yarn) (?:add|exec|dlx)|(?:uv|poetry) run|import) +{PACKAGE}"
    ),
    re.compile(rf"(?<![\w@/.-]){PACKAGE}(?= +(?:library|package|crate|gem|dependency|v?\d+\.[\dx]))"),
    re.compile(r"(?<![\w/])(@[\w.-]+/[\w.-]*\w)"),
    re.compile(rf"""(?:from|require\() ?["']{PACKAGE}["']"""),
]
EVERYDAY = {
    "a",
    "an",
    "the",
    "it",
    "this",
    "that",
    "these",
    "our",
    "your",
    "its",
    "no",
    "of",
    "for",
    "to",
    "in",
}

# What a memory says of a name or a path that it knows to be gone.
LISTED = r"(?:[^\s,]*[^\s,.](?:,| and| or|, and|, or| /) ){0,5}"
NOUN = (
    r"(?:function|method|class|helper|variable|setting|flag|option"
    r"|script|target|package|dependency|file|folder)s?"
)
GONE = r"removed|deleted|dropped|renamed|replaced|retired|moved|merged into|split|inlined|superseded"
BEFORE = re.compile(
    r"(?:(?<!\bis )(?<!\bare )(?<!\bbe )\b(?:removed|deleted|dropped|renamed|replaced|retired|moved)"
    r"|\b(?:replaces|instead of|rather than|formerly|previously|former|the old"
    r"|used to (?:be|use|have|call|live in)|was called"
    r"|(?:migrated|moved|switched|renamed)(?: away)? (?:from|off)"
    r"|no longer (?:uses?|ha(?:ve|s)|needs?|calls?)"
    rf"|there is no|got rid of|removal of)):? (?:(?:the|our|old|unused|{NOUN}) ){{0,3}}{LISTED}"
    r"(?:[a-z]+ run |make |just |pnpm |yarn )?\S*$",
    re.IGNORECASE,
)
AFTER = re.compile(
    rf"\S*(?:(?:,| and| or|, and|, or) [^\s,]+){{0,5}}(?: {NOUN})?,? (?:which )?\(?"
    rf"(?:(?:was|were|ha(?:s|ve) been|got|has|have) (?:\w+ )?(?:{GONE})"
    r"|(?:is|are) (?:now )?(?:gone|deprecated|obsolete)"
    r"|(?:is |are )?no longer (?:exists?|used|needed|available|supported|there)|(?:does|do) ?n[o']t exist"
    r"|(?:is|are) now (?:called|named|`)|became|(?:moved|renamed) to)",
    re.IGNORECASE,
)
NEARBY = 200


def in_memory(memory: Memory) -> list[Name]:
    texts = [URL.sub(" ", getattr(memory, field)) for field in TEXT_FIELDS]
    found = dict.fromkeys(name for text in texts for name in _in_text(text) if FORMAT.fullmatch(name.text))
    # A name that counts wherever it stands need not be looked for as a word too.
    distinct = [name for name in found if name.kind != "word" or Name("code", name.text) not in found]
    return distinct[:MOST_NAMES]


def tells_of_removal(memory: Memory, written: str) -> bool:
    """Whether it says, anywhere, that this has gone or given way to something else."""
    whole = re.compile(rf"(?<![\w-]){re.escape(written)}(?![\w-])")
    for text in (getattr(memory, field) for field in TEXT_FIELDS):
        for found in whole.finditer(text):
            before = re.sub(r"\s+", " ", text[max(found.start() - NEARBY, 0) : found.start()])
            after = re.sub(r"\s+", " ", text[found.end() : found.end() + NEARBY])
            if BEFORE.search(before) or AFTER.match(after):
                return True
    return False


def _in_text(text: str) -> Iterator[Name]:
    examples = [found[2] for found in FENCE.finditer(text)]
    prose = FENCE.sub("\n", text)
    for span in SPAN.findall(prose):
        yield from _in_span(span.strip())
    for part in (prose, *examples):
        yield from (Name("flag", flag) for flag in FLAG.findall(part))
        yield from (Name("script", script) for script in SCRIPT.findall(part))
        yield from (Name("target", target) for target in TARGET.findall(part) if target not in EVERYDAY)
        packages = (package for cue in PACKAGE_CUES for package in cue.findall(part))
        yield from (Name("package", package) for package in packages if package.lower() not in EVERYDAY)
    prose = _without_paths(SPAN.sub(" ", prose))
    for token in TOKEN.findall(prose):
        if UNMISTAKABLE.fullmatch(token):
            yield Name("code", token)
        elif TWO_HUMPS.fullmatch(token):
            yield from (Name("word", token), Name("package", token))
    yield from (Name("word", called) for called in CALLED.findall(prose))
    for example in examples:
        yield from _in_example(_without_paths(example))


def _in_span(span: str) -> Iterator[Name]:
    if not FILE.fullmatch(span):
        if package := NAMED_PACKAGE.fullmatch(span):
            yield Name("package", package[1])
        if JOINED.fullmatch(span):
            yield Name("code", span)
    span = _without_paths(span)
    is_one_name = MEMBERS.fullmatch(span)
    for token in TOKEN.findall(span):
        if UNMISTAKABLE.fullmatch(token) or TWO_HUMPS.fullmatch(token) or (token.isupper() and token == span):
            yield Name("code", token)
        elif is_one_name and token in re.split(r"[(=]|: ", span)[0]:
            yield Name("word", token)
    # A tool's own corner of the language, as in import.meta.vitest or pytest.mark.slow.
    for chain in CHAIN.findall(span):
        yield from (Name("package", part) for part in chain.split(".") if part.islower())


def _in_example(example: str) -> Iterator[Name]:
    """Its own variables and its sample data are not the repository's, whatever they are called."""
    own = set(DECLARED.findall(example))
    for token in TOKEN.findall(example):
        if token not in own and (UNMISTAKABLE.fullmatch(token) or TWO_HUMPS.fullmatch(token)):
            yield Name("code" if token.isupper() else "word", token)


def _without_paths(text: str) -> str:
    return FILE.sub(" ", PATH.sub(" ", text))
