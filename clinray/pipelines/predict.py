"""Score stays with a saved model, under the window and rules that it was trained with."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.api.prediction import load_model
from clinray.errors import InputError
from clinray.options.risk import PredictOptions
from clinray.pipelines.experiment import publish_scores, write_predictions
from clinray.pipelines.job import Job
from clinray.pipelines.study import Study
from clinray.records.marks import unpack
from clinray.report.risk.patients import readable, write_patient_page
from clinray.risk.corpus import Corpus
from clinray.risk.evidence import evidence_of
from clinray.risk.model import Model
from clinray.risk.settings import MODELS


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
        predictor.check_categories(corpus)
        predictions = model.predictions(corpus, options.seed)
        write_predictions(study, predictions, model.name)
        unknown = model.unknown_word_share(corpus)
        job.tracker.metrics({"unknown_word_share": unknown})
        closing = [f"Scored {study.headline()}", f"{unknown:.1%} of their words are unknown to the model"]
        if model.about["synthetic"] and not job.source.synthetic:
            closing.insert(0, "SYNTHETIC MODEL: it learnt from made-up patients, so these probabilities mean nothing.")
        facts = {"unknown_word_share": unknown, "synthetic": job.source.synthetic or model.about["synthetic"]}
        shown, evidence = _write_evidence(study, model, readable(predictions))

        # A patient counts as seen if the model learnt from any of their stays, which is told from the notes alone.
        stays = study.stays
        is_seen = np.isin(stays["digest"].to_numpy(), unpack(model.about["seen"]))
        seen = pc.is_in(stays["patient_id"], stays["patient_id"].filter(is_seen).combine_chunks())
        known = stays["label"].is_valid()
        scored = np.asarray(pc.and_not(known, seen))
        if left_out := pc.sum(pc.and_(known, seen)).as_py():
            closing.append(f"{left_out:,} stays of patients that the model learnt from are left out of the scores")
        if scored.any():
            study.split = "External validation, on patients that the model did not learn from"
            study.stays = study.flow.drop(stays, pc.invert(known), "Outcome unknown")
            study.stays = study.flow.drop(study.stays, seen.filter(known), "Patient was seen in training")
            models = {model.name: model}
            closing += [
                "",
                *publish_scores(
                    study, predictions.filter(scored), model.classes, corpus.take(scored), models, {}, facts
                ),
            ]
            # The scores hold no patient's data, so they get a page that can be passed on.
            facts["validation"] = (job.results / "report.html").rename(job.results / "validation.html").name
        facts["source"] = study.description()["source"]
        write_patient_page(job.results / "report.html", model, predictions, shown, evidence, facts)
        job.finish(closing)


def _write_evidence(study: Study, model: Model, shown: pa.Array) -> tuple[Corpus, pa.Table]:
    """Write evidence.parquet, with one shard's text in memory at a time. Returns the `shown` stays and the table."""
    study.job.say("Finding the evidence" if model.gives_evidence else f"{model.name} gives no evidence")
    kept, spans = [], []
    for notes in filter(len, study.notes()):
        shard = Corpus.from_notes(pa.table({"stay_id": notes["stay_id"].unique()}), notes, keep_text=True)
        spans.append(evidence_of(model, shard))
        kept.append(shard.take(np.asarray(pc.is_in(shard.stays["stay_id"], shown))))
    evidence = pa.concat_tables(spans).sort_by("stay_id")
    pq.write_table(evidence, study.job.results / "evidence.parquet")
    return Corpus.concatenate(kept), evidence
