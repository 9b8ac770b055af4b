"""Scores with intervals from a bootstrap over patients.

Folds are pooled within a seed. A score is the mean over seeds, `sd` their spread, and `low` and `high` the percentile
interval of that mean. Every model sees the same resamples, so differences between models are paired.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.outcomes.resamples import Resamples, mean_of_known

RESAMPLES = 1000
_FEWEST_OF_A_CLASS = 5  # Resampling fewer gives an interval that is far too narrow, so a group gets none.
_DECISIONS = ("sensitivity", "specificity", "precision", "npv", "alerts")
Samples = dict[str, np.ndarray]  # each score in each run and resample, [runs, 1 + RESAMPLES]


@dataclass(frozen=True)
class Run:
    """One model and seed's held-out stays."""

    rows: np.ndarray  # int64[n], into stays
    predictions: pa.Table

    def among(self, mask: np.ndarray) -> Self:
        return type(self)(self.rows[mask[self.rows]], self.predictions.filter(mask[self.rows]))


def runs_of(predictions: pa.Table, stays: pa.Table) -> dict[str, list[Run]]:
    """Each model's runs in order of seed."""
    rows = pc.index_in(predictions["stay_id"], stays["stay_id"]).to_numpy().astype(np.int64)
    runs, seeds = dict[str, list[Run]](), predictions["seed"].fill_null(0).to_numpy()
    for model in predictions["model"].unique().to_pylist():
        own = pc.equal(predictions["model"], model).to_numpy()
        for seed in np.unique(seeds[own]):
            at = np.flatnonzero(own & (seeds == seed))
            at = at[np.argsort(rows[at], kind="stable")]
            runs.setdefault(model, []).append(Run(rows[at], predictions.take(at)))
    return runs


class Bootstrap:
    def __init__(self, stays: pa.Table, outcome: Outcome, seed: int, level: float) -> None:
        patients = pc.coalesce(stays["patient_id"].cast(pa.string()), stays["stay_id"].cast(pa.string()))
        self.resamples = Resamples.drawn(
            pc.index_in(patients, patients.unique()).to_numpy().astype(np.int64), RESAMPLES, seed
        )
        self.outcome, self.level = outcome, level

    def samples(self, runs: list[Run], brief: bool = False) -> Samples:
        """If `brief`, only the first two scores, and those of a threshold that the user chose."""
        each = [self.outcome.resampled(run.predictions, self.resamples.take(run.rows), brief) for run in runs]
        wanted = [*list(self.outcome.scores)[:2], *_DECISIONS] if brief else each[0]
        return {name: np.stack([scores[name] for scores in each]) for name in wanted if name in each[0]}

    def group(self, runs: list[Run], mask: np.ndarray) -> dict[str, Any]:
        """The counts and brief scores of the stays in the mask."""
        runs = [run.among(mask) for run in runs]
        counts, samples = self.counts(runs), self.samples(runs, brief=True)
        is_small = (
            "positives" in counts
            and min(counts["positives"], counts["stays"] - counts["positives"]) < _FEWEST_OF_A_CLASS
        )
        return counts | self.summarise({name: own[:, :1] for name, own in samples.items()} if is_small else samples)

    def counts(self, runs: list[Run]) -> dict[str, int]:
        rows, first = np.unique(np.concatenate([run.rows for run in runs]), return_index=True)
        counts = {"stays": len(rows), "patients": len(np.unique(self.resamples.patients[rows]))}
        positives = self.outcome.positives(pa.concat_tables(run.predictions for run in runs).take(first))
        return counts if positives is None else counts | {"positives": positives}

    def summarise(self, samples: Samples) -> dict[str, Any]:
        return {name: self._estimate(values) for name, values in samples.items()}

    def differences(self, ours: Samples, theirs: Samples) -> dict[str, Any]:
        """Of the main scores: seed by seed where both have as many, otherwise from their mean."""
        pairs = {name: (ours[name], theirs[name]) for name in self.outcome.scores if name in ours and name in theirs}
        return self.summarise(
            {name: a - (b if len(a) == len(b) else mean_of_known(b)) for name, (a, b) in pairs.items()}
        )

    def _estimate(self, values: np.ndarray) -> dict[str, float | None]:
        means, seeds = mean_of_known(values), values[np.isfinite(values[:, 0]), 0]
        resampled, tail = means[1:][np.isfinite(means[1:])], (1 - self.level) / 2
        low, high = np.quantile(resampled, [tail, 1 - tail]).tolist() if len(resampled) else (None, None)
        spread = float(seeds.std(ddof=1)) if len(seeds) > 1 else None
        return {"value": float(means[0]) if len(seeds) else None, "low": low, "high": high, "sd": spread}
