"""Whether a run's work held up."""
