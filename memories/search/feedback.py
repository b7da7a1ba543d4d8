"""Learning from use. What reactions teach is derived from them each time, and so is undone with them."""

from collections import Counter

from django.db.models import QuerySet

from memories.models import Memory, Reaction, Verdict
from memories.search import vector_index, word_index
from memories.search.models import Terms

# Only the latest few of each verdict count, so that being popular cannot make a memory fit everything.
MOST_QUERIES = 8
LOOKED_AT = 100


def teachers(memory: Memory) -> list[Reaction]:
    """For each query that led to the present memory, the latest verdict, if it says whether it fitted."""
    latest: dict[str, Reaction] = {}
    for reaction in memory.present_reactions.exclude(query="").order_by("-created_at")[:LOOKED_AT]:
        latest.setdefault(reaction.query, reaction)
    room = Counter[str]({Verdict.HELPED: MOST_QUERIES, Verdict.IRRELEVANT: MOST_QUERIES})
    chosen = []
    for reaction in latest.values():
        room[reaction.verdict] -= 1
        if room[reaction.verdict] >= 0:
            chosen.append(reaction)
    return chosen


def index_words(memory: Memory) -> None:
    """After a change to its text."""
    _index(memory, teachers(memory))


def reconsider(memory: Memory) -> None:
    """After a change to its reactions."""
    taught_by = teachers(memory)
    if not Terms.objects.filter(memory=memory, taught_by=[one.pk for one in taught_by]).exists():
        _index(memory, taught_by)


def unlearn(reactions: QuerySet[Reaction]) -> None:
    """Their verdicts stand. Their queries go, with the words and vectors that were made of them."""
    taught = reactions.exclude(query="")
    memories = list(Memory.objects.filter(pk__in=taught.values("memory")))
    taught.update(query="")
    for memory in memories:
        reconsider(memory)
    # One that was once replaced keeps what its successor shunned, also after it is back in use.
    if memories:
        for memory in Memory.objects.filter(successor=None, terms__taught_by=[]).exclude(terms__shunned=b""):
            index_words(memory)


def _index(memory: Memory, taught_by: list[Reaction]) -> None:
    vector_index.hold_off([memory.pk])
    row = word_index.terms_row(memory, taught_by)
    word_index.store(row)
    # The words of those that it replaced lead to it as well.
    earlier = [memory.pk]
    while earlier := list(
        Memory.objects.filter(successor__in=earlier).exclude(pk=memory.pk).values_list("pk", flat=True)
    ):
        Terms.objects.filter(memory__in=earlier).update(shunned=row.shunned)
    memory.vectors.exclude(reaction=None).exclude(reaction__in=taught_by).delete()
    if any(reaction.verdict == Verdict.HELPED for reaction in taught_by):
        # The worker encodes whichever of these queries has no vector yet.
        memory.encoded_with = ""
        memory.save(update_fields=["encoded_with"])
