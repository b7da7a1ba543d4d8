"""`python -m tests.conflicts.fit` writes these."""

WEIGHTS = {
    "bias": -0.65,
    "contradicted": 0.84,
    "contradicted in turn": 0.19,
    "likeness": 0.79,
    "overlap": -1.63,
    "covered": 0.65,
    "covered and contradicted": 0.75,
    "a swap and a figure": -1.08,
    "rival": -0.83,
    "only adds": -0.69,
    "code": -2.34,
    "length": -0.3,
}
