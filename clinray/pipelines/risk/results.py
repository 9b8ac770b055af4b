"""What comes of predictions: their files, their scores, the report and the MLflow run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.pipelines.runtime.job import Job
from clinray.pipelines.runtime.tracking import Tracker
from clinray.records.sources.meds import Meds, meds_predictions
from clinray.report.risk import write_report
from clinray.report.risk.patients import worst_errors, write_patient_page
from clinray.report.risk.read import WhatWasRead
from clinray.report.terminal import score_lines
from clinray.risk.cohort.eligibility import with_plain_ids
from clinray.risk.drivers import strongest_drivers, tally_drivers
from clinray.risk.evidence import explained
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import Outcome
from clinray.studies.design import Design
from clinray.studies.results import metrics_of
from clinray.studies.study import Study

_FOR_DRIVERS = 1000  # stays


def write_predictions(folder: Path, study: Study, predictions: pa.Table, model: str) -> None:
    pq.write_table(with_plain_ids(predictions, study.stays, study.question.site), folder / "predictions.parquet")
    is_yes_or_no = "probability" in predictions.column_names and pa.types.is_integer(predictions["predicted"].type)
    if study.source == Meds.name and is_yes_or_no:
        ours = predictions.filter(pc.field("model") == model)
        pq.write_table(meds_predictions(ours, study.stays), folder / "meds_predictions.parquet")


def write_private_page(file: Path, design: Design, model: Model, predictions: pa.Table) -> None:
    """What drives the kept model, over a sample of stays, and the worst of the held-out predictions."""
    if model.reads == "events":
        return
    worst, tallies = worst_errors(model.outcome, predictions.filter(pc.field("model") == model.name)), []
    sample = design.corpus.take(np.sort(np.random.default_rng(0).permutation(len(design.corpus))[:_FOR_DRIVERS]))
    if model.gives_evidence:
        tallies.append(tally_drivers(model, sample, *next(model.explain(sample)[1])))
    corpus, read = design.tokenised.reading(worst["stay_id"])
    facts = design.study.description() | {
        "only_errors": True,
        "learnt_from_all": len(design.folds) > 1,
        "tallied": len(sample),
    }
    evidence = explained(model, corpus, read).evidence
    write_patient_page(file, model, worst, corpus, evidence, strongest_drivers(tallies, len(sample)), facts)


def publish_scores(
    job: Job,
    tracker: Tracker,
    study: Study,
    outcome: Outcome,
    predictions: pa.Table,
    read: WhatWasRead,
    models: Mapping[str, Model],
    curves: Mapping[str, list[dict[str, float]]],
    extra: Mapping[str, Any],
) -> list[str]:
    """Write metrics.json and the report, and log the scores. Returns them as lines to print."""
    job.say("Scoring")
    metrics: dict[str, Any] = (
        {"job": job.name} | metrics_of(study, outcome, predictions, read, job.options.seed) | dict(extra)
    )
    metrics["data_fingerprint"] = job.workspace.fingerprint
    (job.results / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")
    write_report(
        job.results, predictions, read.stays, outcome, metrics, read=read, models=dict(models), curves=dict(curves)
    )
    # Only the overall scores: a subgroup's name is a value from the user's tables.
    for name, own in metrics["models"].items():
        tracker.metrics({name: {key: value for key, value in own.items() if _is_estimate(value)}})
    tracker.metrics({"cohort": {key: metrics["cohort"][key] for key in ("stays", "patients")}})
    return score_lines(metrics)


def _is_estimate(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value and "low" in value
