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
from clinray.pipelines.risk.planning import plan_study
from clinray.pipelines.risk.results import publish_scores, write_predictions
from clinray.pipelines.risk.study import Study
from clinray.pipelines.risk.tokenising import Tokenised, tokenise
from clinray.pipelines.runtime.job import Job, Launch
from clinray.pipelines.runtime.steps import Runner, Step
from clinray.pipelines.runtime.tracking import Tracker
from clinray.records.columns import look_up
from clinray.records.hashes import unpack
from clinray.report.risk.patients import readable, write_patient_page
from clinray.risk.evidence import evidence_of
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.settings import MODELS

_VALIDATION = "validation.html"


def run(options: PredictOptions) -> None:
    with Launch("predict", options) as launch:
        predictor = load_model(options.model)
        model = predictor.model
        study = plan_study(launch.source, options, reads := {MODELS[model.name].reads}, trained_for=model.question)
        if model.about["own_times"] and not study.own_times:
            raise InputError(
                "the model was trained at given prediction times; give each new stay one, in stays or with --labels"
            )
        if not set(map(str, study.stays["label"].drop_null().to_pylist())) <= set(map(str, model.classes)):
            raise InputError("the data has labels that the model was not trained on; spell them alike, or remove them")
        job = launch.begin()
        tracker, tokenised = launch.track(job), tokenise(job.runner, job.source, study, {*reads, "notes"}, options.seed)
        study, corpus = tokenised.study, tokenised.corpus()
        predictor.check_categories(corpus, "map them with --category OURS=THEIRS, where OURS is")
        predictions, evidence = _score(job.runner, tokenised, model, options.seed)
        write_predictions(job.results, study, predictions, model.name)
        pq.write_table(evidence, job.results / "evidence.parquet")
        unknown = model.unknown_word_share(corpus)
        tracker.metrics({"unknown_word_share": unknown})
        closing = [f"Scored {study.headline()}", f"{unknown:.1%} of their words are unknown to the model"]
        if model.about["synthetic"] and not job.source.synthetic:
            closing.insert(0, "SYNTHETIC MODEL: it learnt from made-up patients, so these probabilities mean nothing.")
        facts = {"unknown_word_share": unknown, "synthetic": job.source.synthetic or model.about["synthetic"]}
        shown = _with_text(tokenised, readable(predictions))
        closing += _validate(job, tracker, study, model, corpus, predictions, facts)
        if (job.results / _VALIDATION).exists():
            facts["validation"] = _VALIDATION
        description = study.description()
        facts |= {name: description[name] for name in ("source", "notes_read")}
        write_patient_page(job.results / "report.html", model, predictions, shown, evidence, facts)
        job.finish(closing, tracker)


def _score(runner: Runner, tokenised: Tokenised, model: Model, seed: int) -> tuple[pa.Table, pa.Table]:
    """The predictions, in the study's order, and their evidence."""
    runner.say(
        "Predicting, " + ("with evidence" if model.gives_evidence else f"for which {model.name} gives no evidence")
    )
    model.save(saved := runner.work / "model")  # Only the driver need see --model.
    stays, events = tokenised.study.stays, tokenised.events
    shards = [step for step in tokenised.steps if len(step.table("stays"))]

    def score_shard(number: int, step: Step) -> None:
        model, notes = Model.load(saved), shards[number].table("visible")
        corpus = Corpus.from_notes(look_up(ids := notes["stay_id"].unique(), stays, "stay_id"), notes, keep_text=True)
        corpus = replace(corpus, events=None if events is None else events.filter(pc.field("stay_id").isin(ids)))
        step.finish({"predictions": model.predictions(corpus, seed), "evidence": evidence_of(model, corpus)})

    steps = runner.map("predicting", len(shards), score_shard)
    predictions, evidence = (
        pa.concat_tables(step.table(name) for step in steps) for name in ("predictions", "evidence")
    )
    return look_up(stays["stay_id"], predictions, "stay_id"), evidence.sort_by("stay_id")


def _validate(
    job: Job, tracker: Tracker, study: Study, model: Model, corpus: Corpus, predictions: pa.Table, facts: dict[str, Any]
) -> list[str]:
    """Score the stays with known outcomes, if there are any, in validation.html. Returns lines to print."""
    # A patient counts as seen if the model learnt from any of their stays, which is told from the notes alone.
    stays, results = study.stays, job.results
    is_seen = np.isin(stays["digest"].to_numpy(), unpack(model.about["seen"]))
    seen = pc.is_in(stays["patient_id"], stays["patient_id"].filter(is_seen).combine_chunks())
    known, lines = stays["label"].is_valid(), []
    if left_out := pc.sum(pc.and_(known, seen)).as_py():
        lines.append(f"{left_out:,} stays of patients that the model learnt from are left out of the scores")
    if not (scored := np.asarray(pc.and_not(known, seen))).any():
        return lines
    study = replace(study, split="External validation, on patients that the model did not learn from")
    study = study.without(pc.invert(known), "Outcome unknown").without(
        seen.filter(known), "Patient was seen in training"
    )
    models = {model.name: model}
    scores = publish_scores(job, tracker, study, predictions.filter(scored), corpus.take(scored), models, {}, facts)
    # The scores hold no patient's data, so they get a page that can be passed on.
    (results / "report.html").rename(results / _VALIDATION)
    return [*lines, "", *scores]


def _with_text(tokenised: Tokenised, ids: pa.Array) -> Corpus:
    notes = pa.concat_tables(block.filter(pc.field("stay_id").isin(ids)) for block in tokenised.notes())
    return Corpus.from_notes(pa.table({"stay_id": notes["stay_id"].unique()}), notes, keep_text=True)
