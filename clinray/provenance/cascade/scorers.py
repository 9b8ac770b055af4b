"""The cascade's four small logistic regressions, which `benchmarks/provenance_fit.py` fits and `weights.json` holds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

INTERCEPT = "intercept"


@dataclass(frozen=True)
class Scorers:
    """Each is a weight for every feature's name, and an intercept."""

    sourced: Mapping[str, float]  # whether a statement has any source, going by the first on its shortlist
    source: Mapping[str, float]  # if so, whether a shortlisted sentence is one
    quoting: Mapping[str, float]  # whether a statement is better linked as the fragments that it quotes
    meaning: Mapping[str, float]  # that chance again, once an encoder has compared the two


@cache
def shipped() -> Scorers:
    return Scorers(**json.loads(files("clinray.provenance.cascade").joinpath("weights.json").read_text()))


def log_odds(weights: Mapping[str, float], names: Sequence[str], features: np.ndarray) -> np.ndarray:
    return features @ np.array([weights.get(name, 0) for name in names]) + weights.get(INTERCEPT, 0)


def fit(
    names: Sequence[str],
    features: np.ndarray,
    right: np.ndarray,
    counts: np.ndarray | None = None,
    start: Mapping[str, float] | None = None,
    pull: float = 10,
) -> dict[str, float]:
    """The most probable weights, if each is drawn towards its `start` with this precision, per standard deviation."""
    from scipy.optimize import minimize
    from scipy.special import expit

    means, spreads = features.mean(0, np.float64), features.std(0, np.float64).clip(0.05)
    inputs = np.column_stack([(features - means) / spreads, np.ones(len(features))])  # [examples, names + 1]
    given, counted = log_odds(start or {}, names, features), np.ones(len(right)) if counts is None else counts
    pulls = np.append(np.full(len(names), pull), pull if start else 1e-3)

    def loss(changes: np.ndarray) -> tuple[float, np.ndarray]:
        odds = given + inputs @ changes
        value = counted @ (np.logaddexp(0, odds) - right * odds) + pulls @ changes**2 / 2
        return value, inputs.T @ (counted * (expit(odds) - right)) + pulls * changes

    changes = minimize(loss, np.zeros(len(names) + 1), jac=True, method="L-BFGS-B").x
    slopes = changes[:-1] / spreads
    found = zip((*names, INTERCEPT), (*slopes, changes[-1] - slopes @ means), strict=True)
    return {name: round(float(change) + (start or {}).get(name, 0), 4) for name, change in found}
