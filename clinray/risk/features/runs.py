"""Runs of elements in one flat array, known by their offsets."""

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths begin, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """The run to which each element belongs.

    >>> owners_of(np.array([0, 2, 2, 3])).tolist()
    [0, 0, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of these runs' elements, end to end, and the runs' new offsets.

    >>> [part.tolist() for part in ranges(np.array([0, 2, 3, 6]), np.array([2, 0]))]
    [[3, 4, 5, 0, 1], [0, 3, 5]]
    """
    lengths = offsets[rows + 1] - offsets[rows]
    packed = offsets_of(lengths)
    return np.arange(packed[-1]) + np.repeat(offsets[rows] - packed[:-1], lengths), packed
