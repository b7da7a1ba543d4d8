"""What has become of an anchored path, in the words that agents are told."""

from dataclasses import dataclass
from typing import Any

from memories.models import Anchor, Reason
from memories.review.drift import sketches
from memories.review.drift.surveying import Survey


@dataclass(frozen=True)
class Finding:
    reason: Reason
    # A dismissed warning returns when this differs.
    evidence: list[object]
    detail: str
    data: dict[str, Any]


def about(anchor: Anchor, survey: Survey) -> Finding | None:
    entry, path = survey.entries[anchor.path], anchor.path
    data = {"path": path, "new_path": "", "commit": entry.gone_in, "spellings": anchor.spellings}
    if new_path := survey.destination(path):
        detail = f"`{path}` has {'probably ' * entry.is_guess}moved to `{new_path}`."
        return Finding(
            Reason.PATH_MOVED, [path, entry.gone_in, new_path], detail, data | {"new_path": new_path}
        )
    if entry.gone_at:
        detail = f"`{path}` was deleted{' or renamed' * entry.is_guess}."
        return Finding(Reason.PATH_DELETED, [path, entry.gone_in], detail, data)
    if anchor.sketch and entry.sketch and sketches.is_rewrite(anchor.sketch, entry.sketch):
        detail = f"Most of `{path}` has been rewritten since this was written or last confirmed."
        data |= {"commit": anchor.repository.commit, "blob": anchor.blob, "sketch": anchor.sketch}
        return Finding(Reason.PATH_CHANGED, [path, anchor.blob, anchor.confirmed_at], detail, data)
    return None
