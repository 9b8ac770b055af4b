"""Trace every summary of a corpus to its sources, and flag what differs from the chart."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from clinray.errors import InputError
from clinray.options.provenance import ProvenanceOptions
from clinray.pipelines.provenance.corpus import Piece, gather_corpus, select
from clinray.pipelines.provenance.inputs import build_encoder, check_encoder, read_headings, sample_notes
from clinray.pipelines.provenance.known_links import KnownLinks, find_links, gather_links, is_the_authors
from clinray.pipelines.provenance.metrics import for_tracking, measure
from clinray.pipelines.provenance.results import Results
from clinray.pipelines.provenance.shard import trace_shard
from clinray.pipelines.provenance.tracer import Tracer
from clinray.pipelines.runtime.job import Launch
from clinray.provenance.copy_forward import find_templates
from clinray.provenance.evaluation.evaluator import Evaluator
from clinray.provenance.evaluation.gold import read_gold
from clinray.provenance.evaluation.similarity import bert_scores
from clinray.records.hashes import unpack
from clinray.report.provenance.closing import closing_lines
from clinray.report.provenance.whole import write_report
from clinray.text.clinical.lexicon import load_lexicon

if TYPE_CHECKING:
    from clinray.steps.steps import Step

_MEASURED = 200  # admissions whose predicted links get ROUGE, BLEU and the rest, which are slower than linking
_TEMPLATE_BYTES = 32 << 20
_PUBLISHED = ("matches", "flags", "copies", "event_notes", "skipped")


def run(options: ProvenanceOptions) -> None:
    with Launch("provenance", options) as launch:
        selection, links = select(launch.source, options), find_links(launch.source, options)
        asked, encoder = selection.admissions, options.encoder_for(options.method)
        annotated = read_gold(launch.source, options.gold) if links and is_the_authors(links) else None
        if annotated and asked is None and selection.drafts is None:
            selection = replace(selection, admissions=annotated.admissions)
        added_headings, lexicon = read_headings(options), load_lexicon(options.lexicon)
        headings = lexicon.headings(added_headings)
        check_encoder(encoder)
        if options.bertscore:
            bert_scores([], options.bertscore, gpu=False)
        job = launch.begin(also_reads=launch.source.event_files())
        runner, tracker = job.runner, launch.track(job)

        corpus, drafts = gather_corpus(job, selection, encoder)
        shards = corpus.shards
        gold = gather_links(runner, job.source, options.gold, shards.count, asked) if links else KnownLinks()
        get_encoder, gpus = build_encoder(runner, shards, encoder, options.device, options.seed)
        gpus = gpus or (runner.cluster.gpus_for(options.device) if options.bertscore else 0)
        tracer = Tracer(
            method=options.method,
            settings=options.method_settings(),
            encoder=get_encoder,
            added_headings=added_headings,
            lexicon=lexicon,
            templates=find_templates(sample_notes(shards, _TEMPLATE_BYTES), headings),
            flags=not options.no_flags,
            drafted=drafts is not None,
            only_summaries=annotated.rows["summary_note_id"].unique() if annotated else None,
        )
        evaluator = Evaluator(
            tuned_on=unpack(options.tuned_on),
            by_flow=options.method == "dsprov",
            bertscore=options.bertscore,
            gpu=bool(gpus),
            measured=math.ceil(_MEASURED / shards.count),
            measured_gold=gold.measured,
        )

        def trace(number: int, step: "Step") -> None:
            charts = corpus.read(Piece(number))
            step.finish(trace_shard(charts, gold.rows.read(number), tracer, evaluator), {"dropped": charts.dropped})

        job.say(f"Tracing with {options.method}")
        steps = runner.map("tracing", shards.count, trace, gpus=gpus)
        job.say("Writing the report")
        results = Results(job, options, corpus, drafts, {Piece(number): step for number, step in enumerate(steps)})
        metrics = _metrics(results, options, gold.between_notes)
        results.write(_PUBLISHED, metrics)
        review, pages = results.leading("review", results.flag_counts), results.pages(headings)
        about: dict[str, Any] = {"source": job.source.name, "encoder": encoder, "audited": tracer.flags}
        write_report(job.results / "report.html", metrics, results.summaries, review, pages, **about)
        tracker.metrics(for_tracking(metrics))
        top_match = bool(options.gold) or options.method == "dsprov"
        job.finish(closing_lines(metrics, audited=tracer.flags, top_match=top_match), tracker)


def _metrics(results: Results, options: ProvenanceOptions, gold_links: int) -> dict[str, Any]:
    metrics: dict[str, Any] = {"method": options.method, "synthetic": results.job.source.synthetic}
    metrics |= measure(results.summaries, (step.table("tallies") for step in results.steps), options.seed)
    metrics |= results.left_out()
    if gold_links:
        if options.gold and "gold" not in metrics:
            raise InputError("no link in --gold lies within the data's notes; check its admission and note ids")
        metrics["gold"] = {"links": gold_links, "links_in_data": 0, "links_scored": 0} | metrics.get("gold", {})
    return metrics
