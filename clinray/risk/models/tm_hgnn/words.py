"""Compiled loops between a batch's word nodes and the table of word vectors."""

import numpy as np
from numba import njit

from clinray.risk.models.tm_hgnn.lanes import LANES, load, prefetch, store

_BLOCK = 48  # words whose rows fit the first-level cache


@njit(cache=True, nogil=True)
def gather(
    words: np.ndarray, starts: np.ndarray, offsets: np.ndarray, vocabulary: int
) -> tuple[np.ndarray, np.ndarray]:
    """The batch's distinct words [V], in the table's order, and each node's place among them [W]."""
    places, place_of = np.empty(offsets[-1], np.uint32), np.zeros(vocabulary, np.uint32)
    for note in range(len(starts)):
        for node in range(offsets[note], offsets[note + 1]):
            places[node] = word = np.uint32(words[starts[note] + node - offsets[note]])
            place_of[word] = 1
    distinct, count = np.empty(vocabulary, np.uint32), 0
    for word in range(vocabulary):
        distinct[count], present = word, place_of[word]
        place_of[word], count = count, count + present
    for node in range(len(places)):
        places[node] = place_of[places[node]]
    return distinct[:count], places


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
