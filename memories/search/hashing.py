"""Terms as the numbers that are stored."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.int64]
STORED = np.dtype("<i8")


def hashed(terms: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join(map(_digest, terms)), STORED)


def salt(domain_id: UUID) -> int:
    """XORed into a domain's hashes. Its posting lists, and so what is rare in it, are then its own."""
    return int.from_bytes(domain_id.bytes[:8], signed=True)


@lru_cache(maxsize=20_000)
def _digest(term: str) -> bytes:
    return hashlib.blake2b(term.encode(), digest_size=8).digest()
