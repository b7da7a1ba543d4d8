"""Logistic regression in which a case is as likely as the likeliest of its candidates."""

import numpy as np

PENALTY = 1.0
# A soft maximum: early in the fit it is not yet known which candidate is the right one.
SHARPNESS = 2.0
STEPS, STEP_SIZE = 25, 0.6


def regress(examples):
    """Takes (case, its candidates' signals) and returns each signal's weight, by damped Newton steps."""
    names = list(examples[0][1][0])
    rows = np.array([[1.0, *(signals[name] for name in names)] for _, each in examples for signals in each])
    sizes = [len(each) for _, each in examples]
    starts = np.cumsum([0, *sizes[:-1]])
    labels = np.array([case.is_conflict for case, _ in examples])
    importance = np.array([case.weight for case, _ in examples])
    penalty = np.diag([1e-3] + [PENALTY] * len(names))
    weights = np.zeros(len(penalty))
    for _ in range(STEPS):
        shares = np.exp(SHARPNESS * rows @ weights)
        totals = np.add.reduceat(shares, starts)
        pooled = np.add.reduceat(rows * shares[:, None], starts) / totals[:, None]
        chances = 1 / (1 + totals ** (-1 / SHARPNESS))
        slope = penalty @ weights + pooled.T @ (importance * (chances - labels))
        curvature = penalty + (pooled.T * importance * chances * (1 - chances)) @ pooled
        weights -= STEP_SIZE * np.linalg.solve(curvature, slope)
    return dict(zip(["base", *names], weights.round(2).tolist(), strict=True))
