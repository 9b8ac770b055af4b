"""All that `provenance` works out for one admission. The job and `clinray.trace` both call this, so they agree."""

from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa

from clinray.auditing.audit import flag_summaries, histories, read_record
from clinray.auditing.event_links import event_links
from clinray.auditing.flags import FLAGS
from clinray.auditing.judging import Linked
from clinray.provenance.chart import Chart, charts_in
from clinray.provenance.links import LINKS
from clinray.provenance.methods import link_chart
from clinray.provenance.settings import DEFAULT_METHOD
from clinray.records.schema import NOTES
from clinray.settings import Settings
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.vectors.encoders import Embeddings


@dataclass(frozen=True)
class Traced:
    chart: Chart  # all the sources, and then all the summaries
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
    lexicon: Lexicon | None = None,
    flags: bool = True,
) -> Traced:
    """Link and flag every summary among `notes`. The flags are those of the audit without a checker."""
    record = read_record(notes, events, lexicon, added_headings)
    chart, listed, is_cascade = record.chart, record.events, method == DEFAULT_METHOD
    matches = link_charts(chart, method, settings, embeddings)
    summaries = histories(record) if listed and is_cascade else ()
    cited = [event_links(history, summary, matches) for history, own in summaries for summary in own]
    linked = linked_sentences(chart, matches) if flags and embeddings and is_cascade else {}
    flagged = [row for rows in flag_summaries(record, linked=linked).values() for row in rows] if flags else []
    tables = joined([matches, *cited], LINKS), pa.Table.from_pylist(flagged, FLAGS)
    sources = (
        [note_id for table in tables for note_id in table["source_note_id"].drop_null().to_pylist()] if listed else []
    )
    return Traced(chart, *tables, listed.notes(sources) if listed else NOTES.empty_table())


def link_charts(chart: Chart, method: str, settings: Settings, embeddings: Embeddings | None) -> pa.Table:
    return joined([link_chart(each, method, settings, embeddings) for each in charts_in(chart)], LINKS)


def linked_sentences(chart: Chart, matches: pa.Table) -> Linked:
    """For each sentence of the summaries at which a link begins, the source sentences at which those links do."""
    notes, linked = (
        {note_id: note for note, note_id in enumerate(chart.note_ids)},
        defaultdict[int, tuple[int, ...]](tuple),
    )

    def sentence(link: dict, side: str) -> int:
        own = chart.prose.sentences_in(notes[link[f"{side}_note_id"]])
        return int(own.start + chart.prose.ends[own].searchsorted(link[f"{side}_start"], "right"))

    for link in matches.to_pylist():
        linked[sentence(link, "summary")] += (sentence(link, "source"),)
    return linked


def joined(tables: list[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(tables) if tables else schema.empty_table()
