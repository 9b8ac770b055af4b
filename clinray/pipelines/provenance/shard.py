"""What the job does to a shard of admissions: notes in, tables out."""

import traceback
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.admission import joined
from clinray.auditing.drafts import with_drafts
from clinray.auditing.flags import FLAGS
from clinray.auditing.summaries import EXCERPTS, SUMMARIES
from clinray.errors import InputError
from clinray.pipelines.provenance.tracer import Tracer
from clinray.provenance.chart import by_admission
from clinray.provenance.copy_forward import COPIES
from clinray.provenance.evaluation.evaluator import Evaluator
from clinray.provenance.evaluation.gold import Gold, distinct_links, within
from clinray.provenance.evaluation.paper_tables import Tally
from clinray.provenance.links import LINKS
from clinray.records.schema import MATCHES, NOTES
from clinray.text.vectors.encoders import Embeddings

_TEXT = pa.string()
SCHEMAS = {
    "matches": LINKS,
    "flags": FLAGS,
    "excerpts": EXCERPTS,
    "copies": COPIES,
    "event_notes": NOTES,
    "summaries": SUMMARIES,
    "skipped": pa.schema({"admission_id": _TEXT, "reason": _TEXT}),
    "gold": MATCHES,  # the links that are scored
    "scored": LINKS,  # the predicted links of their summaries
    "tallies": pa.schema(dict.fromkeys(["links", "table", "group", "measure"], _TEXT) | {"value": pa.float64()}),
}


@dataclass(frozen=True)
class Selection:
    """What the user asked to have traced."""

    admissions: pa.Array | None = None  # if not all
    drafts: pa.Table | None = None
    gold: Gold | None = None

    def of(self, notes: pa.Table) -> pa.Table:
        """The notes of the chosen admissions, with any drafts in place of their summaries."""
        if self.admissions is not None:
            notes = notes.filter(pc.is_in(notes["admission_id"], self.admissions))
        return notes if self.drafts is None else with_drafts(notes, self.drafts)


def trace_shard(
    notes: pa.Table, events: pa.Table, selection: Selection, tracer: Tracer, evaluator: Evaluator
) -> dict[str, pa.Table]:
    """A table for each of `SCHEMAS`."""
    notes, encoder = selection.of(notes), tracer.encoder()
    gold = within(selection.gold.rows, notes) if selection.gold else MATCHES.empty_table()
    golds, listed, charts = by_admission(gold), by_admission(events), by_admission(notes)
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
        except Exception as error:  # One bad admission must not cost the rest.
            tables["skipped"].append(pa.table([[admission], [_reason(error)]], schema=SCHEMAS["skipped"]))
            continue
        for name, table in trace.tables.items():
            tables[name].append(table)
        for tally in (trace.copied_words, of_links, top_matches):
            tallies["predicted"].update(tally)
        tallies["gold"].update(of_gold)

    result = {name: joined(tables[name], schema).combine_chunks() for name, schema in SCHEMAS.items()}
    result["scored"], result["gold"] = evaluator.to_score(result["matches"], gold)
    rows = [(links, *key, value) for links, tally in tallies.items() for key, value in tally.items()]
    return result | {"tallies": pa.table(list(zip(*rows, strict=True)), schema=SCHEMAS["tallies"])}


def _reason(error: Exception) -> str:
    """Other errors' messages may quote a note, so only their kind and place are kept."""
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
