"""Stays as multi-level hypergraphs. No edge is stored: a word node belongs to its note and that note's category."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numba import njit

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of, owners_of, ranges
from clinray.risk.features.vocabulary import Features


@dataclass(frozen=True)
class Hypergraphs:
    """S stays with N notes and W word nodes, one for each distinct known word of each note."""

    words: np.ndarray  # int32[W], into the vocabulary
    note_offsets: np.ndarray  # int64[N + 1], into words
    stay_offsets: np.ndarray  # int64[S + 1], into notes
    categories: np.ndarray  # int64[N]
    hours: np.ndarray  # float32[N]

    @classmethod
    def build(cls, corpus: Corpus, features: Features, skip_commonest: int, words_per_note: int) -> Self:
        lookup = features.lookup(corpus, skip_commonest)
        words, offsets = distinct_words(corpus.tokens, corpus.note_offsets, lookup, words_per_note)
        hours = corpus.hours.astype(np.float32)
        return cls(words, offsets, corpus.stay_offsets, features.note_categories(corpus), hours)

    @property
    def nbytes(self) -> int:
        return sum(getattr(self, field.name).nbytes for field in fields(self))

    def batch(self, rows: np.ndarray) -> "Batch":
        notes, stay_offsets = ranges(self.stay_offsets, rows)
        stays, categories = owners_of(stay_offsets), self.categories[notes]
        _, first, taxonomy = np.unique(stays << 32 | categories, return_index=True, return_inverse=True)
        starts = self.note_offsets[notes]
        offsets = offsets_of(self.note_offsets[notes + 1] - starts)
        index = np.arange(len(notes)) - stay_offsets[stays]
        return Batch(notes, starts, offsets, stays, index, categories, self.hours[notes], taxonomy, first)


@dataclass(frozen=True)
class Batch:
    """The N note hyperedges and C taxonomy hyperedges of some stays. Their words are left where they are."""

    notes: np.ndarray  # int64[N], among all the notes
    starts: np.ndarray  # int64[N], into Hypergraphs.words
    offsets: np.ndarray  # int64[N + 1], as if the batch's words lay end to end
    stays: np.ndarray  # int64[N], position in the batch
    index: np.ndarray  # int64[N], position in the stay
    categories: np.ndarray  # int64[N]
    hours: np.ndarray  # float32[N]
    taxonomy: np.ndarray  # int64[N], each note's taxonomy hyperedge
    first_notes: np.ndarray  # int64[C], each taxonomy hyperedge's first note

    @property
    def sizes(self) -> np.ndarray:
        """Word nodes in each note, int64[N]."""
        return np.diff(self.offsets)

    @property
    def positions(self) -> np.ndarray:
        """Where the batch's word nodes lie in Hypergraphs.words, int64[W]."""
        return np.arange(self.offsets[-1]) + np.repeat(self.starts - self.offsets[:-1], self.sizes)


def words_past_cap(corpus: Corpus, features: Features, skip_commonest: int, words_per_note: int) -> dict[str, int]:
    """What `Hypergraphs.build` leaves out because a note is too long, for the cohort flow."""
    lookup = features.lookup(corpus, skip_commonest)
    sizes = np.diff(distinct_words(corpus.tokens, corpus.note_offsets, lookup, len(corpus.tokens))[1])
    return {f"distinct words past a note's first {words_per_note:,}": int(np.maximum(sizes - words_per_note, 0).sum())}


def distinct_words(
    tokens: np.ndarray, offsets: np.ndarray, lookup: np.ndarray, cap: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each run's first `cap` distinct values of `lookup[tokens]` other than -1, and the runs' offsets into them.

    >>> words, offsets = distinct_words(np.int32([0, 1, 0, 2, 0]), np.array([0, 4, 5]), np.int32([7, -1, 3]), 9)
    >>> words.tolist(), offsets.tolist()
    ([7, 3, 7], [0, 2, 3])
    """
    return _distinct(frozen(tokens), frozen(offsets), lookup, np.full(lookup.max(initial=0) + 1, -1, np.int64), cap)


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that numba compiles one signature whether or not an array came through shared memory."""
    view = array.view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _distinct(
    tokens: np.ndarray, offsets: np.ndarray, lookup: np.ndarray, last_seen: np.ndarray, cap: int
) -> tuple[np.ndarray, np.ndarray]:
    words, bounds, count = np.empty(len(tokens), np.int32), np.zeros(len(offsets), np.int64), 0
    for run in range(len(offsets) - 1):
        for token in tokens[offsets[run] : offsets[run + 1]]:
            word = lookup[token]
            if word >= 0 and last_seen[word] != run and count - bounds[run] < cap:
                last_seen[word], words[count] = run, word
                count += 1
        bounds[run + 1] = count
    return words[:count].copy(), bounds
