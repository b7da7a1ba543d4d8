"""What search reads. All of it can be made again from the memories."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from pgvector.django import HalfVectorField

from memories.models.memory import Memory
from workspaces import scope


class Terms(scope.InDomain):
    """A memory's words, hashed with its workspace's id so that no posting list is shared."""

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="terms")
    hashes = ArrayField(models.BigIntegerField())
    counts = ArrayField(models.IntegerField())
    length = models.IntegerField()

    class Meta:
        # A query probes once for each term, and every probe would read the whole pending list.
        indexes = [GinIndex(name="postings", fields=["hashes"], fastupdate=False)]

    def __str__(self) -> str:
        return f"{self.length} terms"


class Vector(scope.InDomain):
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="vectors", db_index=False)
    model = models.TextField()
    chunk = models.PositiveSmallIntegerField()
    # Unsized, so that the model can change.
    embedding = HalfVectorField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_vector_a_chunk", fields=["memory", "model", "chunk"])
        ]
        indexes = [models.Index(name="vector_sample", fields=["workspace_id", "id"])]

    def __str__(self) -> str:
        return f"chunk {self.chunk}"


class Corpus(scope.Regional):
    """A workspace's size when its terms were last counted."""

    documents = models.IntegerField()
    mean_length = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_corpus", fields=["workspace_id"])]

    def __str__(self) -> str:
        return f"{self.documents} documents"


class TermCount(scope.Regional):
    """Kept for common terms only; a rare one is cheap to count when it is asked for."""

    term = models.BigIntegerField(db_index=True)
    documents = models.IntegerField()

    def __str__(self) -> str:
        return f"in {self.documents} documents"
