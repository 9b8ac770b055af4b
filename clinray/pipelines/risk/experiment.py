"""What `train` and `compare` share: the splits to test on, and the scores, report and MLflow run that come of them."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.errors import InputError
from clinray.options.risk import FittingOptions, ScoringOptions
from clinray.pipelines.risk.study import Study
from clinray.records.hashes import hashes_of, unpack
from clinray.records.sources.meds import Meds, meds_predictions
from clinray.risk.cohort import splits

if TYPE_CHECKING:
    from clinray.risk.features.corpus import Corpus
    from clinray.risk.model import Model


def tested_splits(study: Study, options: FittingOptions) -> list[np.ndarray]:
    """Each stay's side in each fold; or in the one fold, which is the cohort's own split."""
    stays, folds = study.stays, options.folds if isinstance(options, ScoringOptions) else None
    study.check_classes()
    if folds:
        study.split = f"{folds} folds by patient, stratified by outcome"
    sides = splits.folds_of(stays, folds, options.seed) if folds else [stays["split"].to_numpy()]
    study.job.say(study.split if folds else study.split_line())
    for split in sides:
        splits.check_sides(stays, split)
    tested = stays["patient_id"].filter(np.any([split == splits.TEST for split in sides], axis=0)).unique()
    if seen := np.isin(hashes_of(tested.to_pylist()), unpack(options.tuned_on)).sum():
        raise InputError(
            f"{seen:,} test patients helped to choose these settings, so the score would be too high; "
            "keep the seed and split of best.yaml, without --folds"
        )
    return sides


def write_predictions(study: Study, predictions: pa.Table, model: str) -> None:
    results = study.job.results
    pq.write_table(predictions, results / "predictions.parquet")
    is_meds = study.description()["source"] == Meds.name
    if is_meds and "probability" in predictions.column_names and pa.types.is_integer(predictions["predicted"].type):
        ours = predictions.filter(pc.field("model") == model)
        pq.write_table(meds_predictions(ours, study.stays), results / "meds_predictions.parquet")


def publish_scores(
    study: Study,
    predictions: pa.Table,
    classes: Sequence[Any],
    corpus: "Corpus",
    models: Mapping[str, "Model"],
    curves: Mapping[str, list[dict[str, float]]],
    extra: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write metrics.json and the report, and log the scores. Returns them as lines to print."""
    from clinray.report.risk import write_report
    from clinray.report.terminal import score_lines
    from clinray.risk.evaluation.metrics import score

    job = study.job
    job.say("Scoring")
    metrics = study.description() | score(predictions, corpus.stays, classes, job.options.seed) | dict(extra or {})
    metrics["cohort"]["words"] = {
        cap: count for model in models.values() for cap, count in model.capped_words(corpus).items()
    }
    metrics["data_fingerprint"] = job.fingerprint
    (job.results / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    write_report(
        job.results, predictions, corpus.stays, metrics, corpus=corpus, models=dict(models), curves=dict(curves)
    )
    # Only the overall scores: a subgroup's name is a value from the user's tables.
    for name, scores in metrics["models"].items():
        job.tracker.metrics({name: {key: value for key, value in scores.items() if _is_estimate(value)}})
    job.tracker.metrics({"cohort": {key: metrics["cohort"][key] for key in ("stays", "patients")}})
    return score_lines(metrics)


def _is_estimate(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value and "low" in value
