"""A number that the chart gives otherwise, or not at all."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.history import History
from clinray.auditing.record.medications import orders_in
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.quantities import FIGURES, FREQUENCY, HINTED, TIME, compare
from clinray.text.segment.layout import MASK

VALUE = Signal("value_differs", "number", 4.5)
NUMBER = Signal("number_differs", "number", 4)
MISPLACED = Signal("number_misplaced", "number", 2)
DURATION = Signal("duration_differs", "number", 2.5)
NEW = Signal("number_new", UNSUPPORTED, 2.5)
NEW_COUNT = Signal("count_new", UNSUPPORTED, 1)
_NEIGHBOURS = 3  # words on each side that say what a number is about
_CLOSE = 0.3  # of a claim's weight, in a sentence that is about the same thing


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, record = evidence.clause, evidence.record
    dosed = {index for order in orders_in(clause) for index in order.doses + order.frequencies}
    for index in clause.quantities:
        ours = record.reading.quantities[index : index + 1]
        words = range(ours[0]["start"], ours[0]["end"])
        if ours[0]["form"] == HINTED or index in dosed or _is_date(evidence, words.start):
            continue
        subject = record.measurements.subjects[index]
        tracked = record.measurements.is_tracked(subject) and ours[0]["dimension"] not in (TIME, FREQUENCY)
        if tracked and not ours[0]["sign"]:
            readings = evidence.history.readings(subject)
            same, rivals = compare(ours, readings.quantities)
            if same.any():
                continue
            if (rivals := rivals & readings.measured).any() and not _stands_beside(
                evidence, ours, record.measurements.heads[index]
            ):
                yield VALUE.at(words, **readings.cite(np.flatnonzero(rivals)[-1]))
                continue
        yield from _by_surroundings(evidence, ours, words)


def _is_date(evidence: Evidence, token: int) -> bool:
    date = evidence.clause.date_at(token)
    return date is not None and (
        date.sure or any(theirs.days & date.days for each in evidence.candidates for theirs in each.dates)
    )


def _stands_beside(evidence: Evidence, ours: np.ndarray, head: int) -> bool:
    """Whether a sentence has the number and its subject, but the number is no value of something else."""
    record, terms = evidence.record, evidence.clause[head].terms if head >= evidence.clause.start else ()
    for passage in evidence.candidates:
        same, _ = compare(ours, record.reading.quantities[passage.quantities])
        subjects = record.measurements.subjects[passage.quantities][same].tolist()
        if passage.keys.issuperset(terms) and not all(map(record.measurements.is_tracked, subjects)):
            return True
    return False


def _by_surroundings(evidence: Evidence, ours: np.ndarray, words: range) -> Iterator[Finding]:
    quantities, around = evidence.record.reading.quantities, _neighbours(evidence.clause, words)
    support, best, rival = -1.0, 0.0, None
    for passage in evidence.candidates:
        theirs = quantities[passage.quantities]
        same, rivals = compare(ours, theirs)
        for at in np.flatnonzero(same | rivals).tolist():
            other, alike = (
                range(theirs[at]["start"], theirs[at]["end"]),
                theirs[at]["dimension"] == ours[0]["dimension"],
            )
            shared = len(around & _neighbours(passage, other)) + bool(alike and ours[0]["dimension"])
            likeness = shared / 2 + evidence.share(passage)
            if same[at]:
                support = max(support, likeness)
            elif (
                shared
                and likeness > best
                and (alike or shared > 1)
                and evidence.share(passage) >= _CLOSE / shared
                and not passage.date_at(other.start)
            ):
                best, rival = likeness, other
    derived = ours[0]["dimension"] in (TIME, FREQUENCY) or (ours[0]["form"] != FIGURES and ours[0]["value"] < 10)
    if support >= 0:
        if rival and best >= support + 0.75 and not _also_said(evidence, rival):
            yield MISPLACED.at(words, rival)
    elif rival:
        charted = _is_charted(evidence.history, ours)
        yield (DURATION if derived else MISPLACED if charted else NUMBER).at(words, rival)
    elif not _is_charted(evidence.history, ours) and not _masked(evidence):
        yield (NEW_COUNT if derived else NEW).at(words)


def _neighbours(passage: Passage, words: range) -> set[str]:
    before, after = passage.between(0, words.start), passage.between(words.stop, passage.end)
    near = [[word for word in side if word.terms] for side in (before[::-1][:12], after[:12])]
    return {word.terms[-1] for side in near for word in side[:_NEIGHBOURS]}


def _also_said(evidence: Evidence, rival: range) -> bool:
    """A rival that the claim has too, as in "from 14 to 20", is no rival."""
    reading = evidence.record.reading
    at = reading.quantity_starts.searchsorted(rival.start)
    return bool(
        compare(reading.quantities[at : at + 1], reading.quantities[evidence.claim.sentence.quantities])[0].any()
    )


def _masked(evidence: Evidence) -> bool:
    """Whether de-identification may have hidden the number."""
    layout = evidence.record.prose.layout
    return any((layout[max(each.start - 1, 0) : each.end] & MASK).any() for each in evidence.cover[:1])


def _is_charted(history: History, ours: np.ndarray) -> bool:
    for field, value in (("written", ours[0]["value"]), ("scaled", ours[0]["value"] * ours[0]["size"])):
        values, quantities = history.remembered(_sorted, field)
        slack = 0.1 * value if field == "scaled" and ours[0]["dimension"] else 0
        if compare(ours, quantities[values.searchsorted(value - slack) : values.searchsorted(value + slack, "right")])[
            0
        ].any():
            return True
    return any(ours[0]["value"] == year for year in history.years)


def _sorted(history: History, field: str) -> tuple[np.ndarray, np.ndarray]:
    quantities = history.record.reading.quantities
    quantities = quantities[history.visible[history.record.note_of[quantities["start"]]]]
    values = quantities["value"] * (quantities["size"] if field == "scaled" else 1)
    order = np.argsort(values)
    return values[order], quantities[order]
