"""Reads one note as claims. Comparing two notes is the job of the package above."""
