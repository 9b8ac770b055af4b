"""Links from a summary's values and drugs to the events that they came from."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.record.history import History
from clinray.auditing.record.measurements import NO_SUBJECT
from clinray.auditing.record.medications import orders_in
from clinray.auditing.record.passages import Passage
from clinray.provenance.links import COPIED, EDITED, KINDS, LINKS
from clinray.text.clinical.quantities import compare


def event_links(history: History, summary: int, matches: pa.Table) -> pa.Table:
    """For what `matches`, the summary's links to notes, do not show to be copied."""
    record, rows = history.record, []
    events, tokens, note_id = record.events, record.prose.tokens, record.chart.note_ids[summary]
    own = matches.filter((pc.field("summary_note_id") == note_id) & (pc.field("kind") == KINDS[COPIED]))
    firsts, lasts = own["summary_start"].to_numpy(), own["summary_end"].to_numpy()
    for sentence in record.prose.sentences_in(summary) if events else ():
        for first, last, event in (
            sorted(_cited(history, record.sentence(sentence))) if record.perishable[sentence] else ()
        ):
            start, end = int(tokens.starts[first]), int(tokens.ends[last - 1])
            if events and not ((firsts <= start) & (end <= lasts)).any():
                source = events.note_id(event), 0, len(events.text(event))
                rows.append((record.chart.admission_id, note_id, start, end, *source, 1.0, KINDS[EDITED]))
    return pa.Table.from_pylist([dict(zip(LINKS.names, row, strict=True)) for row in rows], LINKS)


def _cited(history: History, passage: Passage) -> Iterator[tuple[int, int, int]]:
    """The tokens that give an event's value, or only name its drug, with the row of the latest such event."""
    measurements, quantities = history.record.measurements, history.record.reading.quantities
    starts = {mention.end - 1: mention.start for mention in passage.mentions}
    for index in passage.quantities:
        if (subject := measurements.subjects[index]) != NO_SUBJECT:
            readings, head = history.readings(subject), int(measurements.heads[index])
            same = compare(quantities[index : index + 1], readings.quantities)[0] & (readings.events >= 0)
            for event in readings.events[same][-1:].tolist():
                yield starts.get(head, head), int(quantities["end"][index]), event
    for order in orders_in(passage):
        events = history.readings(measurements.of_drug(order.mention.concept.id)).events
        for event in () if order.doses else events[np.flatnonzero(events >= 0)[-1:]].tolist():
            yield order.mention.start, order.mention.end, event
