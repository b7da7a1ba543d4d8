"""One word or value of a sentence."""

from dataclasses import dataclass

from memories.conflicts.judge.text.values import Value
from memories.conflicts.judge.text.vocabulary import LIGHT_TERMS

# The channel #incidents is not the word "incidents", whereas `redis` is Redis.
MORE_THAN_WORDS = frozenset({"channel", "path", "host", "mailbox", "command", "flag", "variable"})


@dataclass(frozen=True, eq=False)
class Token:
    text: str
    terms: tuple[str, ...] = ()
    """The stems of its parts, so that `MAX_RETRIES` meets "retry limit"."""
    value: Value | None = None

    @property
    def kind(self) -> str:
        return self.value.kind if self.value else ""

    @property
    def is_content(self) -> bool:
        return not LIGHT_TERMS.issuperset(self.terms)

    @property
    def is_figure(self) -> bool:
        """A value that says nothing of its subject, as a name or a path does."""
        return self.value is not None and not self.terms

    def means(self, other: "Token") -> bool:
        if self.value and other.value:
            return self.value.agrees_with(other.value)
        return (
            bool(self.terms)
            and self.terms == other.terms
            and MORE_THAN_WORDS.isdisjoint((self.kind, other.kind))
        )


# Stands before the first token and after the last.
EDGE = Token("")
