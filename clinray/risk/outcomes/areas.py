"""AUROC, AUPRC and concordance, each computed for many bootstrap resamples in one pass."""

import numpy as np
from numba import njit

from clinray.risk.outcomes.resamples import Resamples, mean_of_known


def areas(
    scores: np.ndarray, positive: np.ndarray, resamples: Resamples, weights: np.ndarray | None = None
) -> np.ndarray:
    """AUROC and AUPRC (average precision) in each resample, float64[2, B]; NaN where there is one class only."""
    order = np.argsort(-scores)
    weights = np.ones(len(order)) if weights is None else weights[order]
    return _areas(
        scores[order].astype(np.float64), positive[order], weights, resamples.patients[order], resamples.draws
    )


def class_areas(probabilities: np.ndarray, targets: np.ndarray, resamples: Resamples) -> np.ndarray:
    """The same from float[n, classes]. With over two classes, each against the rest, averaged over those present."""
    scored = [1] if probabilities.shape[1] == 2 else range(probabilities.shape[1])
    return mean_of_known(np.stack([areas(probabilities[:, own], targets == own, resamples) for own in scored]))


def plain_areas(probabilities: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """AUROC and AUPRC of the stays as they are.

    >>> plain_areas(np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3], [0.2, 0.8]]), np.array([0, 0, 1, 1]))[0]
    0.75
    """
    auroc, auprc = class_areas(probabilities, targets, Resamples.once(len(targets)))[:, 0]
    return float(auroc), float(auprc)


def concordance(risks: np.ndarray, durations: np.ndarray, events: np.ndarray, resamples: Resamples) -> np.ndarray:
    """Harrell's C in each resample: of the pairs in which one stay is known to have had its event first, the share
    in which it has the higher risk. Ties in risk count half, and a stay censored at an event's time has outlasted it.

    >>> concordance(np.array([3.0, 1, 2]), np.array([1.0, 2, 3]), np.array([True, True, False]), Resamples.once(3))
    array([0.66666667])
    """
    order, ranks = np.lexsort((events, -durations)), np.unique(risks, return_inverse=True)[1] + 1
    return _concordance(ranks[order], durations[order], events[order], resamples.patients[order], resamples.draws)


@njit(cache=True, nogil=True, error_model="numpy")
def _areas(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, patients: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """One sweep down the sorted scores. Every inner loop runs over resamples, so it is vectorised."""
    size = draws.shape[1]
    hits, misses, result = np.zeros(size), np.zeros(size), np.zeros((2, size))
    tied_hits, tied_misses, pairs, precision = np.zeros(size), np.zeros(size), result[0], result[1]
    for i in range(len(scores)):
        tied, counts, weight = tied_hits if positive[i] else tied_misses, draws[patients[i]], weights[i]
        for b in range(size):
            tied[b] += weight * counts[b]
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


@njit(cache=True, nogil=True, error_model="numpy")
def _concordance(
    ranks: np.ndarray, durations: np.ndarray, events: np.ndarray, patients: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """From the longest duration to the shortest, with a Fenwick tree over the ranks of the stays that lasted longer."""
    size = draws.shape[1]
    tree, later = np.zeros((len(ranks) + 1, size), np.int32), np.zeros(size)
    right, pairs, entered = np.zeros(size), np.zeros(size), 0
    for i in range(len(ranks)):
        if not events[i]:
            continue
        while durations[entered] > durations[i] or not events[entered]:
            counts, node = draws[patients[entered]], ranks[entered]
            for b in range(size):
                later[b] += counts[b]
            while node < len(tree):
                for b in range(size):
                    tree[node, b] += counts[b]
                node += node & -node
            entered += 1
        counts = draws[patients[i]]
        for tied in range(2):
            node = ranks[i] - 1 + tied
            while node:
                for b in range(size):
                    right[b] += 0.5 * counts[b] * tree[node, b]
                node -= node & -node
        for b in range(size):
            pairs[b] += counts[b] * later[b]
    for b in range(size):
        right[b] /= pairs[b]
    return right
