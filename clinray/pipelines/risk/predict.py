"""Score stays with a saved model, under the window and rules that it was trained with."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.api.prediction import load_model
from clinray.errors import InputError
from clinray.options.risk import PredictOptions
from clinray.pipelines.risk.experiment import publish_scores, write_predictions
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.job import Job
from clinray.records.columns import look_up
from clinray.records.hashes import unpack
from clinray.report.risk.patients import readable, write_patient_page
from clinray.risk.evidence import evidence_of
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.settings import MODELS

_VALIDATION = "validation.html"


def run(options: PredictOptions) -> None:
    with Job("predict", options) as job:
        predictor = load_model(options.model)
        model = predictor.model
        study = Study.plan(job, {MODELS[model.name].reads}, trained_for=predictor.question)
        if model.about["own_times"] and not study.own_times:
            raise InputError(
                "the model was trained at given prediction times; give each new stay one, in stays or with --labels"
            )
        if not set(map(str, study.classes)) <= set(map(str, model.classes)):
            raise InputError("the data has labels that the model was not trained on; spell them alike, or remove them")
        job.begin()
        study.read_notes(keep_notes=True)
        corpus = study.corpus()
        predictor.check_categories(corpus, "map them with --category OURS=THEIRS, where OURS is")
        predictions, evidence = _score(study, model, corpus)
        write_predictions(study, predictions, model.name)
        pq.write_table(evidence, job.results / "evidence.parquet")
        unknown = model.unknown_word_share(corpus)
        job.tracker.metrics({"unknown_word_share": unknown})
        closing = [f"Scored {study.headline()}", f"{unknown:.1%} of their words are unknown to the model"]
        if model.about["synthetic"] and not job.source.synthetic:
            closing.insert(0, "SYNTHETIC MODEL: it learnt from made-up patients, so these probabilities mean nothing.")
        facts = {"unknown_word_share": unknown, "synthetic": job.source.synthetic or model.about["synthetic"]}
        shown = _with_text(study, readable(predictions))
        closing += _validate(study, model, corpus, predictions, facts)
        if (job.results / _VALIDATION).exists():
            facts["validation"] = _VALIDATION
        description = study.description()
        facts |= {name: description[name] for name in ("source", "notes_read")}
        write_patient_page(job.results / "report.html", model, predictions, shown, evidence, facts)
        job.finish(closing)


def _score(study: Study, model: Model, corpus: Corpus) -> tuple[pa.Table, pa.Table]:
    """The predictions, in the corpus's order, and their evidence."""
    job = study.job
    job.say("Predicting, " + ("with evidence" if model.gives_evidence else f"for which {model.name} gives no evidence"))
    saved, seed = job.work / "model", job.options.seed
    model.save(saved)  # Only the driver need see --model.

    def score_shard(shard: Corpus) -> dict[str, pa.Table]:
        model = Model.load(saved)
        return {"predictions": model.predictions(shard, seed), "evidence": evidence_of(model, shard)}

    steps = study.map_corpora("predicting", corpus, score_shard)
    predictions, evidence = (
        pa.concat_tables(step.table(name) for step in steps) for name in ("predictions", "evidence")
    )
    return look_up(corpus.stays["stay_id"], predictions, "stay_id"), evidence.sort_by("stay_id")


def _validate(study: Study, model: Model, corpus: Corpus, predictions: pa.Table, facts: dict[str, Any]) -> list[str]:
    """Score the stays with known outcomes, if there are any, in validation.html. Returns lines to print."""
    # A patient counts as seen if the model learnt from any of their stays, which is told from the notes alone.
    stays, results = study.stays, study.job.results
    is_seen = np.isin(stays["digest"].to_numpy(), unpack(model.about["seen"]))
    seen = pc.is_in(stays["patient_id"], stays["patient_id"].filter(is_seen).combine_chunks())
    known, lines = stays["label"].is_valid(), []
    if left_out := pc.sum(pc.and_(known, seen)).as_py():
        lines.append(f"{left_out:,} stays of patients that the model learnt from are left out of the scores")
    if not (scored := np.asarray(pc.and_not(known, seen))).any():
        return lines
    study.split = "External validation, on patients that the model did not learn from"
    study.stays = study.flow.drop(stays, pc.invert(known), "Outcome unknown")
    study.stays = study.flow.drop(study.stays, seen.filter(known), "Patient was seen in training")
    models = {model.name: model}
    scores = publish_scores(study, predictions.filter(scored), model.classes, corpus.take(scored), models, {}, facts)
    # The scores hold no patient's data, so they get a page that can be passed on.
    (results / "report.html").rename(results / _VALIDATION)
    return [*lines, "", *scores]


def _with_text(study: Study, ids: pa.Array) -> Corpus:
    notes = pa.concat_tables(block.filter(pc.field("stay_id").isin(ids)) for block in study.notes())
    return Corpus.from_notes(pa.table({"stay_id": notes["stay_id"].unique()}), notes, keep_text=True)
