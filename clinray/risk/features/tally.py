"""From tokens to the terms of runs of tokens (notes or stays), and back. `terms` is int32[T, k], with -1 for none."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def tally(terms: np.ndarray, offsets: np.ndarray, weights: np.ndarray, columns: int) -> tuple[np.ndarray, ...]:
    """Each run's distinct terms; how often each occurs; the greatest of its tokens' `weights` [T, w]; the offsets."""
    distinct, counts = np.empty(terms.size, np.int32), np.empty(terms.size, np.float32)
    greatest, place_of = np.empty((terms.size, weights.shape[1]), np.float32), np.full(columns, -1, np.int64)
    bounds, size = np.zeros(len(offsets), np.int64), 0
    for run in range(len(offsets) - 1):
        for token in range(offsets[run], offsets[run + 1]):
            for slot in range(terms.shape[1]):
                term = terms[token, slot]
                if term < 0:
                    continue
                new = place_of[term] < bounds[run]
                if new:
                    place_of[term], distinct[size], counts[size] = size, term, 0
                    size += 1
                place = place_of[term]
                counts[place] += 1
                for k in range(weights.shape[1]):
                    greatest[place, k] = weights[token, k] if new else max(greatest[place, k], weights[token, k])
        bounds[run + 1] = size
    return distinct[:size], counts[:size], greatest[:size], bounds


@njit(cache=True, nogil=True)
def share_out(
    terms: np.ndarray, offsets: np.ndarray, distinct: np.ndarray, values: np.ndarray, bounds: np.ndarray, columns: int
) -> np.ndarray:
    """Divide the value of each of a run's `distinct` terms equally among its occurrences, float32[T, k]."""
    shares = np.zeros(terms.shape, np.float32)
    totals, counts = np.zeros(columns, np.float32), np.zeros(columns, np.float32)
    for run in range(len(offsets) - 1):
        own, out = terms[offsets[run] : offsets[run + 1]].ravel(), shares[offsets[run] : offsets[run + 1]].ravel()
        for place in range(bounds[run], bounds[run + 1]):
            totals[distinct[place]] += values[place]
        for term in own:
            if term >= 0:
                counts[term] += 1
        for i in range(len(own)):
            if own[i] >= 0:
                out[i] = totals[own[i]] / counts[own[i]]
        for term in own:
            if term >= 0:
                totals[term] = counts[term] = 0
    return shares
