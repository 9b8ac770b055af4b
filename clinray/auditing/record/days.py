"""The days that the chart names."""

from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np

from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.dates import find_dates
from clinray.text.clinical.quantities import TIME

Day = tuple[int, int]  # month and day
_WEEK = 604800  # seconds; what is due sooner is for the ward
_AHEAD = 90  # days


def sentences_by_day(history: History) -> dict[Day, list[int]]:
    found = defaultdict(list)
    for note in history.visible.nonzero()[0].tolist():
        for day, sentence in history.record.remembered(_named, note):
            found[day].append(sentence)
    return dict(found)


def _named(record: Record, note: int) -> list[tuple[Day, int]]:
    """A masked date has no tokens, and belongs to the sentence before it."""
    text, own = record.prose.readable[note], record.prose.sentences_in(note)
    starts = record.prose.starts[own.start : own.stop]
    return [
        (day, own.start + max(int(starts.searchsorted(date.start, "right")) - 1, 0))
        for date in (find_dates(text, record.lexicon, 0, len(text)) if own else ())
        for day in date.days
    ]


def is_for_later(history: History, passage: Passage) -> bool:
    """Whether it is set for after the stay: by a word such as "outpatient", a week or more, or a day to come."""
    lexicon, quantities = history.lexicon, passage.reading.quantities[passage.quantities]
    if passage.has(lexicon.words("audit", "gone_by")):
        return False
    distant = (quantities["dimension"] == TIME) & (quantities["value"] * quantities["size"] >= _WEEK)
    lasting = [passage[max(start - 1, passage.start)].text in ("for", "x") for start in quantities["start"].tolist()]
    to_come = any(date.days & history.remembered(_days_to_come) for date in passage.dates)
    return (
        to_come
        or bool((distant & ~np.array(lasting, bool)).any())
        or passage.has(lexicon.words("audit", "after_discharge"))
    )


def _days_to_come(history: History) -> set[Day]:
    """The three months after the last note, less any day that the stay also has when read the other way round."""
    notes = history.visible.nonzero()[0].tolist()
    if not (past := set[Day]().union(*(history.days_of(note, 0) for note in notes))):
        return set()
    last = datetime(1970, 1, 1) + timedelta(microseconds=int(history.record.times[notes].max()))
    ahead = {(day.month, day.day) for day in (last + timedelta(days) for days in range(1, _AHEAD))}
    return {day for day in ahead if day[::-1] not in past}
