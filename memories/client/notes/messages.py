"""What a commit's message explains, if anything: a cause, a constraint, or why something was reverted."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

LONGEST_TITLE, LONGEST_BODY, LONGEST_WHY = 200, 3_000, 400
LONGEST_MESSAGE = 12_000
LEAST_WORDS, MANY_WORDS = 14, 40
# Of the weights below, each word counting once. A short message seldom says enough, and needs more.
ENOUGH, ENOUGH_IF_SHORT = 2, 5

BOT = re.compile(
    r"\[bot\]|[-_ ]bot\b|^bot\b|dependabot|renovate|greenkeeper|github-actions|weblate|crowdin", re.I
)
CHORE = re.compile(
    r"(?:docs?|style|release|changelog|readme|i18n|l10n|deps|wip|fixup|squash)(?:\([^)]*\))?[:!/]"
    r"|\w+\((?:docs?|readme|release|deps(?:-dev)?)\)"
    r"|(?:[^:]{1,40}: )?(?:bump|release[sd]? v?\d|prepare (?:for )?(?:release|v?\d)|v?\d+\.\d+|reformat"
    r"|(?:update|upgrade) (?:all |the )?(?:dep|changelog|readme|translation|copyright|snapshot|\S+ to v?\d))"
    r"|.*\b(?:typos?|spelling|lint(?:er|ing)? (?:error|warning|issue)s?|review (?:comments|feedback))\b"
    r"|(?:[^:]{1,40}: )?(?:rename|move) |\w+ #\d+$|.*\b(?:error|log|help) (?:messages?|text)\b",
    re.I,
)
MERGE = re.compile(
    r"(?:Auto m|M)erge (?:of #|pull request|(?:remote-tracking )?branch|tag|commit|[0-9a-f]{7,}|#\d)"
)
REVERT = re.compile(r"revert\b", re.I)
REVERTED = re.compile(r"\breverts?(?: commit)?\s+([0-9a-f]{7,64})\b", re.I)
FIX = re.compile(
    r"(?:[^:]{1,40}: )?(?:(?:bug|hot)?fix|correct|prevent|avoid|handle|resolve|don't|do not)", re.I
)
FEATURE = re.compile(
    r"(?:feat|ref|refactor|test|chore|meta|ci)\b|(?:[^:]{1,40}: )?(?:add|implement|introduce|update)\b",
    re.I,
)

NOISE = re.compile(
    r"<!--.*?(?:-->|\Z)|<details>.*?(?:</details>|\Z)|!\[[^\]\n]*\]\([^)\n]*\)|<img [^>]*>"
    r"|This reverts commit\s+[0-9a-f]+(?:, reversing\s+changes made to [0-9a-f]+)?\.?"
    r"|\(cherry picked from commit \w+\)",
    re.S,
)
ASIDE = re.compile(
    r"\s*(?:(?:[\w-]+[- ](?:by|to)|[\w-]+-(?:id|on|session|revision)|b?cc|link|refs?|pr|pr-url|issues?|bug"
    r"|reviewers?|subscribers|authors?|differential revision|see merge request):\s"
    r"|(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see(?: also)?|pr|related(?: to)?|updates|part of):? "
    r"(?:\S*[#!]\d+|https?://\S+|[A-Z]+-\w+)(?:[ ,.]|and|\S*[#!]\d+)*$"
    r"|[-*+] \[[ xX]\]|[-=_*]{3,}\s*$|\W*(?:generated|made|created) (?:with|by) \[?(?:claude|cursor|codex)"
    r"|(?:many |big )?thanks? (?:to|you|@)|(?:reported|suggested|found|spotted|reviewed) by\b"
    r"|https?://\S+$|#\s*(?:conflicts:|\t))",
    re.I,
)
HEADING = re.compile(r"#{1,6} +(.+)|\*\*([^*]{1,40})\*\*:?|([A-Z][\w ]{1,25}):")
PAPERWORK = re.compile(
    r"\W*(?:test(?:s|ing| plan| coverage| results)?|how (?:to test|has this)|check ?list|verification"
    r"|validation|screenshots?|files (?:changed|modified)"
    r"|type of change|release notes|summary by|conflicts)\b",
    re.I,
)
FENCE = re.compile(r"\s*(?:```|~~~)")
ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)]) ")
CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|^(?: {4}|\t).*?$", re.S | re.M)
SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z`])|\n|(?<=。)")
ADDRESS = re.compile(r"<?(?<![\w.+:/-])(?!git@)[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?!:)>?")
HANDLE = re.compile(r"\b(by|from|with|to|per|thanks|cc|as|and) @[A-Za-z][\w-]*(?![\w/(-])", re.I)
CAPITALISED = re.compile(r"(?=\b([^\W\d_a-z][\w'-]+(?: [^\W\d_a-z][\w'.-]*?)? [^\W\d_a-z][\w'-]+))")
SOMEONE = "a contributor"

CAUSE = re.compile(
    r"\b(?:because|caus(?:e[sd]?|ing)|due to|turn(?:s|ed) out|otherwise|(?:le[ad]d?s?|leading) to"
    r"|the (?:problem|issue|reason|bug|trouble|catch)\b[^.]{0,30}? (?:is|was)|result(?:s|ed|ing)? in"
    r"|as a result|since (?:it|the|we|they|this|that|there|an?|these|some)"
    r"|(?:which|this|that) (?:mean[st]|broke)"
    r"|therefore|thus|hence|work(?:s|ing)? ?around|on purpose|intentionally|deliberately"
    r"|weil|deshalb|sonst|porque|debido a|parce que|sinon|потому что)\b"
    r"|, so\b(?! that)|因为|由于|导致|否则|原因|ため",
    re.I,
)
TROUBLE = re.compile(
    r"\b(?:fail|crash|brok|break(?!down)|panic|deadlock|race|racy|leak|hang|regress|corrupt|silently|wrong"
    r"|incorrect|overflow|flak|stale|reject|exhaust|infinite|unexpected|mismatch|lost|bug|vulnerab|slow"
    r"|invalid|throw|segfault|unsafe|fehler|fall[aó]|échou)|失败|错误|崩溃|失敗|エラー",
    re.I,
)
CONSTRAINT = re.compile(
    r"\b(?:must|cannot|can't|(?:does|do|did|is|was|are|were|will|wo)(?: not|n't)|never|requires?|expects?"
    r"|assum(?:es?|ed)|only (?:works?|when|if|supports?|accepts?|allows?)|(?:has|have|needs?) to|unsupported"
    r"|previously|used to|would|even (?:if|when|though)|but|however|unfortunately"
    r"|muss|debe|doit)\b|必须|不能|必要",
    re.I,
)


class Explanation(NamedTuple):
    title: str
    body: str
    why: str
    kind: str


def explain(message: str) -> Explanation | None:
    subject, _, rest = message[:LONGEST_MESSAGE].replace("\r\n", "\n").strip().partition("\n")
    if MERGE.match(subject):
        # A forge puts the request's own title and description below its line.
        subject, _, rest = rest.strip().partition("\n")
    is_revert = bool(REVERT.match(subject))
    if CHORE.match(subject) or len(rest) < LEAST_WORDS:
        return None
    kept = _most_telling(list(_paragraphs(rest)))
    body = "\n\n".join(kept)
    prose = CODE.sub("code", body)
    words = len(re.findall(r"[\u2e80-\u9fff]{1,2}|[^\W\d]+", prose))
    if is_revert:
        is_telling = words >= LEAST_WORDS / 2
    elif words < MANY_WORDS:
        is_telling = words >= LEAST_WORDS and _weight(prose) >= ENOUGH_IF_SHORT
    elif FEATURE.match(subject):
        # What a feature does is in its code. Only its reason is worth a memory.
        is_telling = CAUSE.search(prose) is not None and _weight(prose) >= ENOUGH_IF_SHORT
    else:
        has_cause = FIX.match(subject) or CAUSE.search(prose) or TROUBLE.search(prose)
        is_telling = bool(has_cause) and _weight(prose) >= ENOUGH
    if not is_telling:
        return None
    title = re.sub(r"(?: \([#!]\d+\))+$", "", subject.strip())
    if len(title) > LONGEST_TITLE:
        title = title[:LONGEST_TITLE].rpartition(" ")[0] or "Commit"
    sentences = [one.strip("-*+• ") for one in SENTENCE_END.split(re.sub(r"(?s)```.*?```", "\n", body))]
    why = max((one for one in sentences if len(one) <= LONGEST_WHY), key=_weight, default="")
    kind = "gotcha" if is_revert else "fix" if FIX.match(subject) or TROUBLE.search(prose) else "decision"
    return Explanation(title, body, why, kind)


def without_people(text: str, names: Collection[str]) -> str:
    """`names` are those of the repository's authors."""
    for found in CAPITALISED.findall(text):
        for name in (found, found.rpartition(" ")[0]):
            if " " in name and name.removesuffix("'s") in names:
                text = text.replace(name.removesuffix("'s"), SOMEONE)
    return HANDLE.sub(rf"\1 {SOMEONE}", ADDRESS.sub("(an address)", text))


def _weight(text: str) -> int:
    def count(cues: re.Pattern[str], most: int) -> int:
        return min(len({cue.lower() for cue in cues.findall(text)}), most)

    return 2 * count(CAUSE, 2) + count(TROUBLE, 2) + count(CONSTRAINT, 2)


def _paragraphs(text: str) -> Iterator[str]:
    """With their lines joined again, and without trailers, checklists and reports of tests."""
    lines: list[str] = []
    in_code = in_paperwork = in_aside = False
    for line in [*NOISE.sub("", text).split("\n"), ""]:
        line = line.rstrip()
        if FENCE.match(line) or in_code:
            in_code ^= bool(FENCE.match(line))
            lines.append(line)
            continue
        heading = HEADING.fullmatch(line)
        if not line or (heading and not lines):
            if lines and not in_paperwork:
                yield "\n".join(lines)
            lines, in_aside = [], False
            in_paperwork = bool(PAPERWORK.match(line)) if heading else in_paperwork
        elif ASIDE.match(line) or (in_aside and line.startswith(" ")):
            in_aside = True
        elif lines and not ITEM.match(line) and not line.startswith(("    ", "\t", "|", ">", "#")):
            lines[-1] += ("\n" if FENCE.match(lines[-1]) else " ") + line.strip()
        else:
            lines.append(line)


def _most_telling(paragraphs: list[str]) -> list[str]:
    """A list of what was changed says only what the diff does. Any other gap would garble the story."""
    kept: list[str] = []
    for paragraph in paragraphs:
        is_announced = kept and kept[-1].endswith(":")
        if not ITEM.match(paragraph) or is_announced or CAUSE.search(paragraph) or paragraph[0].isdigit():
            kept.append(paragraph)
    # Of a very long one, the logs and examples go first.
    if sum(map(len, kept)) > LONGEST_BODY:
        kept = list(dict.fromkeys("[...]" if one.startswith(("    ", "\t", "```")) else one for one in kept))
    return kept if sum(map(len, kept)) <= LONGEST_BODY else []
