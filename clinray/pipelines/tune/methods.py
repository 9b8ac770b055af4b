"""Tuning a provenance method: half of the annotated admissions choose the settings, and the other half scores them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.options.tune import TuneOptions
from clinray.pipelines.provenance.inputs import (
    SHARD_BYTES,
    build_encoder,
    check_encoder,
    only_admissions,
    read_headings,
)
from clinray.pipelines.runtime.job import Launch
from clinray.provenance.chart import by_admission
from clinray.provenance.evaluation.gold import distinct_links, of_annotated, read_gold, within
from clinray.provenance.settings import DEFAULT_METHOD
from clinray.records.hashes import hashes_of, pack, unpack
from clinray.records.schema import is_summary
from clinray.risk.cohort.splits import stratified_parts
from clinray.settings import Settings
from clinray.text.clinical.lexicon import Lexicon, load_lexicon

if TYPE_CHECKING:
    import ray

    from clinray.provenance.methods import Prepared
    from clinray.steps.shards import Shards


class ProvenanceTuning:
    metric = "validation link F1"
    gpus = 0  # Only embedding needs one, and that is done before the first trial.

    def __init__(self, launch: Launch, options: TuneOptions) -> None:
        method = options.search_space.name
        gold = read_gold(launch.source, options.gold)
        headings, encoder = read_headings(options), options.encoder_for(method)
        lexicon = load_lexicon(options.lexicon)
        if gold is None:
            raise InputError(f"tuning {method} needs known links; add --gold FILE, or a matches table to the folder")
        check_encoder(encoder)
        self.job = job = launch.begin()
        self.tracker = launch.track(job)
        import ray

        from clinray.pipelines.runtime.cluster import users_errors
        from clinray.steps.shards import gather, map_shards

        shards = gather(job.runner, job.source, only_admissions(gold.admissions, encoder), shard_bytes=SHARD_BYTES)
        shards.check_mapped_categories()
        steps = map_shards(job.runner, "splitting", shards, partial(_annotated, gold.rows))
        admissions, links = (pa.concat_tables(step.table(name) for step in steps) for name in ("admissions", "links"))
        earlier = unpack(options.tuned_on)
        hashes = hashes_of(admissions["admission_id"].to_pylist())
        chooses = (
            (stratified_parts(admissions, 2, options.seed, "tune") == 0) | np.isin(hashes, earlier)
            if len(hashes)
            else hashes
        )
        if chooses.all() or not chooses.any():
            raise InputError("tuning needs known links in the notes of at least two patients; check --gold")
        self.tuned_on = pack(np.concatenate([hashes[chooses], earlier]))
        split = f"{chooses.sum():,} admissions chose the settings, and {(~chooses).sum():,} were held out"
        self.description = {
            "source": job.source.name,
            "synthetic": job.source.synthetic,
            "split": split,
        }
        job.say(split)

        get_encoder, gpus = build_encoder(job.runner, shards, encoder, options.device, options.seed)
        task = ray.remote(num_gpus=gpus, max_retries=10)(_prepare)
        work = ray.put((shards, method, get_encoder, headings, lexicon))

        def half(rows: np.ndarray) -> _Half:
            ids = admissions["admission_id"].filter(rows).combine_chunks()
            prepared = tuple(task.remote(work, number, ids) for number in range(shards.count))
            return _Half(prepared, links.filter(pc.field("admission_id").isin(ids)), options.defaults)

        self.objective, self._held_out = half(chooses), half(~chooses)
        with users_errors():  # before the trials take every CPU
            for prepared in self.objective.prepared + self._held_out.prepared:
                ray.get(prepared)
            if method == DEFAULT_METHOD:
                job.say("Fitting the scorer to the known links")
                self.objective = replace(self.objective, weights=ray.get(ray.remote(_refit).remote(self.objective)))

    def completed(self, settings: Settings) -> Settings:
        return self.objective.completed(settings)

    def held_out(self, settings: dict[str, Settings]) -> dict[str, Any]:
        from clinray.provenance.evaluation.scores import character_scores, link_scores

        half, scores = self._held_out, {}
        for label, values in settings.items():
            found = link_scores(links := half.links(values), gold := distinct_links(half.gold)) | character_scores(
                links, gold
            )
            scores[label] = {name: {"value": found[name]} for name in found if name.startswith("link") or "f1" in name}
        return scores


@dataclass(frozen=True)
class _Half:
    prepared: tuple["ray.ObjectRef", ...]  # tokens, embeddings and flows, which no setting changes
    gold: pa.Table
    defaults: Settings
    weights: dict[str, float] | None = None  # the cascade's, fitted to this half

    def completed(self, settings: Settings) -> Settings:
        """Every trial but that of the defaults has the fitted weights."""
        fitted = self.weights and settings != self.defaults
        return settings.model_copy(update={"weights": self.weights}) if fitted else settings

    def links(self, settings: Settings) -> pa.Table:
        from clinray.provenance.methods import link

        return of_annotated(
            pa.concat_tables(link(admission, settings) for admission in _fetched(self.prepared)), self.gold
        )

    def __call__(self, settings: Settings, report: Callable[[dict[str, float]], None]) -> dict[str, float]:
        from clinray.provenance.evaluation.scores import link_scores

        scores = link_scores(self.links(self.completed(settings)), distinct_links(self.gold))
        return {"score": scores["link_f1"], "precision": scores["link_precision"], "recall": scores["link_recall"]}


@lru_cache(maxsize=1)
def _fetched(prepared: tuple["ray.ObjectRef", ...]) -> list["Prepared"]:
    """Once in each worker, for all its trials."""
    import ray

    return [admission for shard in ray.get(list(prepared)) for admission in shard]


def _refit(half: _Half) -> dict[str, float]:
    from clinray.provenance.cascade.learning import refit

    return refit((evidence for admission in _fetched(half.prepared) for evidence in admission.evidence), half.gold)


def _each_admission(notes: pa.Table, ids: pa.Array) -> Iterable[pa.Table]:
    return by_admission(notes.filter(pc.field("admission_id").isin(ids))).values()


def _annotated(gold: pa.Table, notes: pa.Table) -> dict[str, pa.Table]:
    """A shard's known links, and its annotated admissions with what keeps them on one side: their patient, and a
    digest of the sources, since several summaries may have been written from the same ones."""
    links, rows = within(gold, notes), []
    for own in _each_admission(notes, links["admission_id"].unique()):
        sources = sorted(own["text"].filter(pc.invert(is_summary(own["category"]))).to_pylist())
        admission, patient = own["admission_id"][0].as_py(), own["patient_id"][0].as_py()
        digest = hashes_of(["\0".join(sources)])[0]
        rows.append({"admission_id": admission, "patient_id": patient or admission, "digest": digest, "label": 0})
    schema = pa.schema(
        {"admission_id": pa.string(), "patient_id": pa.string(), "digest": pa.uint64(), "label": pa.int8()}
    )
    return {"links": links, "admissions": pa.Table.from_pylist(rows, schema)}


def _prepare(
    work: tuple["Shards", str, Callable[[], Any], str, Lexicon], number: int, ids: pa.Array
) -> list["Prepared"]:
    from clinray.provenance.methods import prepare

    shards, method, get_encoder, headings, lexicon = work
    admissions = _each_admission(shards.charts(number), ids)
    return [prepare(notes, method, get_encoder(), headings, lexicon) for notes in admissions]
