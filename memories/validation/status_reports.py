"""Tells a report on a task, which is of no use tomorrow, from a memory."""

import re

DONE = r"(?:completed?|done|finished|implemented|merged|shipped|successful(?:ly)?)"
WORK = r"(?:tasks?|work|job|ticket|implementation|feature|refactor(?:ing)?|changes|phase|step|fix|pr|session)"
# Each is a whole statement. "Merge only once all tests pass" is a rule.
REPORTS = re.compile(
    rf"""(?:^|(?<=[.!,;:\n—–])|(?<=\ -)|(?<=\ and))[\W_]{{0,6}}(?:
        (?:all\ |the\ )?(?:[\w#-]+\ ){{0,3}}{WORK}\ (?:\#?[\w-]*\d\ )?
            (?:(?:is|are|was|has\ been|now)\ ){{0,2}}{DONE}(?:\ successfully)?
      | (?:all\ |the\ )?(?:\d+(?:/\d+)?\ )?(?:\w+\ )?(?:tests|checks|specs|ci|build)[ ]
            (?:(?:is|are|now|still)\ ){{0,2}}(?:pass(?:es|ed|ing)?|green)(?:\ now)?
      | (?:all\ )?{DONE}
      | ready\ (?:for\ review|to\ merge)
      | work\ in\ progress
    )[^\w\n?]{{0,4}}?(?:$|[.!,;\n—–]|\ -\ |\ and\ )""",
    re.IGNORECASE | re.VERBOSE,
)
HEADINGS = re.compile(
    r"\W{0,6}(?:(?:status|progress|session|task|work) (?:update|report|summary|log)\b"
    r"\s*(?:$|[:(–—-]|for\b|\d)"
    r"|(?:wip|done|todo|completed|status|progress)\s*:|summary of (?:changes|work|today)|work in progress"
    r"|(?:i(?:'ve| have)? )?(?:finished|completed|implemented|successfully \w+ed) "
    r"(?:the|a|an|all|implementing|adding|fixing|refactoring|working)\b)",
    re.IGNORECASE,
)
# What a memory has and a report lacks: a cause, a condition or a rule.
TEACHES = re.compile(
    r"\b(?:because|caused?|otherwise|unless|never|always|must|instead|if|when|whenever|only|even|but|though"
    r"|until|before|so that|do not|don't|beware|requires?|needs?)\b",
    re.IGNORECASE,
)
SHORT = 400


def is_status_report(title: str, body: str) -> bool:
    """In doubt it is not one, since a memory that is taken for one is no longer offered."""
    if TEACHES.search(title):
        return False
    if HEADINGS.match(title) or REPORTS.search(title):
        return True
    is_done = re.match(
        r"(?i)(?:fixed|added|updated|implemented|refactored|removed|created|finished)\b", title
    )
    return bool(is_done and len(body) < SHORT and REPORTS.search(body) and not TEACHES.search(body))
