"""The regional plane: everything that holds or derives from a workspace's content."""

from memories.models.history import Event
from memories.models.index import Census, Terms, Vector
from memories.models.memory import CONTENT_FIELDS, Kind, Memory, Revision, Standing, Status
from memories.models.repositories import Anchor, Entry, Merge, Repository
from memories.models.review import Concern, Decision, Reason, SecretScan, with_concerns
from memories.models.signed import signature
from memories.models.usage import Hit, Occasion, Reaction, Search, Verdict

__all__ = [
    "CONTENT_FIELDS",
    "Anchor",
    "Census",
    "Concern",
    "Decision",
    "Entry",
    "Event",
    "Hit",
    "Kind",
    "Memory",
    "Merge",
    "Occasion",
    "Reaction",
    "Reason",
    "Repository",
    "Revision",
    "Search",
    "SecretScan",
    "Standing",
    "Status",
    "Terms",
    "Vector",
    "Verdict",
    "signature",
    "with_concerns",
]
