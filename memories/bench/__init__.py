"""`teamlore bench`. docs/benchmarks.md says how each figure is measured."""
