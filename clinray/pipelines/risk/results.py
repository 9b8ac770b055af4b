"""What comes of predictions: their files, their scores, the report and the MLflow run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.job import Job
from clinray.pipelines.runtime.tracking import Tracker
from clinray.records.sources.meds import Meds, meds_predictions
from clinray.report.risk import write_report
from clinray.report.risk.read import WhatWasRead
from clinray.report.terminal import score_lines
from clinray.risk.evaluation.groups import dividing_columns
from clinray.risk.model import Model


def write_predictions(folder: Path, study: Study, predictions: pa.Table, model: str) -> None:
    pq.write_table(predictions, folder / "predictions.parquet")
    is_yes_or_no = "probability" in predictions.column_names and pa.types.is_integer(predictions["predicted"].type)
    if study.source == Meds.name and is_yes_or_no:
        ours = predictions.filter(pc.field("model") == model)
        pq.write_table(meds_predictions(ours, study.stays), folder / "meds_predictions.parquet")


def publish_scores(
    job: Job,
    tracker: Tracker,
    study: Study,
    predictions: pa.Table,
    read: WhatWasRead,
    models: Mapping[str, Model],
    curves: Mapping[str, list[dict[str, float]]],
    extra: Mapping[str, Any] | None = None,
) -> list[str]:
    """Write metrics.json and the report, and log the scores. Returns them as lines to print."""
    job.say("Scoring")
    scores = next(iter(models.values())).outcome.evaluate(predictions, read.stays, job.options.seed)
    metrics: dict[str, Any] = {"job": job.name} | study.description() | scores | dict(extra or {})
    metrics["cohort"]["words"] = {cap: count for capped in read.capped.values() for cap, count in capped.items()}
    reported = {column for own in metrics["models"].values() for column in own["subgroups"]}
    for column in sorted(set(dividing_columns(read.stays)) - reported - {"age", "transferred"}):
        metrics["cohort"]["other"][f"Column {column} of stays, which divides no 10 scored patients from others"] = 1
    metrics["data_fingerprint"] = job.workspace.fingerprint
    (job.results / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    write_report(job.results, predictions, read.stays, metrics, read=read, models=dict(models), curves=dict(curves))
    # Only the overall scores: a subgroup's name is a value from the user's tables.
    for name, own in metrics["models"].items():
        tracker.metrics({name: {key: value for key, value in own.items() if _is_estimate(value)}})
    tracker.metrics({"cohort": {key: metrics["cohort"][key] for key in ("stays", "patients")}})
    return score_lines(metrics)


def _is_estimate(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value and "low" in value
