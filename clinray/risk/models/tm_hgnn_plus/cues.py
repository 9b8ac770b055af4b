"""The path for many labels, most of them rare: each label's cues, the terms that mostly stand where it does.

A regression spreads a rare label's weight over every word of its few stays. But a code is usually given for one
phrase, so here a stay is scored by the two strongest cues that it has, and by how common the label is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from clinray.risk.features.runs import offsets_of, owners_of
from clinray.risk.models.linear.ridge import FOLDS
from clinray.risk.models.linear.weights import entry_parts, restore_sparse, sparse_arrays
from clinray.risk.outcomes.outcome import Slopes

_DOUBT = 3  # stays without the label that every term is taken to have too
_REACH = 0.1  # the power of the share of a label's stays that have the term
_MOST_CUES, _AT_ONCE = 200, 256


@dataclass(frozen=True)
class Cues:
    strengths: sparse.csr_array  # float32[terms, labels]
    shares: np.ndarray  # float32[2], of the strongest cue and of the second, in the outputs

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], labels: int) -> Self:
        return cls(restore_sparse(arrays, "strengths", labels), arrays["shares"])

    def arrays(self) -> dict[str, np.ndarray]:
        return sparse_arrays(self.strengths, "strengths") | {"shares": self.shares}

    def outputs(self, terms: sparse.csr_array) -> np.ndarray:
        return _strongest(terms, self.strengths) @ self.shares

    def parts(self, terms: sparse.csr_array, slopes: Slopes) -> sparse.csr_array:
        """The part of each stay's terms in one of its labels."""
        found = sparse.csr_array(entry_parts(_presence(terms), self.strengths, slopes), copy=True)
        found.eliminate_zeros()
        order = np.lexsort((-found.data, owners := owners_of(found.indptr)))
        found.data[order] *= np.append(self.shares, 0)[np.minimum(np.arange(len(order)) - found.indptr[owners], 2)]
        return found


def held_out_scores(terms: sparse.csr_array, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each stay's two strongest cues for each label, and its `commonness`, by other folds: [S, labels, 3]."""
    scores = np.empty((*targets.shape, 3), np.float32)
    for fold in range(FOLDS):
        inside, outside = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        scores[outside, :, :2] = _strongest(terms[outside], strengths_of(terms[inside], targets[inside]))
        scores[outside, :, 2] = commonness(targets[inside])
    return scores


def commonness(targets: np.ndarray) -> np.ndarray:
    return np.asarray(np.log((targets.sum(axis=0) + 0.5) / (len(targets) + 1)), np.float32)


def strengths_of(terms: sparse.csr_array, targets: np.ndarray) -> sparse.csr_array:
    """The root of: the share of a term's stays that have the label, less that of all stays, times its reach."""
    has, labelled, sizes = _presence(terms), sparse.csr_array(targets.T).astype(np.float32), targets.sum(axis=0)
    having, columns, strengths = np.bincount(has.indices, minlength=has.shape[1]), [], []
    for first in range(0, targets.shape[1], _AT_ONCE):
        both = labelled[first : first + _AT_ONCE] @ has
        both.sort_indices()
        for size, start, end in zip(sizes[first:], both.indptr[:-1], both.indptr[1:], strict=False):
            own, counts = both.indices[start:end], both.data[start:end]
            values = (counts / (having[own] + _DOUBT) - size / len(targets)) * (counts / size) ** _REACH
            kept = np.argsort(-values, kind="stable")[: min(np.count_nonzero(values > 0), _MOST_CUES)]
            columns.append(own[kept])
            strengths.append(np.sqrt(values[kept], dtype=np.float32))
    entries = np.concatenate(strengths), np.concatenate(columns), offsets_of(np.array([*map(len, columns)]))
    return sparse.csr_array(entries, shape=(targets.shape[1], has.shape[1])).T.tocsr()


def _presence(terms: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((np.ones(terms.size, np.float32), terms.indices, terms.indptr), terms.shape)


def _strongest(terms: sparse.csr_array, strengths: sparse.csr_array) -> np.ndarray:
    offsets, own, bounds, labels = (
        part.astype(np.int64) for matrix in (terms, strengths) for part in (matrix.indptr, matrix.indices)
    )
    return _top_two(offsets, own, bounds, labels, strengths.data.copy(), strengths.shape[1])


@njit(cache=True, nogil=True)
def _top_two(
    offsets: np.ndarray, terms: np.ndarray, bounds: np.ndarray, labels: np.ndarray, strengths: np.ndarray, count: int
) -> np.ndarray:
    top = np.zeros((len(offsets) - 1, count, 2), np.float32)
    for stay in range(len(offsets) - 1):
        for term in terms[offsets[stay] : offsets[stay + 1]]:
            for cue in range(bounds[term], bounds[term + 1]):
                own, strength = top[stay, labels[cue]], strengths[cue]
                own[0], own[1] = max(own[0], strength), max(own[1], min(own[0], strength))
    return top
