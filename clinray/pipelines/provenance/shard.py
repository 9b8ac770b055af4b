"""What the job does to a shard of admissions: notes in, tables out."""

from collections import defaultdict
from functools import partial

import pyarrow as pa

from clinray.auditing.admission import joined
from clinray.auditing.flags import FLAGS
from clinray.auditing.summaries import SUMMARIES
from clinray.pipelines.provenance.corpus import Charts
from clinray.pipelines.provenance.known_links import agreement
from clinray.pipelines.provenance.skipping import SKIPPED, skipped
from clinray.pipelines.provenance.tracer import Tracer
from clinray.provenance.chart import by_admission
from clinray.provenance.copy_forward import COPIES
from clinray.provenance.evaluation.evaluator import Evaluator
from clinray.provenance.evaluation.gold import distinct_links, within
from clinray.provenance.evaluation.paper_tables import Tally
from clinray.provenance.links import LINKS
from clinray.records.schema import NOTES
from clinray.report.provenance.review import review_list
from clinray.text.vectors.encoders import Embeddings

SCHEMAS = {
    "matches": LINKS,
    "flags": FLAGS,
    "copies": COPIES,
    "event_notes": NOTES,
    "summaries": SUMMARIES,
    "skipped": SKIPPED,
}
_TALLIES = pa.schema(dict.fromkeys(["links", "table", "group", "measure"], pa.string()) | {"value": pa.float64()})


def trace_shard(shard: Charts, gold: pa.Table, tracer: Tracer, evaluator: Evaluator) -> dict[str, pa.Table]:
    """A table for each of `SCHEMAS`, the flags as a reviewer gets them, and the sums for metrics.json."""
    encoder, gold = tracer.encoder(), within(gold, shard.notes)
    golds, listed, charts = by_admission(gold), by_admission(shard.events), by_admission(shard.notes)
    measured, tables = evaluator.sample(list(charts)), defaultdict(list)
    tallies = {"predicted": Tally(), "gold": Tally({("links", "all", "found"): len(distinct_links(gold))})}
    for admission, own in charts.items():
        embeddings, of_gold, top_matches = Embeddings(encoder) if encoder else None, Tally(), Tally()
        try:
            trace = tracer.trace(own, listed.get(admission), embeddings)
            summaries, links = trace.tables["summaries"]["summary_note_id"], trace.tables["matches"]
            of_links = evaluator.predicted(trace.notes, summaries.to_pylist(), links.to_pylist(), admission in measured)
            if admission in golds:
                match = partial(tracer.link, embeddings=embeddings)
                of_gold, top_matches = evaluator.gold(trace.notes, golds[admission], match)
        except Exception as error:
            tables["skipped"].append(skipped(admission, error))
            continue
        for name, table in trace.tables.items():
            tables[name].append(table)
        for tally in (trace.copied_words, of_links, top_matches):
            tallies["predicted"].update(tally)
        tallies["gold"].update(of_gold)

    result = {name: joined(tables[name], schema).combine_chunks() for name, schema in SCHEMAS.items()}
    result["review"] = review_list(result["flags"], [shard.notes, result["event_notes"]], shard.drafts)
    tallies["gold"].update(agreement(*evaluator.to_score(result["matches"], gold)))
    rows = [(links, *key, value) for links, tally in tallies.items() for key, value in tally.items()]
    return result | {"tallies": pa.table(list(zip(*rows, strict=True)), schema=_TALLIES)}
