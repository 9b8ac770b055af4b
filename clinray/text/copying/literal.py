"""Tokens as they are compared for copying, and the first place at which a few of them stand."""

import numpy as np
from numba import njit

from clinray.text.segment.layout import NUMBER
from clinray.text.segment.sentences import Prose
from clinray.text.segment.signs import SIGNED, read_signs


def literal_ids(prose: Prose) -> np.ndarray:
    """Equal for equal words, and for equal numbers with the same sign: "> 0.1" is not "<= 0.1". int32[T]."""
    signs = read_signs(prose) & SIGNED * (prose.layout & NUMBER != 0)
    return (prose.tokens.ids + signs * len(prose.tokens.words)).astype(np.int32)


@njit(cache=True)
def first_place(ids: np.ndarray, start: int, end: int, first: int, last: int) -> int:
    """Where the tokens `start:end` first stand among `first:last`, or -1."""
    for at in range(first, last - (end - start) + 1):
        if ids[at] == ids[start] and np.array_equal(ids[at : at + end - start], ids[start:end]):
            return at
    return -1


@njit(cache=True)
def first_written(ids: np.ndarray, offsets: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each span, the earliest note that has all its tokens, and the token at which it does: int64[spans, 2].

    A span, int64[4], is its admission's first note, its own note, and its tokens' start and end.
    """
    found = spans[:, 1:3].copy()
    for row, (oldest, own, start, end) in enumerate(spans):
        for note in range(oldest, own if start < end else oldest):
            place = first_place(ids, start, end, offsets[note], offsets[note + 1])
            if place >= 0:
                found[row, 0], found[row, 1] = note, place
                break
    return found
