"""Sparse counts, TF-IDF and logistic regression. Scoring needs only SciPy; scikit-learn is imported to fit."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from clinray.risk.features.corpus import owners_of
from clinray.risk.features.tally import share_out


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


def token_parts(
    matrix: sparse.csr_array, weight: np.ndarray, slopes: np.ndarray, terms: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Each row's `(matrix @ weight) · slopes`, divided among the `terms` [T, k] of its tokens, float32[T, k]."""
    values = matrix.data * np.einsum("ik,ik->i", weight[matrix.indices], slopes[owners_of(matrix.indptr)])
    entries = matrix.indices.astype(np.int32), values.astype(np.float32), matrix.indptr.astype(np.int64)
    return share_out(terms, offsets, *entries, matrix.shape[1])


def logistic_path(
    matrix: sparse.csr_array | np.ndarray, targets: np.ndarray, classes: int, strengths: Sequence[float]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Weights [columns, classes] and biases [classes] at each inverse penalty, each fit starting from the last.

    A class without training stays gets a very low bias.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    regression = LogisticRegression(warm_start=True, max_iter=300)
    for strength in strengths:
        weight, bias = np.zeros((matrix.shape[1], classes), np.float32), np.full(classes, -20, np.float32)
        counts = np.bincount(targets, minlength=classes)
        present = np.flatnonzero(counts)
        if not matrix.shape[1] or len(present) < 2:
            bias[present] = np.log(counts[present])
        else:
            with threadpool_limits(1), warnings.catch_warnings():  # One thread, so that sums round the same.
                warnings.simplefilter("ignore", ConvergenceWarning)
                regression.set_params(C=strength).fit(matrix, targets)
            bias[present], fitted = 0, present[-len(regression.coef_) :]
            weight[:, fitted], bias[fitted] = regression.coef_.T, regression.intercept_
        yield weight, bias
