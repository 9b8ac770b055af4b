"""Copy-forward: where each stretch of an admission's notes was first written."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from clinray.text.copying.literal import literal_ids
from clinray.text.copying.runs import RunIndex, copied_runs, index_runs
from clinray.text.segment.sentences import Prose
from clinray.text.segment.tokens import int64

_SHORTEST_RUN, _SHORTEST_SENTENCE = 8, 4  # tokens; shorter runs recur by chance
_LONGEST_EDIT = 3  # tokens changed, added or dropped, across which a copy goes on
_SHORTEST_REST = 2  # tokens that must agree after an edit


@dataclass(frozen=True)
class Copies:
    """Where the tokens of the leading notes of some prose first stood."""

    prose: Prose
    origins: np.ndarray  # int64[tokens of those notes], the token's own index if it is new

    def stretches(self) -> tuple[np.ndarray, np.ndarray]:
        """The starts and ends of the longest stretches of tokens that each come from one place in one earlier note."""
        copied = np.flatnonzero(self.origins != np.arange(len(self.origins)))
        origins, notes = self.origins[copied], self.prose.notes[self.prose.sentence_of]
        goes_on = (np.diff(copied) == 1) & (np.diff(origins) == 1)
        goes_on &= (np.diff(notes[copied]) == 0) & (np.diff(notes[origins]) == 0)
        breaks = np.flatnonzero(~goes_on)
        return np.append(copied[:1], copied[breaks + 1]), np.append(copied[breaks], copied[-1:]) + 1


def find_copies(prose: Prose, notes: int | None = None) -> Copies:
    """Follow every copied run back to the first note that had it. The notes come oldest first.

    Only the leading `notes` are looked at.

    >>> from clinray.text.segment.sections import headings
    >>> from clinray.text.segment.sentences import read_prose
    >>> notes = ["Septic shock from a urinary source.", "Slept well. SEPTIC SHOCK from\\na urinary source."]
    >>> find_copies(read_prose(notes, headings())).origins[6:].tolist()
    [6, 7, 0, 1, 2, 3, 4, 5]
    """
    offsets = prose.tokens.offsets[: None if notes is None else notes + 1]
    begins = np.zeros(len(prose.tokens.ids) + 1, bool)
    begins[prose.bounds] = True
    return Copies(prose, token_origins(literal_ids(prose)[: offsets[-1]], offsets, begins[: offsets[-1] + 1]))


def token_origins(ids: np.ndarray, offsets: np.ndarray, begins: np.ndarray | None = None) -> np.ndarray:
    """The token at which each token of one admission's notes was first written, or itself if it is new: int64[T].

    `offsets` marks the notes, oldest first, from 0. `begins`, bool[T + 1], marks the starts of sentences and the end
    of the last; without it, short copied sentences are missed.
    """
    ids, offsets = np.array(ids, np.int32), np.array(offsets, np.int64)
    return _origins(index_runs(ids, offsets), offsets, np.zeros(len(ids) + 1, bool) if begins is None else begins)


@njit(cache=True)
def _origins(index: RunIndex, offsets: np.ndarray, begins: np.ndarray) -> np.ndarray:
    origins = np.arange(offsets[-1])
    for note in range(1, len(offsets) - 1):
        first, last = offsets[note], offsets[note + 1]
        runs = copied_runs(index, first, last, first)
        sure = [run for run in range(len(runs)) if _is_copy(runs[run, 0], runs[run, 1], runs[run, 2], begins)]
        for run in sure:
            start, end, place = runs[run]
            for token in range(start, end):
                origins[token] = origins[place + token - start]
        for run in sure:
            start, end, place = runs[run]
            source = np.searchsorted(offsets, place, "right") - 1
            limits = (first, last, offsets[source], offsets[source + 1])
            _follow_edits(index.ids, origins, limits, start, place, int64(-1))
            _follow_edits(index.ids, origins, limits, end - 1, place + end - start - 1, int64(1))
    return origins


@njit(cache=True)
def _is_copy(start: int, end: int, place: int, begins: np.ndarray) -> bool:
    """Whether a run is long, or holds a whole sentence that was one in its source too."""
    edges = [token for token in range(start, end + 1) if begins[token] and begins[place + token - start]]
    return end - start >= _SHORTEST_RUN or (len(edges) > 1 and edges[-1] - edges[0] >= _SHORTEST_SENTENCE)


@njit(cache=True)
def _follow_edits(ids: np.ndarray, origins: np.ndarray, limits: tuple, token: int, place: int, step: int) -> None:
    """Go on from a copied token for as long as the text falls in with its source again after each small edit."""
    while True:
        best, skipped, source_skipped = 0, 0, 0
        for ours in range(1, _LONGEST_EDIT + 2):
            for theirs in range(1, _LONGEST_EDIT + 2):
                at, source, length = token + step * ours, place + step * theirs, 0
                while limits[0] <= at < limits[1] and limits[2] <= source < limits[3] and origins[at] == at:
                    if ids[at] != ids[source]:
                        break
                    at, source, length = at + step, source + step, length + 1
                if length > best:
                    best, skipped, source_skipped = length, ours, theirs
        if best < _SHORTEST_REST:
            return
        token, place = token + step * (skipped - 1), place + step * (source_skipped - 1)
        for _ in range(best):
            token, place = token + step, place + step
            origins[token] = origins[place]
