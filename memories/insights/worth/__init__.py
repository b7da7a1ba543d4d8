"""Is it worth it? The runs of a holdout, with memory against without."""
