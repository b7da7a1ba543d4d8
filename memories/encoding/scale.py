"""Puts any model's cosines on the default model's scale, so that one set of thresholds serves them all."""

import numpy as np
from numpy.typing import NDArray

# Made up, on subjects far from one another. Each question is answered by the lesson beside it.
PROBES = [
    (
        "why do payment webhooks arrive twice",
        "Webhooks are retried",
        "Store each event's id and skip repeats.",
    ),
    ("migration locks the orders table", "Add indexes concurrently", "A plain index build blocks writes."),
    ("which package manager do we use", "Install with pnpm", "Never commit a lock file made by npm."),
    ("tests fail only around midnight", "Freeze the clock in tests", "Dates roll over during slow runs."),
    ("container is killed on start", "Raise the pod's memory limit", "The JVM needs 2 GB to boot."),
    ("login loops behind the proxy", "Forward the scheme header", "Secure cookies are dropped without it."),
    ("button is hidden on small screens", "The toolbar overflows", "Let the flex row wrap below 400 px."),
    ("rounding errors in invoices", "Keep money in whole cents", "Floats lose a cent on large totals."),
    ("how to roll back a release", "Redeploy the previous tag", "The pipeline keeps the last five builds."),
    ("garbled accents in the CSV export", "Write a byte order mark", "Excel otherwise guesses Latin-1."),
    ("app crashes when rotating the phone", "Keep state in the view model", "Activities are recreated."),
    ("our mail lands in spam", "Sign outgoing mail with DKIM", "The new domain has no reputation yet."),
    ("training loss becomes NaN", "Clip the gradients", "Half precision overflows at high learning rates."),
    ("linker cannot find the symbol", "List libraries after objects", "The order of flags matters to ld."),
    ("stale prices after an update", "Purge the CDN by tag", "Product pages are cached for an hour."),
    ("who approves a pull request", "Two reviews before merging", "One must come from a code owner."),
]
QUESTIONS = [question for question, _, _ in PROBES]
LESSONS = [(title, body) for _, title, body in PROBES]

# The default model's mean cosine between a question above and another's lesson, and its own.
UNRELATED = 0.723
ANSWERING = 0.815


class Scale:
    def __init__(
        self, questions: NDArray[np.float32], lessons: NDArray[np.float32], *, is_default: bool
    ) -> None:
        # They stand in for a workspace's memories while it has too few to tell what is usual.
        self.lessons = lessons
        cosines = questions @ lessons.T
        unrelated, answering = cosines[~np.eye(len(cosines), dtype=bool)].mean(), cosines.diagonal().mean()
        self._known = [-1, UNRELATED if is_default else unrelated, ANSWERING if is_default else answering, 1]
        # Below what is unrelated, the line goes on as it does above.
        slope = (ANSWERING - UNRELATED) / max(self._known[2] - self._known[1], 1e-6)
        self._usual = [UNRELATED - slope * (1 + self._known[1]), UNRELATED, ANSWERING, 1]

    def likeness(self, cosines: NDArray[np.float32]) -> NDArray[np.float64]:
        """What the default model would make of two texts that this one gives these cosines."""
        return np.interp(cosines, self._known, self._usual)
