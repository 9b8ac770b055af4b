"""The audit of one admission: its summaries' flags and omissions, and how much harm each summary may do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from clinray.auditing.checkers import Checker
from clinray.auditing.flags import FLAGS, flag_rows
from clinray.auditing.judging import Linked, consult, judge
from clinray.auditing.omissions import OMISSIONS, omission_rows
from clinray.auditing.reconciliation import MEDICATIONS, medication_rows
from clinray.auditing.record.history import History
from clinray.auditing.record.record import Record
from clinray.auditing.scores import default_threshold
from clinray.auditing.summaries import AUDITED, audited_row
from clinray.provenance.chart import whole_chart
from clinray.provenance.events import Events
from clinray.records.schema import NOTES
from clinray.text.clinical.lexicon import Lexicon, load_lexicon

_TOGETHER = 16  # summaries whose claims go to the checker at once


@dataclass(frozen=True)
class Audited:
    flags: pa.Table
    omissions: pa.Table
    medications: pa.Table
    summaries: pa.Table  # not yet ranked
    event_notes: pa.Table  # the events that the flags cite, as notes


def audit_admission(
    notes: pa.Table,
    events: pa.Table | None = None,
    *,
    checker: Checker | None = None,
    lexicon: Lexicon | None = None,
    threshold: float | None = None,
    added_headings: str = "",
) -> Audited:
    """Audit every summary among one admission's `notes`, against the notes and events that are not later than it.

    A claim is flagged if its score is `threshold` or more. With 0, every claim with any finding is listed.
    """
    record = read_record(notes, events, lexicon, added_headings)
    flagged = flag_summaries(record, checker, threshold)
    each = [(history, summary) for history, own in histories(record) for summary in own]
    omitted = {summary: omission_rows(history, summary) for history, summary in each}
    summaries = [audited_row(record.chart, summary, flagged[summary], omitted[summary]) for summary in flagged]
    flags = [row for rows in flagged.values() for row in rows]
    cited = [row["source_note_id"] for row in flags if "source_note_id" in row]
    return Audited(
        pa.Table.from_pylist(flags, FLAGS),
        pa.Table.from_pylist([row for rows in omitted.values() for row in rows], OMISSIONS),
        pa.Table.from_pylist([row for pair in each for row in medication_rows(*pair)], MEDICATIONS),
        pa.Table.from_pylist(summaries, AUDITED),
        record.events.notes(cited) if record.events else NOTES.empty_table(),
    )


def flag_summaries(
    record: Record, checker: Checker | None = None, threshold: float | None = None, linked: Linked | None = None
) -> dict[int, list[dict]]:
    """Each summary's flags, by its place among the record's notes."""
    least = default_threshold(checker is not None) if threshold is None else threshold
    flagged: dict[int, list[dict]] = {}
    for history, summaries in histories(record):
        for first in range(0, len(summaries), _TOGETHER):
            judged = {summary: list(judge(history, summary, linked or {})) for summary in summaries[first:][:_TOGETHER]}
            if checker:
                consult(checker, [each for own in judged.values() for each in own])
            flagged |= {summary: flag_rows(own, least) for summary, own in judged.items()}
    return flagged


def read_record(
    notes: pa.Table, events: pa.Table | None = None, lexicon: Lexicon | None = None, added_headings: str = ""
) -> Record:
    lexicon = lexicon or load_lexicon()
    chart = replace(whole_chart(notes, lexicon.headings(added_headings), summaries_last=True), lexicon=lexicon)
    return Record(chart, Events.of(events) if events is not None and len(events) else None)


def histories(record: Record) -> Iterator[tuple[History, list[int]]]:
    """The summaries, oldest first. Those with no note or event between them share what is worked out of the chart."""
    sharing, sources = defaultdict(list), record.times[: record.chart.sources]
    for summary in record.chart.summaries:
        time = record.chart.times[summary]
        events = record.events.times.searchsorted(time, "right") if record.events else 0
        sharing[int((sources <= time).sum()), int(events)].append(summary)
    return ((History(record, int(record.chart.times[own[-1]])), own) for own in sharing.values())
