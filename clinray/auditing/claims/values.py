"""The results that a checker is given: those that a claim names, and not the whole panel."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.claims.wording import as_sentence, plain
from clinray.auditing.record.measurements import NO_SUBJECT
from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.quantities import compare

_PANEL = 3  # results in one sentence, from which only those that bear on the claim are given


class Value(NamedTuple):
    ours: int  # a quantity of the claim
    subject: int
    agrees: bool
    text: str


def values_of(evidence: Evidence) -> Iterator[Value]:
    """For each result in the claim, the chart's same value, or else its latest."""
    record = evidence.record
    for index in evidence.clause.quantities:
        subject = record.measurements.subject_in(evidence.claim.sentence, index)
        if subject == NO_SUBJECT:
            continue
        readings, tracked = evidence.history.readings(subject), record.measurements.is_tracked(subject)
        same, rivals = compare(record.reading.quantities[index : index + 1], readings.quantities)
        given = (same if same.any() else rivals & readings.measured) & (tracked | (readings.events >= 0))
        for at in np.flatnonzero(given)[-1:].tolist():
            if record.events and readings.events[at] >= 0:
                text = record.events.text(readings.events[at])
            else:
                span = _result(
                    record, int(record.reading.quantity_starts.searchsorted(readings.quantities["start"][at]))
                )
                text = plain(record.reading, span.start, span.stop)
            yield Value(index, subject, bool(same.any()), as_sentence(text))


def still_to_give(record: Record, values: list[Value], spans: list[range]) -> list[str]:
    """Those that these tokens don't already have."""
    given = [index for span in spans for index in _quantities_in(record, span)]
    return list(dict.fromkeys(value.text for value in values if not _has(record, given, value.ours)))


def _quantities_in(record: Record, span: range) -> range:
    return range(*record.reading.quantity_starts.searchsorted((span.start, span.stop)).tolist())


def _has(record: Record, quantities: Sequence[int], wanted: int) -> bool:
    every = record.reading.quantities
    return bool(compare(every[wanted : wanted + 1], every[list(quantities)])[0].any())


def _result(record: Record, quantity: int) -> range:
    """The tokens from the name of what is measured to the end of its value."""
    head, end = int(record.measurements.heads[quantity]), int(record.reading.quantities["end"][quantity])
    names = (mention.start for mention in record.around(head).mentions if mention.start <= head < mention.end)
    return range(next(names, head), end)


def bearing(evidence: Evidence, passage: Passage, agreed: set[int]) -> list[range]:
    """The sentence's tokens. Of a panel of results, not those that the claim doesn't name or has found elsewhere."""
    record, subjects = evidence.record, evidence.record.measurements.subjects
    results = [index for index in passage.quantities if record.measurements.is_tracked(subjects[index])]
    if len({subjects[index] for index in results}) < _PANEL:
        return [range(passage.start, passage.end)]
    kept = np.ones(passage.end - passage.start, bool)
    for index in results:
        span = _result(record, index)
        named = subjects[index] not in agreed and not evidence.clause.keys.isdisjoint(passage[span.start].terms)
        if not (named or (subjects[index] in agreed and _has(record, evidence.clause.quantities, index))):
            kept[span.start - passage.start : span.stop - passage.start] = False
    edges = (passage.start + np.flatnonzero(np.diff(kept, prepend=False, append=False))).tolist()
    return [
        range(start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if any(not evidence.clause.keys.isdisjoint(word.terms) for word in passage.between(start, end) if word.telling)
        or any(_has(record, evidence.clause.quantities, index) for index in _quantities_in(record, range(start, end)))
    ]
