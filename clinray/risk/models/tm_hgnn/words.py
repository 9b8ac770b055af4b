"""Compiled loops between a batch's word nodes and the table of word vectors."""

import numpy as np
from numba import njit

from clinray.risk.models.tm_hgnn.lanes import LANES, load, prefetch, store

_BLOCK = 48  # words whose rows fit the first-level cache
_ZERO = np.float32(0)


@njit(cache=True, nogil=True)
def gather(
    words: np.ndarray, starts: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The batch's distinct words [V], each node's place among them and its note [W], and each note's sum of `table`."""
    places, notes = np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint32)
    place_of, distinct, count = np.full(len(table), -1, np.int32), np.empty(offsets[-1], np.uint32), 0
    sums = np.zeros((len(starts), table.shape[1]), np.float32)
    for note in range(len(starts)):
        for node in range(offsets[note], offsets[note + 1]):
            word = words[starts[note] + node - offsets[note]]
            if place_of[word] < 0:
                place_of[word], distinct[count] = count, word
                count += 1
            places[node], notes[node] = place_of[word], note
        own = words[starts[note] : starts[note] + offsets[note + 1] - offsets[note]]
        whole = len(own) - len(own) % 4
        for i in range(0, whole, 4):  # Four rows at a time, so that the waits for memory overlap.
            a, b, c, d = np.uint32(own[i]), np.uint32(own[i + 1]), np.uint32(own[i + 2]), np.uint32(own[i + 3])
            for k in range(table.shape[1]):
                sums[note, k] += (table[a, k] + table[b, k]) + (table[c, k] + table[d, k])
        for word in own[whole:]:
            for k in range(table.shape[1]):
                sums[note, k] += table[word, k]
    return distinct[:count], places, notes, sums


@njit(inline="always")
def _fetch_ahead(table: np.ndarray, words: np.ndarray, i: int) -> None:
    if i < len(words):
        for group in range(table.shape[1] // LANES + 1):
            prefetch(table, words[i], group)


@njit(cache=True, nogil=True)
def project(table: np.ndarray, words: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """`out = table[words] @ weight`. BLAS would need the rows copied out, and its rounding depends on its threads."""
    for group in range(out.shape[1] // LANES):
        for i, word in enumerate(words):
            _fetch_ahead(table, words, i + 2)
            total = table[word, 0] * load(weight, 0, group)
            for k in range(1, table.shape[1]):
                total = total + table[word, k] * load(weight, k, group)
            store(out, i, group, total)


@njit(cache=True, nogil=True)
def project_backward(table: np.ndarray, words: np.ndarray, d_projected: np.ndarray) -> np.ndarray:
    """`table[words].T @ d_projected`."""
    d_weight = np.zeros((table.shape[1], d_projected.shape[1]), np.float32)
    for group in range(d_projected.shape[1] // LANES):
        for start in range(0, len(words), _BLOCK):
            block = words[start : start + _BLOCK]
            for k in range(table.shape[1]):
                if k < _BLOCK:
                    _fetch_ahead(table, words, start + _BLOCK + k)
                total = load(d_weight, k, group)
                for i, word in enumerate(block):
                    total = total + table[word, k] * load(d_projected, start + i, group)
                store(d_weight, k, group, total)
    return d_weight


@njit(cache=True, nogil=True)
def scatter(values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """`out[places] += values`, in order."""
    for i in range(len(places)):
        place = places[i]
        for k in range(values.shape[1]):
            out[place, k] += values[i, k]


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def row_products(left: np.ndarray, left_rows: np.ndarray, right: np.ndarray, right_rows: np.ndarray) -> np.ndarray:
    """`(left[left_rows] * right[right_rows]).sum(axis=1)`."""
    products = np.empty(len(left_rows), np.float32)
    for i in range(len(products)):
        total, a, b = _ZERO, left_rows[i], right_rows[i]
        for k in range(left.shape[1]):
            total += left[a, k] * right[b, k]
        products[i] = total
    return products
