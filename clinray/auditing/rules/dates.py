"""A date that the sentences about the same thing do not give, and on which none of them was written."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.history import History
from clinray.auditing.record.record import Record
from clinray.text.clinical.dates import find_dates

DIFFERS = Signal("date_differs", "number", 3.5)
MISPLACED = Signal("date_misplaced", "number", 2)
NEW = Signal("date_new", UNSUPPORTED, 2.5)
_CLOSEST = 4  # sentences


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, history, close = evidence.clause, evidence.history, evidence.cover + evidence.candidates[:_CLOSEST]
    for date in clause.dates:
        given = (day for passage in close for theirs in passage.dates for day in theirs.days)
        if not date.sure or date.days & set(given).union(*(history.days_of(passage.note) for passage in close)):
            continue
        words = clause.covering(date)
        rival = next((passage.covering(other) for passage in close for other in passage.dates if other.sure), None)
        if date.days & history.remembered(_days):
            yield MISPLACED.at(words, rival or close[0] if close else range(0))
        else:
            yield DIFFERS.at(words, rival) if rival else NEW.at(words)


def _days(history: History) -> set[tuple[int, int]]:
    """Every day that the chart names, or has a note from."""
    notes, days = history.visible.nonzero()[0].tolist(), set()
    for note in notes:
        days |= history.days_of(note) | history.record.remembered(_named, note)
    return days


def _named(record: Record, note: int) -> set[tuple[int, int]]:
    text = record.prose.readable[note]
    return {day for date in find_dates(text, record.lexicon, 0, len(text)) for day in date.days}
