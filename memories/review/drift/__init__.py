"""Repository drift: memories are anchored to the paths that they name, and warned when those change."""

from memories.review.drift.fixing import fixed_content
from memories.review.drift.reconciling import catch_up, reconcile

__all__ = ["catch_up", "fixed_content", "reconcile"]
