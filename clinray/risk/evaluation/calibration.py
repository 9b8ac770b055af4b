"""Whether probabilities mean what they say (Van Calster et al. 2019): on the whole, in their spread, and by bins."""

from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtri

from clinray.risk.outcomes.outcome import TINY, Chances

_EDGES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
_FEWEST_IN_A_BIN = 10  # A smaller one joins its neighbour.
_MOST_CHANCES = 2_000_000


def calibration(chances: Chances, patients: np.ndarray, level: float) -> dict[str, Any]:
    """A stay's several probabilities are pooled. The intervals are Wald's, with errors clustered by patient.

    `intercept` is the shift in log odds that would make observed equal expected, and `slope` the factor that they need.
    """
    rows = slice(None, None, -(-chances.probabilities.size // _MOST_CHANCES))
    width, reach = chances.probabilities.shape[1], ndtri((1 + level) / 2)
    expected, happened = chances.probabilities[rows].ravel(), chances.happened[rows].ravel()
    weights, owners = chances.weights[rows].repeat(width), patients[rows].repeat(width)
    odds, ones = logit(expected.clip(TINY, 1 - TINY)), np.ones(len(expected))

    def estimate(value: float, error: float) -> dict[str, float | None]:
        found = {"value": value, "low": value - reach * error, "high": value + reach * error}
        return {name: float(own) if np.isfinite(own) else None for name, own in found.items()}

    with np.errstate(all="ignore"):
        ratio = weights @ happened / (weights @ expected)
        error = np.linalg.norm(np.bincount(owners, weights * (happened - ratio * expected))) / (weights @ happened)
        logs = estimate(np.log(ratio), error)
        return {
            "observed_over_expected": {name: own if own is None else float(np.exp(own)) for name, own in logs.items()},
            "intercept": estimate(*_logistic(ones[:, None], odds, happened, weights, owners)),
            "slope": estimate(*_logistic(np.stack([ones, odds], axis=1), odds, happened, weights, owners, start=1)),
            "bins": _bins(expected, happened, weights, reach),
        }


def _logistic(
    inputs: np.ndarray,
    offset: np.ndarray,
    happened: np.ndarray,
    weights: np.ndarray,
    owners: np.ndarray,
    start: float = 0,
) -> tuple[float, float]:
    """`start` plus the last coefficient, and its standard error; NaN if the outcomes are all alike or can be parted."""
    values = np.zeros(inputs.shape[1])
    for _ in range(50):
        fitted = expit(inputs @ values + offset)
        hessian = inputs.T @ (inputs * (weights * fitted * (1 - fitted))[:, None])
        if not np.linalg.cond(hessian) < 1e10 or hessian[0, 0] < 1e-6:
            break
        slopes, inverse = inputs * (weights * (happened - fitted))[:, None], np.linalg.inv(hessian)
        step = inverse @ slopes.sum(axis=0)
        if np.abs(step).max() < 1e-6:
            return start + values[-1], float(np.linalg.norm(np.bincount(owners, slopes @ inverse[-1])))
        values += step / max(np.abs(inputs @ step).mean() / 2, 1)
    return np.nan, np.nan


def _bins(expected: np.ndarray, happened: np.ndarray, weights: np.ndarray, reach: float) -> list[dict[str, float]]:
    """At fixed risks, so that the few high ones are not lost in a top tenth. The intervals are Wilson's."""
    places = np.searchsorted(_EDGES[1:-1], expected, "right")
    parts = (weights > 0, happened, weights, weights**2, weights * expected, weights * happened)
    totals, cuts = np.stack([np.bincount(places, part, len(_EDGES) - 1) for part in parts], axis=1), [0]
    for edge in range(1, len(totals)):
        if min(totals[cuts[-1] : edge, 0].sum(), totals[edge:, 0].sum()) >= _FEWEST_IN_A_BIN:
            cuts.append(edge)
    bins = []
    for first, end in zip(cuts, [*cuts[1:], len(totals)], strict=True):
        count, positives, weight, squares, predicted, observed = totals[first:end].sum(axis=0).tolist()
        if weight:
            share, doubt = observed / weight, reach**2 * squares / weight**2
            middle, half = share + doubt / 2, np.sqrt(doubt * share * (1 - share) + doubt**2 / 4)
            own = {"from": _EDGES[first], "to": _EDGES[end], "predicted": predicted / weight, "observed": share}
            own |= {"low": max((middle - half) / (1 + doubt), 0), "high": min((middle + half) / (1 + doubt), 1)}
            bins.append(
                {"count": int(count), "positives": int(positives)} | {name: float(value) for name, value in own.items()}
            )
    return bins
