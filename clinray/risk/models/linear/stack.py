"""One layer over several paths' out-of-fold scores, under the outcome's own loss. It weighs and calibrates them."""

from typing import NamedTuple

import numpy as np

from clinray.risk.outcomes.outcome import Outcome

_PENALTY, _BIAS_PENALTY = 2.0, 0.01
_MOST_SCORES = 2_000_000  # pairs of a stay and an output


class Stack(NamedTuple):
    """outputs = scores @ shares + extra * slopes + bias."""

    shares: np.ndarray  # float32[paths], never negative
    slopes: np.ndarray  # float32[outputs]
    bias: np.ndarray  # float32[outputs]

    def outputs(self, scores: np.ndarray, extra: np.ndarray | None = None) -> np.ndarray:
        return scores @ self.shares + self.bias + (0 if extra is None else extra * self.slopes)


def fit_stack(
    scores: np.ndarray,
    outcome: Outcome,
    targets: np.ndarray,
    extra: np.ndarray | None = None,
    penalty: float = _PENALTY,
) -> Stack:
    """`scores` is [S, outputs, paths], and `extra` [S, 1] a number that gets a slope for each output."""
    from scipy.optimize import minimize

    stays, outputs, paths = scores.shape
    rows = np.sort(np.random.default_rng(0).permutation(stays)[: max(_MOST_SCORES // outputs, 1000)])
    scores, targets, extra = scores[rows], targets[rows], np.zeros((len(rows), 1)) if extra is None else extra[rows]
    centres, spreads = scores.mean(axis=(0, 1), dtype=np.float64), scores.std(axis=(0, 1), dtype=np.float64).clip(1e-6)
    flat = np.asarray((scores - np.asarray(centres, np.float32)) / np.asarray(spreads, np.float32), np.float32).reshape(
        -1, paths
    )
    centre, spread, base = extra.mean(), extra.std() or 1, outcome.prior(targets).mean()
    extras = np.asarray(np.hstack([(extra - centre) / spread, np.ones_like(extra)]), np.float32)
    # A share and a bias for all outputs, and then for each a slope and a bias. The first are steeper.
    penalties = np.repeat([penalty, _BIAS_PENALTY, penalty, _BIAS_PENALTY], [paths, 1, outputs, outputs])
    scales = np.repeat([outputs**-0.25, 1], [paths + 1, 2 * outputs])

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        values = np.asarray(scaled * scales, np.float32)
        found = (flat @ values[:paths]).reshape(-1, outputs) + extras @ values[paths + 1 :].reshape(2, -1)
        losses, slopes, _ = outcome.derivatives(found + np.float32(base + values[paths]), targets)
        slopes = np.asarray(slopes, np.float32)
        gradient = np.concatenate([slopes.ravel() @ flat, [slopes.sum()], (extras.T @ slopes).ravel()])
        return float(losses.sum(dtype=np.float64) + penalties @ values**2), (gradient + 2 * penalties * values) * scales

    bounds = [(0, None)] * paths + [(None, None)] * (1 + 2 * outputs)
    options = {"maxiter": 100, "ftol": 1e-6}
    best = minimize(loss, np.zeros(len(scales)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x * scales
    shares, (slopes, biases) = best[:paths] / spreads, best[paths + 1 :].reshape(2, -1)
    bias = base + best[paths] + biases - shares @ centres - slopes * centre / spread
    return Stack(np.asarray(shares, np.float32), np.asarray(slopes / spread, np.float32), np.asarray(bias, np.float32))
