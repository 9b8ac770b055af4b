"""A compact record of which patients or stays took part in something, as hashes that fit in YAML or JSON."""

import base64
import hashlib
from collections.abc import Iterable

import numpy as np
import xxhash

from clinray.errors import InputError


def hashes_of(ids: Iterable[str]) -> np.ndarray:
    return np.array([xxhash.xxh3_64_intdigest(id_.encode()) for id_ in ids], np.uint64)


def salted_hashes(ids: Iterable[str], salt: str) -> np.ndarray:
    """These tell whether an id is among them, but cannot be matched with the hashes of another salt."""
    digests = (hashlib.blake2b(id_.encode(), digest_size=8, key=salt.encode()).digest() for id_ in ids)
    return np.frombuffer(b"".join(digests), "<u8")


def pack(hashes: np.ndarray) -> str:
    return base64.urlsafe_b64encode(np.unique(hashes).astype("<u8").tobytes()).decode()


def unpack(packed: str | None) -> np.ndarray:
    """The inverse of `pack`.

    >>> np.isin(hashes_of(["a", "c"]), unpack(pack(hashes_of(["a", "b"])))).tolist()
    [True, False]
    """
    try:
        return np.frombuffer(base64.urlsafe_b64decode(packed or ""), "<u8")
    except ValueError:
        raise InputError("tuned_on is damaged; use best.yaml as tune wrote it") from None
