"""AUROC, AUPRC and the best threshold. The areas are computed for many bootstrap resamples in one pass."""

import numpy as np
from numba import njit


def areas(probabilities: np.ndarray, targets: np.ndarray, patients: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """AUROC and AUPRC (average precision) in each of B resamples, float64[2, B]; NaN where there is one class only.

    `probabilities` is float[n, classes]. Stay i counts `draws[patients[i], b]` times in resample b. With more than two
    classes the areas are one against the rest, averaged over the classes that the resample has.
    """
    classes = probabilities.shape[1]
    each = np.empty((classes, 2, draws.shape[1]))
    scored = [1] if classes == 2 else list(range(classes))
    for target in scored:
        order = np.argsort(-probabilities[:, target])
        each[target] = _areas(probabilities[order, target], targets[order] == target, patients[order], draws)
    return mean_of_known(each[scored])


def plain_areas(probabilities: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """AUROC and AUPRC of the stays as they are.

    >>> plain_areas(np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3], [0.2, 0.8]]), np.array([0, 0, 1, 1]))[0]
    0.75
    """
    once = np.ones((1, 1), np.uint8)
    auroc, auprc = areas(probabilities.astype(np.float64), targets, np.zeros(len(targets), np.int64), once)[:, 0]
    return float(auroc), float(auprc)


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis without NaNs; NaN, and no warning, where there is nothing else."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)


def best_threshold(probabilities: np.ndarray, positive: np.ndarray) -> float:
    """The threshold with the highest F1, midway between two stays' probabilities; 0.5 without a positive stay.

    >>> best_threshold(np.array([0.125, 0.25, 0.5, 0.75]), np.array([False, False, True, True]))
    0.375
    """
    if not positive.any():
        return 0.5
    levels, level = np.unique(-probabilities, return_inverse=True)
    f1 = np.bincount(level, positive).cumsum() / (np.bincount(level).cumsum() + positive.sum())
    return float(-levels[f1.argmax() :][:2].mean())


@njit(cache=True, nogil=True, error_model="numpy")
def _areas(scores: np.ndarray, positive: np.ndarray, patients: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """One sweep down the sorted scores. Every inner loop runs over resamples, so it is vectorised."""
    size = draws.shape[1]
    hits, misses, result = np.zeros(size), np.zeros(size), np.zeros((2, size))
    tied_hits, tied_misses, pairs, precision = np.zeros(size), np.zeros(size), result[0], result[1]
    for i in range(len(scores)):
        tied, weights = tied_hits if positive[i] else tied_misses, draws[patients[i]]
        for b in range(size):
            tied[b] += weights[b]
        if i + 1 < len(scores) and scores[i + 1] == scores[i]:
            continue
        for b in range(size):
            pairs[b] += tied_misses[b] * (hits[b] + tied_hits[b] / 2)
            hits[b] += tied_hits[b]
            misses[b] += tied_misses[b]
            precision[b] += tied_hits[b] * hits[b] / max(hits[b] + misses[b], 1)
            tied_hits[b] = tied_misses[b] = 0
    for b in range(size):
        pairs[b] /= hits[b] * misses[b]
        precision[b] = precision[b] / hits[b] if misses[b] else np.nan
    return result
