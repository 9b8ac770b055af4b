"""Copied runs: the longest stretches of tokens that stand in earlier text, and where they first stood.

The index is a suffix automaton (Blumer et al. 1985), so building and asking both take linear time, however often the
notes repeat one another.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numba import njit

_LENGTH, _LINK, _FIRST_END, _EDGES = range(4)  # a state's columns
_WORD, _TARGET, _NEXT, _STATE = range(4)  # an edge's


class RunIndex(NamedTuple):
    ids: np.ndarray  # int32[T], the tokens that can be asked about; a leading part of them is indexed
    states: np.ndarray  # int32[states, 4]
    edges: np.ndarray  # int32[edges, 4]
    slots: np.ndarray  # int32[a power of two], edges hashed by state and word


def index_runs(ids: np.ndarray, offsets: np.ndarray) -> RunIndex:
    """Index the notes that `offsets` marks in `ids`, which come oldest first. No run crosses from note to note."""
    size = int(offsets[-1]) + len(offsets) + 1
    slots = np.full(1 << (3 * size).bit_length(), -1, np.int32)
    index = RunIndex(ids, np.empty((2 * size, 4), np.int32), np.empty((3 * size, 4), np.int32), slots)
    _build(index, offsets)
    return index


@njit(inline="always")
def _slot(edges: np.ndarray, slots: np.ndarray, state: int, word: int) -> int:
    """The slot that holds this edge, or would."""
    slot = ((state << 32 ^ word) * 0x2545F4914F6CDD1D >> 32) & len(slots) - 1
    while slots[slot] >= 0 and (edges[slots[slot], _STATE] != state or edges[slots[slot], _WORD] != word):
        slot = slot + 1 & len(slots) - 1
    return slot


@njit(inline="always")
def _put(table: np.ndarray, row: int, a: int, b: int, c: int, d: int) -> None:
    table[row, 0], table[row, 1], table[row, 2], table[row, 3] = a, b, c, d


@njit(cache=True)
def _build(index: RunIndex, offsets: np.ndarray) -> None:
    ids, states, edges, slots = index
    _put(states, 0, 0, -1, 0, -1)
    state_count, edge_count, last = 1, 0, 0
    for note in range(len(offsets) - 1):
        for token in range(offsets[note], offsets[note + 1] + 1):
            word = ids[token] if token < offsets[note + 1] else -1  # No token matches the -1 between notes.
            state, new = last, state_count
            _put(states, new, states[last, _LENGTH] + 1, 0, token + 1, -1)
            state_count, last, edge = state_count + 1, new, -1
            while state >= 0:
                slot = _slot(edges, slots, state, word)
                edge = slots[slot]
                if edge >= 0:
                    break
                _put(edges, edge_count, word, new, states[state, _EDGES], state)
                slots[slot], states[state, _EDGES] = edge_count, edge_count
                edge_count, state = edge_count + 1, states[state, _LINK]
            if state < 0:
                continue
            target = edges[edge, _TARGET]
            if states[target, _LENGTH] == states[state, _LENGTH] + 1:
                states[new, _LINK] = target
                continue
            clone, state_count = state_count, state_count + 1
            _put(states, clone, states[state, _LENGTH] + 1, states[target, _LINK], states[target, _FIRST_END], -1)
            states[target, _LINK], states[new, _LINK], edge = clone, clone, states[target, _EDGES]
            while edge >= 0:
                _put(edges, edge_count, edges[edge, _WORD], edges[edge, _TARGET], states[clone, _EDGES], clone)
                slots[_slot(edges, slots, clone, edges[edge, _WORD])], states[clone, _EDGES] = edge_count, edge_count
                edge_count, edge = edge_count + 1, edges[edge, _NEXT]
            while state >= 0:
                edge = slots[_slot(edges, slots, state, word)]
                if edges[edge, _TARGET] != target:
                    break
                edges[edge, _TARGET], state = clone, states[state, _LINK]


@njit(cache=True)
def longest_prefix(index: RunIndex, start: int, end: int) -> tuple[int, int]:
    """How many of the tokens `start:end`, from the first on, stand in the indexed notes, and where they first do."""
    ids, states, edges, slots = index
    state = length = 0
    while start + length < end:
        edge = slots[_slot(edges, slots, state, ids[start + length])]
        if edge < 0:
            break
        state, length = edges[edge, _TARGET], length + 1
    return length, states[state, _FIRST_END] - length


@njit(cache=True)
def copied_runs(index: RunIndex, start: int, end: int, before: int) -> np.ndarray:
    """Cover the tokens `start:end` with runs that stand in the indexed tokens `:before`, longest first.

    Returns int64[runs, 3] in the text's order: each run's start and end, and where it first stood.
    """
    ids, states, edges, slots = index
    queue = [(0, 0)]  # minus a run's length, and its end
    state = length = 0
    for token in range(start, end):
        while True:
            edge = slots[_slot(edges, slots, state, ids[token])]
            if edge >= 0 and states[edges[edge, _TARGET], _FIRST_END] <= before:
                state, length = edges[edge, _TARGET], length + 1
                queue.append((-length, token + 1))
                break
            if state == 0:
                break
            state = states[state, _LINK]
            length = states[state, _LENGTH]
    heapq.heapify(queue)

    ends = np.zeros(end - start, np.int64)  # of the run that covers each token
    while queue[0][0] < 0:
        minus_length, last = heapq.heappop(queue)
        first = last
        while first > last + minus_length and not ends[first - 1 - start]:
            first -= 1
        if first == last + minus_length:
            ends[first - start : last - start] = last
        elif first < last:  # A longer run took its beginning.
            heapq.heappush(queue, (first - last, last))

    runs, count, first = np.empty((end - start, 3), np.int64), 0, start
    while first < end:
        last = ends[first - start]
        if last:
            runs[count, 0], runs[count, 1], runs[count, 2] = first, last, longest_prefix(index, first, last)[1]
            count += 1
        first = max(last, first + 1)
    return runs[:count]
