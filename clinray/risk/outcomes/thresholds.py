"""Operating points: the probability from which a stay is called positive."""

import numpy as np

from clinray.errors import InputError
from clinray.risk.outcomes.outcome import conformal_quantile

_FEWEST_ALERTS = 5  # on which a precision may rest


def threshold_for(rule: str | None, scores: np.ndarray, positive: np.ndarray) -> float:
    """The threshold that meets a `rule` of --threshold on new stays like these. Without one, that of highest F1.

    >>> scores, positive = np.arange(1, 21) / 32, np.arange(20) >= 11
    >>> [32 * threshold_for(rule, scores, positive) for rule in (None, "sensitivity=0.8", "precision=0.9")]
    [11.5, 13.0, 11.0]
    """
    levels, level = np.unique(-scores, return_inverse=True)
    hits, alerts = np.bincount(level, positive).cumsum(), np.bincount(level).cumsum()
    if rule is None:
        return float(-levels[(hits / (alerts + hits[-1])).argmax() :][:2].mean()) if positive.any() else 0.5
    name, target = rule.partition("=")[0], float(rule.partition("=")[2])
    if name == "precision":
        if not len(met := np.flatnonzero((hits >= target * alerts) & (alerts >= _FEWEST_ALERTS))):
            raise InputError(f"no threshold reaches {rule} on the training patients; ask for less")
        return float(-levels[met[-1]])
    judged, share = {
        "sensitivity": (-scores[positive], target),
        "specificity": (scores[~positive], target),
        "alerts": (scores, 1 - target / 100),
    }[name]
    if (bound := conformal_quantile(judged, share)) is None:
        raise InputError(
            f"{len(judged):,} stays are too few to choose a threshold for {rule}; give more patients, or ask for less"
        )
    return -bound if name == "sensitivity" else float(np.nextafter(bound, np.inf))
