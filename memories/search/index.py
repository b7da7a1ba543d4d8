"""Keeps what search reads in step with the memories."""

from collections import Counter

import numpy as np
from django.db.models import Avg, Count
from pgvector import HalfVector

from memories.models import Corpus, Memory, TermCount, Terms, Vector
from memories.search import model
from memories.search.encoder import Embedding, Encoder
from memories.search.terms import term_hash, terms
from workspaces import scope

COMMON = 32
# Below this, counting a query's terms as it comes is as quick as looking them up.
WORTH_COUNTING = 500


def index_words(memory: Memory) -> None:
    """Runs in the transaction that writes the memory, which is therefore findable once acknowledged."""
    labels = [memory.topic, *memory.tags, *memory.paths]
    counted = Counter(terms(memory.title) * 2 + terms("\n".join([memory.body, memory.why, *labels])))
    row = Terms(
        memory=memory,
        domain_id=memory.domain_id,
        hashes=[term_hash(term) for term in counted],
        counts=list(counted.values()),
        length=counted.total(),
    )
    Terms.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["memory"], update_fields=["hashes", "counts", "length"]
    )


def embed(memory: Memory, encoder: Encoder, *, most: int | None = None) -> list[Embedding]:
    """The memory's vectors, encoding those that are not stored yet. Slow, so it holds no lock meanwhile."""
    windows = encoder.windows(memory.title, f"{memory.body}\n{memory.why}".strip())[:most]
    stored = dict(memory.vectors.filter(model=model.NAME).values_list("chunk", "embedding"))
    fresh = {chunk: encoder.encode(window) for chunk, window in enumerate(windows) if chunk not in stored}
    if fresh:
        _store(memory, fresh)
    return [np.asarray((stored | fresh)[chunk], np.float32) for chunk in range(len(windows))]


def _store(memory: Memory, embeddings: dict[int, Embedding]) -> None:
    with scope.writing():
        unchanged = Memory.objects.select_for_update(no_key=True).filter(
            pk=memory.pk, fingerprint=memory.fingerprint, domain_id=memory.domain_id
        )
        if unchanged.values_list("pk"):
            common = {"memory": memory, "domain_id": memory.domain_id, "model": model.NAME}
            rows = [
                Vector(chunk=chunk, embedding=HalfVector(one), **common) for chunk, one in embeddings.items()
            ]
            Vector.objects.bulk_create(rows, ignore_conflicts=True)


def measure_corpus() -> Corpus:
    measured = Terms.objects.aggregate(documents=Count("*"), mean_length=Avg("length", default=1))
    return Corpus(**measured)


def recount_terms() -> None:
    """Counts the common terms again once the workspace has grown or shrunk by a tenth."""
    known, corpus = Corpus.objects.first(), measure_corpus()
    is_due = (
        abs(corpus.documents / known.documents - 1) > 0.1 if known else corpus.documents >= WORTH_COUNTING
    )
    if not is_due:
        return
    with scope.database().cursor() as cursor:
        cursor.execute(
            "SELECT term, count(*) FROM memories_terms, unnest(hashes) AS term"
            " WHERE workspace_id = %s GROUP BY term HAVING count(*) >= %s",
            [scope.workspace_id(), COMMON],
        )
        counts = [TermCount(term=term, documents=documents) for term, documents in cursor]
    with scope.changing():
        Corpus.objects.all().delete()
        TermCount.objects.all().delete()
        if corpus.documents >= WORTH_COUNTING:
            corpus.save()
            TermCount.objects.bulk_create(counts, batch_size=5_000)
