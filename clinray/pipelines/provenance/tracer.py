"""One admission's links, flags and copy-forward."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.admission import trace_admission
from clinray.auditing.summaries import summary_rows
from clinray.provenance.chart import whole_chart
from clinray.provenance.copy_forward import trace_copies
from clinray.provenance.evaluation.paper_tables import Note, Tally, notes_of
from clinray.provenance.methods import link, prepare
from clinray.records.schema import is_summary
from clinray.settings import Settings
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.segment.sections import headings
from clinray.text.vectors.encoders import Embeddings, Encoder


@dataclass(frozen=True)
class Trace:
    tables: dict[str, pa.Table]
    notes: dict[str, Note]  # by id, as they were read
    copied_words: Tally


@dataclass(frozen=True)
class Tracer:
    method: str
    settings: Settings
    encoder: Callable[[], Encoder | None] = lambda: None
    added_headings: str = ""
    lexicon: Lexicon = field(default_factory=load_lexicon)
    templates: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    flags: bool = True
    drafted: bool = False  # whether the summaries are drafts, which are no part of the chart's copy-forward
    only_summaries: pa.Array | None = None  # their ids, if not all are traced

    def link(self, notes: pa.Table, embeddings: Embeddings | None) -> pa.Table:
        return link(prepare(notes, self.method, embeddings, self.added_headings, self.lexicon), self.settings)

    def trace(self, notes: pa.Table, events: pa.Table | None, embeddings: Embeddings | None) -> Trace:
        taking_part = notes
        if self.only_summaries is not None:
            wanted = pc.is_in(notes["note_id"], self.only_summaries)
            taking_part = notes.filter(pc.or_(wanted, pc.invert(is_summary(notes["category"]))))
        traced = trace_admission(
            taking_part,
            self.method,
            self.settings,
            events=events,
            embeddings=embeddings,
            added_headings=self.added_headings,
            lexicon=self.lexicon,
            flags=self.flags,
        )
        whole = traced.chart  # as it usually is, which saves reading the notes again
        if len(whole.note_ids) != len(notes) or not (self.drafted or whole.summaries_are_latest):
            whole = whole_chart(notes, self.lexicon.headings(self.added_headings), summaries_last=self.drafted)
        copies, tally = trace_copies(whole, whole.sources if self.drafted else len(notes), self.templates)
        cited = [whole_chart(traced.event_notes, headings())] if len(traced.event_notes) else []
        parsed, links, flags = notes_of([whole, *cited]), traced.matches.to_pylist(), traced.flags.to_pylist()
        tables = {
            "matches": traced.matches,
            "flags": traced.flags,
            "copies": copies,
            "event_notes": traced.event_notes,
            "summaries": summary_rows(traced.chart, parsed, links, flags),
        }
        return Trace(tables, parsed, tally)
