"""Compiled loops over word nodes. They work in blocks that fit the first-level cache, and store no node's state.

For a word node i of note n, whose word is the batch's distinct word w:

    first[i]  = relu(projected[w] + first_context[n])
    second[i] = relu(first[i] @ weight + second_context[n])

Only each note's sums of `first` and of `second` are needed further on.
"""

import numpy as np
from numba import njit

from clinray.risk.kernels.product import add_product

_BLOCK = 48  # rows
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
            for k in range(table.shape[1]):
                sums[note, k] += table[word, k]
    return distinct[:count], places, notes, sums


@njit(inline="always")
def _copy_rows(table: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(rows)):
        row = rows[i]
        for k in range(table.shape[1]):
            out[i, k] = table[row, k]


@njit(cache=True, nogil=True)
def project(table: np.ndarray, words: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    """`out = table[words] @ weight`."""
    block = np.empty((_BLOCK, table.shape[1]), np.float32)
    for start in range(0, len(words), _BLOCK):
        rows, result = words[start : start + _BLOCK], out[start : start + _BLOCK]
        _copy_rows(table, rows, block)
        result.fill(0)
        add_product(block[: len(rows)], weight, result)


@njit(cache=True, nogil=True)
def project_backward(table: np.ndarray, words: np.ndarray, d_projected: np.ndarray) -> np.ndarray:
    """`table[words].T @ d_projected`."""
    block = np.empty((_BLOCK, table.shape[1]), np.float32)
    d_weight = np.zeros((table.shape[1], d_projected.shape[1]), np.float32)
    for start in range(0, len(words), _BLOCK):
        rows = words[start : start + _BLOCK]
        _copy_rows(table, rows, block)
        add_product(block[: len(rows)].T, d_projected[start : start + _BLOCK], d_weight)
    return d_weight


@njit(cache=True, nogil=True)
def forward(
    places: np.ndarray,
    notes: np.ndarray,
    active: np.ndarray,
    projected: np.ndarray,
    weight: np.ndarray,
    contexts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to `sums` [layers, N, H], given `contexts` of that shape, and mark where `second` is above 0 in `active`."""
    layers, _, width = contexts.shape
    first, second = np.empty((_BLOCK, width), np.float32), np.empty((_BLOCK, width), np.float32)
    for start in range(0, len(places), _BLOCK):
        size = min(_BLOCK, len(places) - start)
        for i in range(size):
            place, note = places[start + i], notes[start + i]
            for k in range(width):
                first[i, k] = max(projected[place, k] + contexts[0, note, k], _ZERO)
                sums[0, note, k] += first[i, k]
        if layers == 1:
            continue
        _copy_rows(contexts[1], notes[start : start + size], second)
        add_product(first[:size], weight, second[:size])
        for i in range(size):
            note = notes[start + i]
            for k in range(width):
                value = second[i, k]
                sums[1, note, k] += max(value, _ZERO)
                active[start + i, k] = value > 0


@njit(cache=True, nogil=True)
def backward(
    places: np.ndarray,
    notes: np.ndarray,
    active: np.ndarray,
    targets: np.ndarray,
    projected: np.ndarray,
    transposed_weight: np.ndarray,
    contexts: np.ndarray,
    d_sums: np.ndarray,
    d_contexts: np.ndarray,
    d_projected: np.ndarray,
) -> np.ndarray:
    """Add to `d_contexts` and to `d_projected[targets]`, and return the weight's gradient. `first` is recomputed."""
    layers, _, width = contexts.shape
    first, d_first = np.empty((_BLOCK, width), np.float32), np.empty((_BLOCK, width), np.float32)
    d_second, d_weight = np.empty((_BLOCK, width), np.float32), np.zeros((width, width), np.float32)
    for start in range(0, len(places), _BLOCK):
        size = min(_BLOCK, len(places) - start)
        for i in range(size):
            place, note = places[start + i], notes[start + i]
            for k in range(width):
                first[i, k] = max(projected[place, k] + contexts[0, note, k], _ZERO)
                d_first[i, k] = d_sums[0, note, k]
        if layers == 2:
            for i in range(size):
                note = notes[start + i]
                for k in range(width):
                    value = d_sums[1, note, k] * np.float32(active[start + i, k])
                    d_second[i, k] = value
                    d_contexts[1, note, k] += value
            add_product(d_second[:size], transposed_weight, d_first[:size])
            add_product(first[:size].T, d_second[:size], d_weight)
        for i in range(size):
            target, note = targets[start + i], notes[start + i]
            for k in range(width):
                value = d_first[i, k] * np.float32(first[i, k] > 0)
                d_contexts[0, note, k] += value
                d_projected[target, k] += value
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
