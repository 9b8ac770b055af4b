"""What the job does to a shard of admissions: notes in, tables out."""

import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.admission import joined, trace_admission
from clinray.auditing.drafts import with_drafts
from clinray.auditing.flags import FLAGS
from clinray.auditing.summaries import EXCERPTS, SUMMARIES, excerpts, summary_rows
from clinray.errors import InputError
from clinray.provenance.chart import by_admission, whole_chart
from clinray.provenance.copy_forward import COPIES, trace_copies
from clinray.provenance.evaluation.gold import Gold, distinct_links, of_annotated, within
from clinray.provenance.evaluation.paper_tables import Note, Tally, notes_of, tally_links
from clinray.provenance.evaluation.similarity import bert_scores, similarities
from clinray.provenance.evaluation.top_match import tally_top_matches
from clinray.provenance.events import is_event
from clinray.provenance.links import LINKS
from clinray.provenance.methods import link, prepare
from clinray.records.hashes import hashes_of
from clinray.records.schema import EVENTS, MATCHES, NOTES, is_summary
from clinray.settings import Settings
from clinray.text.segment.sections import headings
from clinray.text.vectors.encoders import Embeddings, Encoder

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
class Tracer:
    method: str
    settings: Settings
    encoder: Callable[[], Encoder | None] = lambda: None
    added_headings: str = ""
    admissions: pa.Array | None = None  # if not all are traced
    drafts: pa.Table | None = None
    gold: Gold | None = None
    tuned_on: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    templates: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    flags: bool = True
    bertscore: str | None = None
    gpu: bool = False
    # Measuring takes far longer than linking, so in a large corpus only some admissions are measured.
    measured: int = 100  # of each shard: the similarities of their predicted links
    measured_gold: pa.Array | None = None  # if not all: those of their gold links, and Table 5

    def chosen(self, notes: pa.Table) -> pa.Table:
        """The notes of the chosen admissions, with any drafts in place of their summaries."""
        if self.admissions is not None:
            notes = notes.filter(pc.is_in(notes["admission_id"], self.admissions))
        return notes if self.drafts is None else with_drafts(notes, self.drafts)

    def __call__(self, notes: pa.Table, events: pa.Table | None = None) -> dict[str, pa.Table]:
        notes, encoder = self.chosen(notes), self.encoder()
        gold = within(self.gold.rows, notes) if self.gold else MATCHES.empty_table()
        golds, listed = by_admission(gold), by_admission(EVENTS.empty_table() if events is None else events)
        ids = notes["admission_id"].unique().to_pylist()
        measured = {ids[at] for at in np.argsort(hashes_of(ids))[: self.measured]}
        tables, tallies = defaultdict(list), {"predicted": Tally(), "gold": Tally()}
        for admission, own in by_admission(notes).items():
            inputs = own, listed.get(admission), golds.get(admission), Embeddings(encoder) if encoder else None
            try:
                found, sums = self._admission(*inputs, admission in measured)
            except Exception as error:  # One bad admission must not cost the rest.
                found, sums = {"skipped": pa.table([[admission], [_reason(error)]], schema=SCHEMAS["skipped"])}, {}
            for name, table in found.items():
                tables[name].append(table)
            for links, tally in sums.items():
                tallies[links].update(tally)

        result = {name: joined(tables[name], schema).combine_chunks() for name, schema in SCHEMAS.items()}
        gold = distinct_links(gold).cast(MATCHES)
        scored = gold.filter(self._is_held_out(gold["admission_id"].to_pylist()))
        between_notes = result["matches"].filter(pc.invert(is_event(result["matches"]["source_note_id"])))
        tallies["gold"]["links", "all", "found"] = len(gold)
        rows = [(links, *key, value) for links, tally in tallies.items() for key, value in tally.items()]
        sums_table = pa.table(list(zip(*rows, strict=True)), schema=SCHEMAS["tallies"])
        return result | {"gold": scored, "scored": of_annotated(between_notes, scored), "tallies": sums_table}

    def _is_held_out(self, admissions: list[str]) -> np.ndarray:
        return ~np.isin(hashes_of(admissions), self.tuned_on)

    def _admission(
        self,
        notes: pa.Table,
        events: pa.Table | None,
        gold: pa.Table | None,
        embeddings: Embeddings | None,
        measured: bool,
    ) -> tuple[dict[str, pa.Table], dict[str, Tally]]:
        taking_part, drafted = notes, self.drafts is not None
        if self.gold and self.gold.only_annotated:
            annotated = pc.is_in(notes["note_id"], self.gold.rows["summary_note_id"].unique())
            taking_part = notes.filter(pc.or_(annotated, pc.invert(is_summary(notes["category"]))))
        traced = trace_admission(
            taking_part,
            self.method,
            self.settings,
            events=events,
            embeddings=embeddings,
            added_headings=self.added_headings,
            flags=self.flags,
        )
        whole = traced.chart  # as it usually is, which saves reading the notes again
        if len(whole.note_ids) != len(notes) or not (drafted or whole.summaries_are_latest):
            whole = whole_chart(notes, headings(self.added_headings), summaries_last=drafted)
        copies, tally = trace_copies(whole, whole.sources if drafted else len(notes), self.templates)
        cited = [whole_chart(traced.event_notes, headings())] if len(traced.event_notes) else []
        parsed, links, flags = notes_of([whole, *cited]), traced.matches.to_pylist(), traced.flags.to_pylist()

        if summaries := traced.chart.note_ids[traced.chart.sources :]:
            tally.update(tally_links(parsed, summaries, links, self._similarity if measured else None))
        tallies = {"predicted": tally}
        if gold is not None:
            tallies["gold"], top_matches = self._gold(parsed, gold, embeddings)
            tally.update(top_matches)
        return {
            "matches": traced.matches,
            "flags": traced.flags,
            "excerpts": excerpts(parsed, flags),
            "copies": copies,
            "event_notes": traced.event_notes,
            "summaries": summary_rows(traced.chart, parsed, links, flags),
        }, tallies

    def _gold(self, parsed: dict[str, Note], gold: pa.Table, embeddings: Embeddings | None) -> tuple[Tally, Tally]:
        """The sums for Tables 1 to 4 of the gold links, and for Table 5."""

        def match(pair: pa.Table) -> pa.Table:
            return link(prepare(pair, self.method, embeddings, self.added_headings), self.settings)

        rows, admission = gold.to_pylist(), gold["admission_id"][0]
        measured = self.measured_gold is None or pc.is_in(admission, self.measured_gold).as_py()
        tally = tally_links(
            parsed, {row["summary_note_id"] for row in rows}, rows, self._similarity if measured else None
        )
        if not measured or not self._is_held_out([admission.as_py()])[0]:
            return tally, Tally()
        texts = {note_id: note.text for note_id, note in parsed.items()}
        return tally, tally_top_matches(texts, distinct_links(gold).to_pylist(), match, by_flow=self.method == "dsprov")

    def _similarity(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        scores = [similarities(*pair) for pair in pairs]
        if self.bertscore:
            bert = bert_scores(pairs, self.bertscore, self.gpu)
            return [score | {"bertscore": value} for score, value in zip(scores, bert, strict=True)]
        return scores


def _reason(error: Exception) -> str:
    """Other errors' messages may quote a note, so only their kind and place are kept."""
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(frame.filename).name}, line {frame.lineno}"
