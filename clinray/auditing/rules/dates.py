"""A date that the sentences about the same thing do not give, and on which none of them was written."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.days import Day, sentences_by_day
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage

DIFFERS = Signal("date_differs", "number", 3.5)
MISPLACED = Signal("date_misplaced", "number", 2)
NEW = Signal("date_new", UNSUPPORTED, 2.5)
_CLOSE = 0.5  # of what the closest sentence holds of the claim


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, history = evidence.clause, evidence.history
    for date in (date for date in clause.dates if date.sure):
        least = _CLOSE * max(map(evidence.share, evidence.candidates), default=0)
        close = evidence.cover + [passage for passage in evidence.candidates if evidence.share(passage) >= least]
        given = {day for passage in close for theirs in passage.dates for day in theirs.days}
        if date.days & given.union(*(history.days_of(passage.note, _slack(passage)) for passage in close)):
            continue
        words = clause.covering(date)
        rival = next((passage.covering(other) for passage in close for other in passage.dates if other.sure), None)
        if not date.days & history.remembered(_days):
            yield DIFFERS.at(words, rival) if rival else NEW.at(words)
        elif close:
            near = any(date.days & history.days_of(passage.note) for passage in close)
            akin = any(evidence.share(passage) for passage in evidence.dated)
            yield MISPLACED.at(
                words, rival or close[0], strength=0.4 if near or akin or (evidence.dated and not rival) else 1
            )


def _slack(passage: Passage) -> int:
    return int(passage.has(passage.reading.lexicon.words("audit", "a_day_away")))


def _days(history: History) -> set[Day]:
    """Every day that the chart names, or has a note from."""
    notes = history.visible.nonzero()[0].tolist()
    return set(history.remembered(sentences_by_day)).union(*map(history.days_of, notes))
