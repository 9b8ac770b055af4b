"""Sparse counts and TF-IDF, and views of stays for linear models."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.tally import tally

Matrix: TypeAlias = np.ndarray | sparse.csr_array


def count_matrix(terms: np.ndarray, offsets: np.ndarray, columns: int) -> sparse.csr_array:
    """How often each term occurs in each run, float32[runs, columns].

    >>> count_matrix(np.array([2, 0, 2, 1]), np.array([0, 3, 4]), 3).toarray().tolist()
    [[1.0, 0.0, 2.0], [0.0, 1.0, 0.0]]
    """
    index = sparse.get_index_dtype(maxval=max(len(terms), columns))
    parts = np.ones(len(terms), np.float32), terms.astype(index), offsets.astype(index)
    counts = sparse.csr_array(parts, shape=(len(offsets) - 1, columns))
    counts.sum_duplicates()
    return counts


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """1 + ln((1 + rows) / (1 + rows that have the term)), float32[columns]."""
    having = np.bincount(counts.indices, minlength=counts.shape[1])
    return (1 + np.log((1 + counts.shape[0]) / (1 + having))).astype(np.float32)


def tfidf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """(1 + ln count) · idf, with rows of unit length."""
    values = (1 + np.log(counts.data)) * idf[counts.indices]
    return unit_rows(sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape))


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to length 1, in place."""
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(np.maximum(lengths, 1e-12), np.diff(matrix.indptr))
    return matrix


def places_among(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's position among the sorted `known`, or -1."""
    places = np.searchsorted(known, keys)
    return np.where(known.take(places, mode="clip") == keys, places, -1) if len(known) else np.full(len(keys), -1)


def word_counts(corpus: Corpus) -> sparse.csr_array:
    """How often each stay has each of `corpus.words`, float32[stays, words]."""
    no_weights = np.empty((len(corpus.tokens), 0), np.float32)
    words, counts, _, bounds = tally(corpus.tokens[:, None].copy(), corpus.token_offsets, no_weights, len(corpus.words))
    index = sparse.get_index_dtype(maxval=len(words))
    return sparse.csr_array(
        (counts.copy(), words.astype(index), bounds.astype(index)), (len(corpus), len(corpus.words))
    )


@dataclass(frozen=True)
class View:
    """Stays as the rows of a matrix: `rows`, or `rows @ through` where that product would be far larger."""

    rows: Matrix
    through: sparse.csr_array | None = None

    def take(self, stays: np.ndarray) -> "View":
        return View(self.rows[stays], self.through)

    def whole(self) -> Matrix:
        return self.rows if self.through is None else self.rows @ self.through

    def of_rows(self, weights: Matrix) -> Matrix:
        """The weights of the columns of `rows`."""
        return weights if self.through is None else self.through @ weights

    def times(self, weights: Matrix) -> np.ndarray:
        return dense(self.rows @ self.of_rows(weights))

    def transposed_times(self, duals: np.ndarray) -> np.ndarray:
        return self.rows.T @ duals if self.through is None else self.through.T @ (self.rows.T @ duals)

    @property
    def work(self) -> int:
        """The multiplications in one product with a vector. A dense one is some ten times faster."""
        own = self.rows.size if sparse.issparse(self.rows) else self.rows.size // 10
        return own + (0 if self.through is None else self.through.size)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
