"""Score stays with a saved model, under the window and rules that it was trained with."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.api.prediction import load_model
from clinray.errors import InputError
from clinray.options.risk import PredictOptions
from clinray.pipelines.risk.results import publish_scores, write_predictions
from clinray.pipelines.runtime.job import Job, Launch
from clinray.pipelines.runtime.tracking import Tracker
from clinray.records.columns import look_up, with_column
from clinray.records.files.storage import Location
from clinray.report.risk.patients import readable, write_patient_page
from clinray.report.risk.read import WhatWasRead
from clinray.report.shelf import write_shelf
from clinray.risk.cohort.eligibility import with_plain_ids
from clinray.risk.drivers import strongest_drivers
from clinray.risk.evidence import EVIDENCE
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import as_matrix
from clinray.risk.recalibration import recalibrated
from clinray.risk.seen import remember, was_seen
from clinray.risk.settings import MODELS
from clinray.studies.planning import plan_study
from clinray.studies.scoring import UNKNOWN_EVENTS, UNKNOWN_WORDS, Scoring
from clinray.studies.study import Study
from clinray.studies.tokenising import Tokenised, tokenise

_VALIDATION = "validation.html"
_SAMPLE = 100  # stays, of which one is drawn


def run(options: PredictOptions) -> None:
    model = (predictor := load_model(options.model)).model
    with Launch("predict", options, model.about.get("mappings")) as launch:
        study = plan_study(launch.source, options, {MODELS[model.name].reads}, trained_for=model.question)
        if model.about["own_times"] and not study.own_times:
            raise InputError(
                "the model was trained at given prediction times; give each new stay one, in stays or with --labels"
            )
        labels = model.outcome.as_trained(study.stays["label"], of_deaths=model.question.task == "mortality")
        study = replace(study, stays=with_column(study.stays, "label", labels))
        job = launch.begin()
        tracker, tokenised = launch.track(job), _score(job, study, model, options)
        tallies = [step.table("categories") for step in tokenised.steps]
        predictor.check_categories(tallies, "map them with --category OURS=THEIRS, where OURS is")
        study, ids, counts = tokenised.study, tokenised.study.stays["stay_id"], tokenised.counts()
        if numbers := model.scorer.numbers:
            numbers.check(study.stays, tokenised.events_of(ids))
        if counts[UNKNOWN_EVENTS]:
            study.flow.other["Events of a variable or unit that the model does not know"] = counts[UNKNOWN_EVENTS]
        seen = was_seen(model.about, study.stays, by_id=study.names_patients and not options.other_hospital)
        predictions, others, factor = _in_order(tokenised, "predictions"), [], 1.0
        if options.recalibrate:
            others = [with_column(predictions, "model", pa.repeat(f"{model.name}, as trained", len(ids)))]
            model, predictions, factor = _recalibrate(job, tokenised, model, seen)
        predictions = predictions.append_column("seen_in_training", pa.array(seen))
        write_predictions(job.results, study, predictions, model.name)
        with pq.ParquetWriter(
            job.results / "evidence.parquet", with_plain_ids(EVIDENCE.empty_table(), study.stays).schema
        ) as writer:
            for step in tokenised.steps:
                writer.write_table(with_plain_ids(_scaled(step.table("evidence"), factor), study.stays))

        unknown = counts[UNKNOWN_WORDS] / pc.sum(study.stays["words"]).as_py()
        tracker.metrics({"unknown_word_share": unknown})
        closing = [*study.left_out_lines(), f"Scored {study.headline()}"]
        closing.append(f"{unknown:.1%} of their words are unknown to the model")
        if model.about["synthetic"] and not job.source.synthetic:
            closing.insert(0, "SYNTHETIC MODEL: it learnt from made-up patients, so these probabilities mean nothing.")
        facts = {"unknown_word_share": unknown, "synthetic": job.source.synthetic or model.about["synthetic"]}
        validated = replace(tokenised, study=replace(study, split=_whose(model, study, options)))
        closing += _validate(job, tracker, validated, model, predictions, others, facts)
        if (job.results / _VALIDATION).exists():
            facts["validation"] = _VALIDATION
        facts |= {"factor": factor, "tallied": len(ids)}
        facts["shelf"] = write_shelf(job.results / "stays", (step.table("shelf") for step in tokenised.steps))
        shown = readable(model.outcome, predictions)
        evidence = pa.concat_tables(tokenised.rows("evidence", shown))
        drivers = strongest_drivers((_scaled(step.table("drivers"), factor) for step in tokenised.steps), len(ids))
        corpus = tokenised.reading(shown)[0]
        write_patient_page(
            job.results / "report.html", model, predictions, corpus, evidence, drivers, study.description() | facts
        )
        job.finish(closing, tracker)


def _in_order(tokenised: Tokenised, name: str) -> pa.Table:
    ids = tokenised.study.stays["stay_id"]
    return look_up(ids, pa.concat_tables(tokenised.rows(name, ids)), "stay_id")


def _scaled(rows: pa.Table, factor: float) -> pa.Table:
    return with_column(rows, "weight", pc.multiply(rows["weight"], factor))


def _recalibrate(job: Job, tokenised: Tokenised, model: Model, seen: np.ndarray) -> tuple[Model, pa.Table, float]:
    """Write the new model/. It has now learnt from these patients too, and will not be scored on them."""
    stays = tokenised.study.stays
    outputs, known = (
        as_matrix(_in_order(tokenised, "outputs")["outputs"], model.outcome.outputs),
        np.asarray(stays["label"].is_valid()) & ~seen,
    )
    model, predictions, factor = recalibrated(model, stays, outputs, known, job.options.seed)
    model = replace(
        model, about=model.about | remember(stays.filter(known), tokenised.study.names_patients, model.about)
    )
    model.save(Location.of(job.results / "model"))
    return model, look_up(stays["stay_id"], predictions, "stay_id"), factor


def _score(job: Job, study: Study, model: Model, options: PredictOptions) -> Tokenised:
    entry, runner = MODELS[model.name], job.runner
    gpus = runner.cluster.gpus_for(options.device) if entry.neural else 0
    # Reading the notes is most of the work for any other model, and a few GPUs would hold that back.
    gpus = gpus if model.reads == "text" or options.device == "gpu" else 0
    job.say("Predicting, " + ("with evidence" if model.gives_evidence else f"for which {model.name} gives no evidence"))
    model.save(saved := runner.work / "model")  # Only the driver need see --model.
    scoring = Scoring(saved, "cuda" if gpus else "cpu", options.seed, options.recalibrate)
    return tokenise(runner, job.source, study, {entry.reads, "text"}, model.lexicon, scoring, gpus, predicts=True)


def _validate(
    job: Job,
    tracker: Tracker,
    tokenised: Tokenised,
    model: Model,
    predictions: pa.Table,
    others: list[pa.Table],
    facts: dict[str, Any],
) -> list[str]:
    """Score the stays with known outcomes, if there are any, in validation.html. Returns lines to print."""
    study, seen = tokenised.study, predictions["seen_in_training"]
    known, lines = study.stays["label"].is_valid(), []
    if left_out := pc.sum(pc.and_(known, seen)).as_py():
        lines.append(f"{left_out:,} stays of patients that the model learnt from are left out of the scores")
    if not (scored := np.asarray(pc.and_not(known, seen))).any():
        return lines
    study = study.without(pc.invert(known), "Outcome unknown")
    study = study.without(seen.filter(known), "Patient was seen in training")
    ids, capped = study.stays["stay_id"], tokenised.counts()
    del capped[UNKNOWN_WORDS], capped[UNKNOWN_EVENTS]
    sizes = pa.concat_tables(tokenised.rows("sizes", ids))
    read = WhatWasRead(study.stays, sizes, tokenised.reading(ids[:_SAMPLE])[0], {model.name: dict(capped)})
    rows = pa.concat_tables(own.filter(scored) for own in [predictions.drop_columns("seen_in_training"), *others])
    scores = publish_scores(job, tracker, study, model.outcome, rows, read, {model.name: model}, {}, facts)
    # The scores hold no patient's data, so they get a page that can be passed on.
    (job.results / "report.html").rename(job.results / _VALIDATION)
    return [*lines, study.split, "", *scores]


def _whose(model: Model, study: Study, options: PredictOptions) -> str:
    """What can be claimed of the patients who are scored."""
    if options.recalibrate:
        return "Recalibrated to these patients, and scored in five folds of them"
    if options.other_hospital:
        return "External validation, on another hospital's patients"
    if "patients" in model.about and study.names_patients:
        return "Validation on patients that the model did not learn from"
    return (
        "Validation on notes that the model did not learn from; without ids to compare, its patients may be among them"
    )
