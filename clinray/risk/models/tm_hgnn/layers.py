"""The first two layers over word nodes, in blocks of one note's nodes that fit the first-level cache.

For a word node i of note n, whose word is the batch's distinct word w:

    first[i]  = relu(projected[w] + first_context[n])
    second[i] = relu(first[i] @ weight + second_context[n])

Only each note's sums of `first` and of `second` are needed further on, so no node's state is stored. Each product with
`weight` takes well under a dense one's work. Forwards, the units that ReLU left at 0 are skipped. Backwards, all of a
note's nodes get the same gradient for their active units, so what most of a block's nodes do is worked out once, and
each node adds only the units in which it differs.

The width is a multiple of `LANES`, and so some groups of lanes.
"""

from typing import Any

import numpy as np
from numba import njit

from clinray.risk.models.tm_hgnn.lanes import LANES, Run, above_zero, count, gated, load, lowest, prefetch, store

_NONE, _ONE = np.uint64(0), np.uint64(1)


@njit(inline="always")
def _first_layer(places: np.ndarray, projected: np.ndarray, contexts: np.ndarray, note: int, first: np.ndarray) -> None:
    for group in range(first.shape[1] // LANES):
        context = load(contexts, note, group)
        for i in range(len(places)):
            state = load(projected, places[i], group) + context
            store(first, i, group, gated(state, state))


@njit(inline="always")
def _add_rows(total: Run, units: Any, scales: np.ndarray, row: int, matrix: np.ndarray, part: int, group: int) -> Run:
    """`total` plus the rows of `matrix` in the set `units` of the group `part`, each times its `scales[row]`."""
    while units:
        unit = np.uint64(LANES * part + lowest(units))
        total = total + scales[row, unit] * load(matrix, unit, group)
        units &= units - _ONE
    return total


@njit(cache=True, nogil=True)
def forward(
    offsets: np.ndarray,
    notes: tuple[int, int],
    places: np.ndarray,
    active: np.ndarray,
    projected: np.ndarray,
    weight: np.ndarray,
    contexts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add a range of notes to `sums` [layers, N, H], given `contexts` of that shape.

    `active`, uint64[W, groups], gets the units in which `second` is above 0.
    """
    layers, _, width = contexts.shape
    first, groups = np.empty((LANES, width), np.float32), width // LANES
    first_contexts, second_contexts, first_sums, second_sums = contexts[0], contexts[-1], sums[0], sums[-1]
    for note in range(notes[0], notes[1]):
        for start in range(offsets[note], offsets[note + 1], LANES):
            size = min(LANES, offsets[note + 1] - start)
            _first_layer(places[start : start + size], projected, first_contexts, note, first)
            for group in range(groups):
                total = load(first_sums, note, group)
                for i in range(size):
                    total = total + load(first, i, group)
                store(first_sums, note, group, total)
                for i in range(size if layers == 2 else 0):
                    state = load(second_contexts, note, group)
                    for part in range(groups):
                        state = _add_rows(state, above_zero(load(first, i, part)), first, i, weight, part, group)
                    store(second_sums, note, group, load(second_sums, note, group) + gated(state, state))
                    active[start + i, group] = above_zero(state)


@njit(inline="always")
def _exceptions(active: np.ndarray, d_sum: np.ndarray, usual: np.ndarray, sets: np.ndarray, signed: np.ndarray) -> None:
    """For a block: the `usual` units, which are active in most nodes; for each unit, the `sets` of nodes that differ
    from that; and what such a node adds to the unit's gradient, as `signed`."""
    everyone = ~_NONE >> np.uint64(LANES - len(active))
    for group in range(len(usual)):
        own, usual[group] = sets[LANES * group : LANES * (group + 1)], 0
        own[:] = 0
        for i in range(len(active)):
            units = active[i, group]
            for lane in range(LANES):
                own[lane] |= (units >> np.uint64(lane) & _ONE) << np.uint64(i)
        for lane in range(LANES):
            is_usual, unit = 2 * count(own[lane]) > len(active), LANES * group + lane
            usual[group] |= np.uint64(is_usual) << np.uint64(lane)
            own[lane] ^= everyone if is_usual else _NONE
            signed[0, unit] = -d_sum[unit] if is_usual else d_sum[unit]


@njit(cache=True, nogil=True)
def backward(
    offsets: np.ndarray,
    notes: tuple[int, int],
    places: np.ndarray,
    active: np.ndarray,
    projected: np.ndarray,
    transposed_weight: np.ndarray,
    contexts: np.ndarray,
    d_sums: np.ndarray,
    d_contexts: np.ndarray,
    targets: np.ndarray,
    d_targets: np.ndarray,
) -> np.ndarray:
    """Add to `d_contexts` and to `d_targets[targets]`, and return the transposed weight's gradient."""
    layers, _, width = contexts.shape
    groups, parts = width // LANES, width // LANES if layers == 2 else 0
    first, d_weight = np.empty((LANES, width), np.float32), np.zeros((width, width), np.float32)
    usual, exceptions = np.empty(groups, np.uint64), np.empty(width, np.uint64)
    signed, room = np.empty((1, width), np.float32), np.empty((1, width), np.float32)
    first_contexts, d_first_contexts, d_first_sums, d_second_sums = contexts[0], d_contexts[0], d_sums[0], d_sums[-1]
    for note in range(notes[0], notes[1]):
        for start in range(offsets[note], offsets[note + 1], LANES):
            size = min(LANES, offsets[note + 1] - start)
            _first_layer(places[start : start + size], projected, first_contexts, note, first)
            if layers == 2:
                _exceptions(active[start : start + size], d_second_sums[note], usual, exceptions, signed)
                _second_weights(first, size, usual, exceptions, signed, room, d_weight, d_contexts[1, note])
            for group in range(groups):
                common = load(d_first_sums, note, group)
                for part in range(parts):
                    common = _add_rows(common, usual[part], d_second_sums, note, transposed_weight, part, group)
                for i in range(size):
                    d_first, target = common, targets[start + i]
                    prefetch(d_targets, target, group)
                    for part in range(parts):
                        units = active[start + i, part] ^ usual[part]
                        d_first = _add_rows(d_first, units, signed, 0, transposed_weight, part, group)
                    d_first = gated(d_first, load(first, i, group))
                    store(d_first_contexts, note, group, load(d_first_contexts, note, group) + d_first)
                    store(d_targets, target, group, load(d_targets, target, group) + d_first)
    return d_weight


@njit(inline="always")
def _second_weights(
    first: np.ndarray,
    size: int,
    usual: np.ndarray,
    exceptions: np.ndarray,
    signed: np.ndarray,
    total: np.ndarray,
    d_weight: np.ndarray,
    d_context: np.ndarray,
) -> None:
    """Add a block's part in the gradients of the transposed weight and of its note's second context."""
    for group in range(len(usual)):
        states = load(first, 0, group)
        for i in range(1, size):
            states = states + load(first, i, group)
        store(total, 0, group, states)
    for unit in range(len(exceptions)):
        is_usual, scale = usual[unit // LANES] >> np.uint64(unit % LANES) & _ONE, signed[0, unit]
        d_context[unit] += scale * np.float32(count(exceptions[unit]) - np.int64(is_usual) * size)
        for group in range(len(usual)):
            states, nodes = -np.float32(is_usual) * load(total, 0, group), exceptions[unit]
            while nodes:
                states = states + load(first, lowest(nodes), group)
                nodes &= nodes - _ONE
            store(d_weight, unit, group, load(d_weight, unit, group) + scale * states)
