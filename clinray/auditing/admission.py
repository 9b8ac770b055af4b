"""All that is worked out for one admission. The job and `clinray.trace` both call this, so they agree."""

from dataclasses import dataclass

import pyarrow as pa

from clinray.auditing.flags import FLAGS, Audit
from clinray.provenance.cascade import linking as cascade
from clinray.provenance.chart import Chart
from clinray.provenance.events import Events
from clinray.provenance.links import LINKS, links_table
from clinray.provenance.methods import link, prepare
from clinray.provenance.settings import CascadeSettings
from clinray.records.schema import NOTES
from clinray.settings import Settings
from clinray.text.vectors.encoders import Embeddings


@dataclass(frozen=True)
class Traced:
    charts: list[Chart]
    matches: pa.Table
    flags: pa.Table
    event_notes: pa.Table  # the events that `matches` or `flags` cite, as notes


def trace_admission(
    notes: pa.Table,
    method: str,
    settings: Settings,
    *,
    events: pa.Table | None = None,
    embeddings: Embeddings | None = None,
    added_headings: str = "",
    flags: bool = True,
) -> Traced:
    """Link and flag every summary among `notes`. Flags rest on the cascade's links, whichever method is chosen."""
    prepared = prepare(notes, method, embeddings, added_headings)
    listed = Events.of(events) if events is not None and len(events) else None
    own = settings if isinstance(settings, CascadeSettings) else None
    matches, flagged = [] if own else [link(prepared, settings)], []
    for evidence in prepared.evidence if own or flags else ():
        evidence = evidence if own else cascade.prepare(evidence.chart, None)
        statements = cascade.link_statements(evidence, own or CascadeSettings())
        audit = Audit(evidence, statements, listed) if flags or listed else None
        if own:
            matches.append(links_table(evidence.chart, cascade.join(evidence.chart.prose, statements)))
            matches += [audit.event_links()] if audit and listed else []
        if audit and flags:
            flagged.append(audit.flags())
    tables = joined(matches, LINKS), joined(flagged, FLAGS)
    cited = (
        [note_id for table in tables for note_id in table["source_note_id"].drop_null().to_pylist()] if listed else []
    )
    charts = [evidence.chart for evidence in prepared.evidence]
    return Traced(charts, *tables, listed.notes(cited) if listed else NOTES.empty_table())


def joined(tables: list[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables) if tables else schema.empty_table()
