"""Trace every summary of a corpus to its sources, and flag what differs from the chart."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinray.auditing.drafts import read_drafts
from clinray.auditing.summaries import ranked
from clinray.errors import InputError
from clinray.options.provenance import ProvenanceOptions
from clinray.pipelines.provenance.inputs import (
    SHARD_BYTES,
    build_encoder,
    check_encoder,
    gather_events,
    only_admissions,
    read_headings,
    sample_notes,
)
from clinray.pipelines.provenance.metrics import measure
from clinray.pipelines.provenance.shard import SCHEMAS, Selection, trace_shard
from clinray.pipelines.provenance.tracer import Tracer
from clinray.pipelines.runtime.job import Job, Launch
from clinray.provenance.copy_forward import find_templates
from clinray.provenance.evaluation.evaluator import Evaluator
from clinray.provenance.evaluation.gold import read_gold
from clinray.provenance.evaluation.similarity import bert_scores
from clinray.records.categories import listing
from clinray.records.files.storage import Location
from clinray.records.hashes import unpack
from clinray.records.schema import EVENTS
from clinray.records.sources.source import Source
from clinray.report.provenance.closing import closing_lines
from clinray.report.provenance.pages import Pages
from clinray.report.provenance.review import review_list, write_review
from clinray.report.provenance.whole import write_report
from clinray.text.segment.sections import headings

if TYPE_CHECKING:
    from clinray.pipelines.runtime.shards import Shards
    from clinray.pipelines.runtime.steps import Step

_MEASURED = 200  # admissions whose predicted links get ROUGE, BLEU and the rest, which are slower than linking
_MEASURED_PAIRS = 1000  # of notes with gold links, for the same and for Table 5
_TEMPLATE_BYTES = 32 << 20
_PUBLISHED = ("matches", "flags", "copies", "event_notes", "skipped")


def run(options: ProvenanceOptions) -> None:
    with Launch("provenance", options) as launch:
        selection, encoder = _select(launch.source, options), options.encoder_for(options.method)
        added_headings, gold = read_headings(options), selection.gold
        check_encoder(encoder)
        if options.bertscore:
            bert_scores([], options.bertscore, gpu=False)
        job = launch.begin(also_reads=launch.source.event_files())
        runner, tracker = job.runner, launch.track(job)
        from clinray.pipelines.runtime.shards import gather, read_slices

        shards = gather(runner, job.source, only_admissions(selection.admissions, encoder), shard_bytes=SHARD_BYTES)
        shards.check_mapped_categories()
        _check_summaries(job, selection, shards)
        events = gather_events(runner, job.source, shards.count, selection.admissions)
        get_encoder, gpus = build_encoder(runner, shards, encoder, options.device, options.seed)
        gpus = gpus or (runner.cluster.gpus_for(options.device) if options.bertscore else 0)
        tracer = Tracer(
            method=options.method,
            settings=options.method_settings(),
            encoder=get_encoder,
            added_headings=added_headings,
            templates=find_templates(sample_notes(shards, _TEMPLATE_BYTES), headings(added_headings)),
            flags=not options.no_flags,
            drafted=selection.drafts is not None,
            only_summaries=gold.rows["summary_note_id"].unique() if gold and gold.only_annotated else None,
        )
        evaluator = Evaluator(
            tuned_on=unpack(options.tuned_on),
            by_flow=options.method == "dsprov",
            bertscore=options.bertscore,
            gpu=bool(gpus),
            measured=math.ceil(_MEASURED / shards.count),
            measured_gold=gold.sample(_MEASURED_PAIRS) if gold else None,
        )

        def trace(number: int, step: "Step") -> None:
            notes, listed = shards.charts(number, dropped := Counter[str]()), read_slices(events.files, number, EVENTS)
            step.finish(trace_shard(notes, listed, selection, tracer, evaluator), dropped)

        job.say(f"Tracing with {options.method}")
        steps = runner.map("tracing", shards.count, trace, gpus=gpus)
        job.say("Writing the report")
        notes = sum((Counter(step.facts) for step in steps), shards.dropped)
        left_out = {"notes": dict(notes.most_common()), "other": dict(job.source.left_out() + events.left_out)}
        metrics = _publish(job, options, selection, added_headings, shards, steps, left_out)
        # Categories and groups are the user's own words, so they stay out of MLflow.
        tracker.metrics(
            {name: value for name, value in metrics.items() if name not in ("tables", "copies", "groups", "left_out")}
        )
        top_match = bool(options.gold) or options.method == "dsprov"
        job.finish(closing_lines(metrics, audited=tracer.flags, top_match=top_match), tracker)


def _select(source: Source, options: ProvenanceOptions) -> Selection:
    drafts = read_drafts(Location.of(options.summaries), source.reader) if options.summaries else None
    gold = read_gold(source, options.gold) if options.gold or drafts is None else None
    admissions = None
    if options.admissions:
        admissions = pa.array([name.strip() for name in options.admissions.split(",") if name.strip()], pa.string())
    elif drafts is not None:
        admissions = drafts["admission_id"].unique()
    elif gold and gold.only_annotated:
        admissions = gold.admissions
    if options.admissions:
        asked = pc.field("admission_id").isin(admissions)
        drafts, gold = drafts and drafts.filter(asked), gold and replace(gold, rows=gold.rows.filter(asked))
    return Selection(admissions, drafts, gold)


def _check_summaries(job: Job, selection: Selection, shards: "Shards") -> None:
    """Under another name, the chart's own summary would not be traced, or would vouch for a draft that repeats it."""
    remedy = 'name their category, as in --category "Discharge summary=DS"'
    if shards.has_summaries or not shards.categories:
        return
    if selection.drafts is None and selection.admissions is None:
        raise InputError(f"no note is a discharge summary (there are {listing(shards.categories)}); {remedy}")
    if selection.drafts is not None:
        job.say(f"All of these are sources: {listing(shards.categories)}. If some are discharge summaries, {remedy}")


def _publish(
    job: Job,
    options: ProvenanceOptions,
    selection: Selection,
    added_headings: str,
    shards: "Shards",
    steps: Sequence["Step"],
    left_out: dict[str, dict[str, int]],
) -> dict[str, Any]:
    from clinray.pipelines.runtime.reading import shard_of

    def whole(name: str) -> pa.Table:
        return pa.concat_tables(step.table(name) for step in steps)

    summaries, skipped = ranked(whole("summaries"), selection.drafts), whole("skipped")
    metrics = measure(summaries, whole("tallies"), whole("gold"), whole("scored"), options.seed)
    metrics = {
        "method": options.method,
        "synthetic": job.source.synthetic,
        **metrics,
        "skipped_admissions": len(skipped),
        "left_out": left_out,
    }
    metrics |= _left_out(options, selection, summaries, skipped, metrics)
    for name in _PUBLISHED:
        with pq.ParquetWriter(job.results / f"{name}.parquet", SCHEMAS[name], write_statistics=False) as writer:
            for step in steps:
                writer.write_table(step.table(name))
    pq.write_table(summaries, job.results / "summaries.parquet")
    (job.results / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False) + "\n")

    review = review_list(whole("flags"), whole("excerpts"), summaries)
    write_review(review, job.results / "flags.csv")
    pages = Pages(summaries, bool(options.admissions))
    for number in sorted({shard_of(admission, shards.count) for admission in pages.wanted}):
        tables = {name: steps[number].table(name) for name in ("matches", "flags", "copies", "event_notes")}
        pages.add(selection.of(shards.charts(number)), tables, headings(added_headings))
    about: dict[str, Any] = {
        "source": job.source.name,
        "encoder": options.encoder_for(options.method),
        "audited": not options.no_flags,
    }
    write_report(job.results / "report.html", metrics, summaries, review, pages.finished(), **about)

    return metrics


def _left_out(
    options: ProvenanceOptions, selection: Selection, summaries: pa.Table, skipped: pa.Table, metrics: dict[str, Any]
) -> dict[str, Any]:
    """Count what was given but not found in the data, and refuse a run that has nothing to show."""
    if not len(summaries):
        if len(skipped):
            raise InputError(f"every admission failed, the first with: {skipped['reason'][0]}")
        given = [f"--{name}" for name in ("admissions", "summaries", "gold") if getattr(options, name)]
        if selection.admissions is None:
            raise InputError("no note belongs to an admission; check the admission_id column")
        raise InputError(f"no admission in {given[0]} has both notes and a summary in the data; check its ids")
    counts: dict[str, Any] = {}
    if options.admissions and selection.admissions is not None:
        counts["admissions_not_found"] = len(selection.admissions.unique()) - metrics["admissions"] - len(skipped)
    if selection.drafts is not None:
        failed = pc.sum(
            pc.is_in(selection.drafts["admission_id"], skipped["admission_id"].unique()), min_count=0
        ).as_py()
        counts["drafts_without_a_chart"] = len(selection.drafts) - len(summaries) - failed
    if selection.gold and (between_notes := selection.gold.between_notes()):
        if options.gold and "gold" not in metrics:
            raise InputError("no link in --gold lies within the data's notes; check its admission and note ids")
        counts["gold"] = {"links": between_notes, "links_in_data": 0, "links_scored": 0} | metrics.get("gold", {})
    return counts
