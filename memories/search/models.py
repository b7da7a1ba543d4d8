"""What search reads. All of it can be made again from the memories and their reactions."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from pgvector.django import HalfVectorField

from memories.models import Memory, Reaction
from workspaces.tenancy import scope


class Terms(scope.InDomain):
    """A memory's words, hashed with its domain's id so that no posting list is shared."""

    memory = models.OneToOneField(Memory, models.CASCADE, related_name="terms")
    hashes = ArrayField(models.BigIntegerField())
    # One byte for each hash.
    counts = models.BinaryField()
    length = models.IntegerField()
    # The words of queries for which it was called irrelevant, eight bytes each.
    shunned = models.BinaryField(default=b"")
    # The reactions whose queries are in the above.
    taught_by = ArrayField(models.UUIDField(), default=list)

    class Meta:
        indexes = [
            GinIndex(name="postings", fields=["hashes"]),
            models.Index(name="terms_by_domain", fields=["domain_id"]),
        ]


class Vector(scope.InDomain):
    """One window of a memory, or one query that it helped with."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="vectors", db_index=False)
    model = models.TextField()
    chunk = models.PositiveSmallIntegerField(null=True)
    reaction = models.ForeignKey(Reaction, models.CASCADE, null=True, related_name="+", db_index=False)
    # Unsized, so that the model can change.
    embedding = HalfVectorField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_vector_a_chunk", fields=["memory", "model", "chunk"]),
            models.UniqueConstraint(
                name="one_vector_a_query", fields=["reaction", "model"], condition=~models.Q(reaction=None)
            ),
        ]
        indexes = [models.Index(name="vector_sample", fields=["domain_id", "id"])]


class Census(scope.InDomain):
    """A domain as it was when last counted. New figures get a new row, so processes can keep them."""

    documents = models.IntegerField()
    total_length = models.BigIntegerField()
    # Common terms only, as sorted 8-byte hashes and 4-byte counts. A rare one is counted when asked for.
    terms = models.BinaryField()
    frequencies = models.BinaryField()

    model = models.TextField()
    encoded = models.IntegerField()
    # The first vectors of some memories picked at random, as `halfvec_send` gives them.
    sample = models.BinaryField()
    # How often memories have been erased or moved since.
    removals = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_census_a_domain", fields=["domain_id"])]
