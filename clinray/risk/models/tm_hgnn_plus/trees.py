"""The tabular path: boosted trees, one set for each inner fold, under the outcome's own loss.

They read each variable's summaries and the covariates. Given enough stays they also read whether a stay has each of
the terms that go most with the outcome, and so learn what a linear model cannot, such as a stage's meaning by organ.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from clinray.errors import InputError
from clinray.risk.features.vocabulary import as_array
from clinray.risk.models.linear.ridge import FOLDS
from clinray.risk.outcomes.outcome import Outcome, Slopes

MOST_OUTPUTS = 20  # Each has trees of its own.
_TERMS, _FEWEST_WITH_A_TERM = 500, 20
_ROUNDS_AT_ONCE, _MOST_ROUNDS = 25, 400
_SETTINGS = {
    "learning_rate": 0.06,
    "min_data_in_leaf": 15,
    "lambda_l2": 10,
    "max_bin": 31,
    "max_delta_step": 3,
    "verbose": -1,
}
_SETTINGS |= {"num_threads": 1, "deterministic": True, "force_col_wise": True, "feature_pre_filter": False}


@dataclass(frozen=True)
class Trees:
    boosters: list[Any]  # LightGBM's
    terms: np.ndarray  # int64[boosters, k], the terms that each reads after the numbers
    share: float = 1  # of their mean score, in the outputs

    @classmethod
    def fit(
        cls,
        table: np.ndarray,
        terms: sparse.csr_array | None,
        outcome: Outcome,
        targets: np.ndarray,
        folds: np.ndarray,
        seed: int,
    ) -> tuple[Self, np.ndarray] | None:
        """The trees, and each stay's scores from those that left it out, [S, outputs]; None if nothing varies.

        All folds grow until their pooled loss stops falling.
        """
        sides = [inside for fold in range(FOLDS) if (inside := folds != fold).any()]
        chosen = np.array([_telling_terms(terms, outcome, targets, inside) for inside in sides])
        inputs, prior = [_inputs(table, terms, own) for own in chosen], outcome.prior(targets)
        if not all(
            (np.nan_to_num(own[inside], nan=-1) != np.nan_to_num(own[inside][0], nan=-1)).any()
            for own, inside in zip(inputs, sides, strict=True)
        ):
            return None
        settings = _SETTINGS | {"objective": "none", "num_class": outcome.outputs, "seed": seed}
        settings["num_leaves"] = 4 if len(folds) < 2000 else 8 if len(folds) < 10_000 else 16
        settings["feature_fraction"] = max(0.15, min(10 / inputs[0].shape[1], 1))
        lightgbm = _library()
        boosters = [
            lightgbm.Booster(settings, lightgbm.Dataset(own[inside], np.zeros(inside.sum()), params=settings))
            for own, inside in zip(inputs, sides, strict=True)
        ]
        held_out, lowest, rounds = np.zeros((len(folds), outcome.outputs)), np.inf, 0
        while rounds < _MOST_ROUNDS:
            grown = held_out.copy()
            for booster, own, inside in zip(boosters, inputs, sides, strict=True):
                _grow(booster, outcome, targets[inside], prior)
                grown[~inside] = _scores(booster, own[~inside], outcome.outputs)
            if (loss := outcome.derivatives(grown + prior, targets).losses.sum()) >= lowest:
                break
            held_out, lowest, rounds = grown, loss, rounds + _ROUNDS_AT_ONCE
        kept = [lightgbm.Booster(model_str=booster.model_to_string(rounds)) for booster in boosters]
        return cls(kept, chosen), np.asarray(held_out, np.float32)

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        texts = [arrays[str(number)].tobytes().decode() for number in range(len(arrays["terms"]))]
        return cls([_library().Booster(model_str=text) for text in texts], arrays["terms"], float(arrays["share"][0]))

    def arrays(self) -> dict[str, np.ndarray]:
        texts = {str(number): as_array(booster.model_to_string()) for number, booster in enumerate(self.boosters)}
        return texts | {"terms": self.terms, "share": np.array([self.share])}

    def outputs(self, table: np.ndarray, terms: sparse.csr_array | None) -> np.ndarray:
        outputs = self.boosters[0].num_model_per_iteration()
        each = [
            _scores(booster, _inputs(table, terms, own), outputs)
            for booster, own in zip(self.boosters, self.terms, strict=True)
        ]
        return np.asarray(self.share * np.mean(each, axis=0), np.float32)

    def parts(
        self, table: np.ndarray, terms: sparse.csr_array | None, slopes: Slopes
    ) -> tuple[np.ndarray, sparse.csr_array | None]:
        """Shapley values: of each number, and of each term that a stay has."""
        of_numbers, of_terms, width = np.zeros(table.shape, np.float32), [], table.shape[1]
        for booster, own in zip(self.boosters, self.terms, strict=True):
            inputs = _inputs(table, terms, own)
            values = booster.predict(inputs, pred_contrib=True, num_threads=1).reshape(
                len(table), -1, inputs.shape[1] + 1
            )
            parts = (
                np.einsum("soc,so->sc", values[..., :-1], slopes.dense(values.shape[1]))
                * self.share
                / len(self.boosters)
            )
            of_numbers += parts[:, :width]
            if terms is not None and len(own):
                stays, places = np.nonzero(inputs[:, width:])
                of_terms.append(sparse.csr_array((parts[stays, width + places], (stays, own[places])), terms.shape))
        return of_numbers, sum(of_terms[1:], of_terms[0]) if of_terms else None


def _library() -> Any:
    try:
        import lightgbm
    except OSError:
        raise InputError("LightGBM needs the OpenMP library; install libgomp1, or on a Mac, libomp") from None
    return lightgbm


def _telling_terms(
    terms: sparse.csr_array | None, outcome: Outcome, targets: np.ndarray, inside: np.ndarray
) -> np.ndarray:
    """Those whose presence has the highest score statistic, among the stays `inside`."""
    if terms is None:
        return np.empty(0, np.int64)
    wanted, weights = outcome.least_squares(targets[inside])
    has = terms[np.flatnonzero(inside)].astype(bool).T
    sums, sizes = has @ (weights * (wanted[:, 0] - np.average(wanted[:, 0], weights=weights))), has @ weights
    statistics = sums**2 / (sizes * (1 - sizes / weights.sum()) + _FEWEST_WITH_A_TERM)
    return np.sort(np.argsort(-statistics, kind="stable")[:_TERMS])


def _inputs(table: np.ndarray, terms: sparse.csr_array | None, chosen: np.ndarray) -> np.ndarray:
    return (
        table
        if terms is None or not len(chosen)
        else np.hstack([table, terms[:, chosen].toarray() != 0], dtype=np.float32)
    )


def _grow(booster: Any, outcome: Outcome, targets: np.ndarray, prior: np.ndarray) -> None:
    def objective(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        found = outcome.derivatives(scores.reshape(len(targets), -1) + prior, targets)
        return found.slopes.reshape(scores.shape), found.curvatures.reshape(scores.shape) + 1e-6

    for _ in range(_ROUNDS_AT_ONCE):
        booster.update(fobj=objective)


def _scores(booster: Any, inputs: np.ndarray, outputs: int) -> np.ndarray:
    return (
        booster.predict(inputs, raw_score=True, num_threads=1).reshape(-1, outputs)
        if len(inputs)
        else np.empty((0, outputs))
    )
