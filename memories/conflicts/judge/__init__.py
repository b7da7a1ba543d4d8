"""Decides whether two memories conflict, repeat each other, or neither. See docs/conflicts.md."""

from memories.conflicts.judge.notes import Finding, Note, Relation
from memories.conflicts.judge.verdict import MIN_SIMILARITY, NEIGHBOURS, judge, least_similarity

__all__ = ["MIN_SIMILARITY", "NEIGHBOURS", "Finding", "Note", "Relation", "judge", "least_similarity"]
