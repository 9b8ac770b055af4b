"""Scores of held-out predictions, with intervals from a bootstrap over patients.

Folds are pooled within a seed. A score is the mean over seeds, `sd` their spread, and `low` and `high` the percentile
interval of that mean. Every model sees the same resamples, so differences between models are paired.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from clinray.records.columns import positions_in
from clinray.risk.evaluation.areas import areas, mean_of_known
from clinray.risk.evaluation.groups import length_groups, subgroups
from clinray.risk.settings import BASELINE

RESAMPLES = 1000
_FEWEST_OF_A_CLASS = 5  # Resampling fewer gives an interval that is far too narrow, so a group gets none.
_PAIRED = ("auroc", "auprc", "f1", "brier")


@dataclass(frozen=True)
class Run:
    """One model and seed's n held-out stays."""

    rows: np.ndarray  # int64[n], into stays
    targets: np.ndarray  # int64[n], into the classes
    predicted: np.ndarray  # int64[n]
    probabilities: np.ndarray  # float64[n, classes]


def runs_of(predictions: pa.Table, stays: pa.Table, classes: Sequence[Any]) -> dict[str, list[Run]]:
    """Each model's runs in order of seed, without the stays whose label is unknown."""
    rows = pc.index_in(predictions["stay_id"], stays["stay_id"]).to_numpy().astype(np.int64)
    targets, predicted = (positions_in(predictions[name], classes) for name in ("label", "predicted"))
    if len(classes) == 2:
        positive = predictions["probability"].to_numpy()
        probabilities = np.stack([1 - positive, positive], axis=1)
    else:
        probabilities = pc.list_flatten(predictions["probabilities"]).to_numpy().reshape(-1, len(classes))
    runs: dict[str, list[Run]] = {}
    seeds = predictions["seed"].fill_null(0).to_numpy()
    for model in predictions["model"].unique().to_pylist():
        own = pc.equal(predictions["model"], model).to_numpy() & (targets >= 0)
        for seed in np.unique(seeds[own]):
            at = np.flatnonzero(own & (seeds == seed))
            at = at[np.argsort(rows[at], kind="stable")]
            runs.setdefault(model, []).append(Run(rows[at], targets[at], predicted[at], probabilities[at]))
    return runs


def score(
    predictions: pa.Table, stays: pa.Table, classes: Sequence[Any], seed: int, level: float = 0.95
) -> dict[str, Any]:
    """Every model's scores, as JSON that holds no id. A score that one class alone leaves undefined is null."""
    stays = stays.filter(pc.is_in(stays["stay_id"], predictions["stay_id"])).sort_by("stay_id")
    runs, bootstrap = runs_of(predictions, stays, classes), _Bootstrap(stays, seed, level)
    samples = {model: bootstrap.samples(own) for model, own in runs.items()}
    columns, lengths = subgroups(stays), length_groups(stays)
    comfort = stays["comfort_care"].fill_null(False).to_numpy() if "comfort_care" in stays.column_names else None
    models = {}
    for model, own in runs.items():
        scores = {name: bootstrap.summarise(values) for name, values in samples[model].items()}
        entry: dict[str, Any] = scores | bootstrap.counts(own) | {"seeds": len(own)}
        if model != BASELINE and BASELINE in runs:
            pairs = {name: (samples[model][name], samples[BASELINE][name]) for name in _PAIRED}
            entry["minus_tfidf"] = {name: bootstrap.summarise(_minus(*pair)) for name, pair in pairs.items()}
        if comfort is not None and comfort.any():
            entry["without_comfort_care"] = bootstrap.group(own, ~comfort)
        entry["subgroups"] = {
            column: {name: bootstrap.group(own, mask) for name, mask in groups.items()}
            for column, groups in columns.items()
        }
        entry["lengths"] = {name: bootstrap.group(own, mask) for name, mask in lengths.items()}
        models[model] = entry
    return {"classes": list(classes), "level": level, "resamples": RESAMPLES, "models": models}


class _Bootstrap:
    """Resamples of patients. Resample 0 is the data itself."""

    def __init__(self, stays: pa.Table, seed: int, level: float) -> None:
        patients = pc.coalesce(stays["patient_id"].cast(pa.string()), stays["stay_id"].cast(pa.string()))
        self.patients = pc.index_in(patients, patients.unique()).to_numpy().astype(np.int64)
        self.level, count, random = level, len(patients.unique()), np.random.default_rng(seed)
        draws = np.ones((1 + RESAMPLES, count), np.uint8)
        for row in draws[1:] if count else []:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        self.draws = np.ascontiguousarray(draws.T)  # [patients, 1 + RESAMPLES]

    def samples(self, runs: list[Run]) -> dict[str, np.ndarray]:
        """Each score in each run and resample, [runs, 1 + RESAMPLES]."""
        each = [self._scores(run) for run in runs]
        return {name: np.stack([scores[name] for scores in each]) for name in each[0]}

    def group(self, runs: list[Run], mask: np.ndarray) -> dict[str, Any]:
        """The counts and areas of the stays in the mask."""
        runs = [Run(*(values[mask[run.rows]] for values in vars(run).values())) for run in runs]
        auroc, auprc = np.stack([self._areas(run) for run in runs], axis=1)
        counts = self.counts(runs)
        if (
            "positives" in counts
            and min(counts["positives"], counts["stays"] - counts["positives"]) < _FEWEST_OF_A_CLASS
        ):
            auroc, auprc = auroc[:, :1], auprc[:, :1]
        return counts | {"auroc": self.summarise(auroc), "auprc": self.summarise(auprc)}

    def counts(self, runs: list[Run]) -> dict[str, int]:
        rows, first = np.unique(np.concatenate([run.rows for run in runs]), return_index=True)
        counts = {"stays": len(rows), "patients": len(np.unique(self.patients[rows]))}
        if runs[0].probabilities.shape[1] == 2:
            counts["positives"] = int(np.concatenate([run.targets for run in runs])[first].sum())
        return counts

    def summarise(self, values: np.ndarray) -> dict[str, float | None]:
        means, seeds = mean_of_known(values), values[np.isfinite(values[:, 0]), 0]
        resampled, tail = means[1:][np.isfinite(means[1:])], (1 - self.level) / 2
        low, high = np.quantile(resampled, [tail, 1 - tail]).tolist() if len(resampled) else (None, None)
        spread = float(seeds.std(ddof=1)) if len(seeds) > 1 else None
        return {"value": float(means[0]) if len(seeds) else None, "low": low, "high": high, "sd": spread}

    def _areas(self, run: Run) -> np.ndarray:
        return areas(run.probabilities, run.targets, self.patients[run.rows], self.draws)

    def _scores(self, run: Run) -> dict[str, np.ndarray]:
        classes = np.arange(run.probabilities.shape[1])
        actual, called = run.targets == classes[:, None], run.predicted == classes[:, None]  # [classes, n]
        errors = ((run.probabilities.T - actual) ** 2).sum(axis=0) / (2 if len(classes) == 2 else 1)
        per_stay = sparse.csr_array(np.vstack([actual & called, actual, called, errors], dtype=np.float64))
        by_patient = sparse.csr_array(
            (per_stay.data, self.patients[run.rows][per_stay.indices], per_stay.indptr),
            shape=(per_stay.shape[0], len(self.draws)),
        )
        totals = by_patient @ self.draws
        hits, real, calls = totals[:-1].reshape(3, len(classes), -1)  # each [classes, 1 + RESAMPLES]
        scores = dict(zip(("auroc", "auprc"), self._areas(run), strict=True))
        with np.errstate(invalid="ignore"):
            f1, recall, stays = 2 * hits / (real + calls), hits / real, real.sum(axis=0)
            scores |= {"f1": f1[1] if len(classes) == 2 else mean_of_known(f1), "brier": totals[-1] / stays}
            if len(classes) > 2:
                return scores | {"accuracy": hits.sum(axis=0) / stays}
            return scores | {"sensitivity": recall[1], "specificity": recall[0], "precision": hits[1] / calls[1]}


def _minus(ours: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Seed by seed where both have as many, otherwise from the baseline's mean."""
    return ours - (baseline if len(baseline) == len(ours) else mean_of_known(baseline))
