"""A number that the chart gives otherwise, or not at all."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.history import History
from clinray.auditing.record.medications import orders_in
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.quantities import COUNT, FIGURES, FREQUENCY, HINTED, TIME, compare
from clinray.text.segment.layout import MASK

VALUE = Signal("value_differs", "number", 4.5)
NUMBER = Signal("number_differs", "number", 4)
MISPLACED = Signal("number_misplaced", "number", 2)
DURATION = Signal("duration_differs", "number", 2.5)
NEW = Signal("number_new", UNSUPPORTED, 2.5)
NEW_COUNT = Signal("count_new", UNSUPPORTED, 1)
ELSEWHERE = Signal("number_elsewhere", UNSUPPORTED, 1)
_MARGIN = 0.6  # by which another number must fit better than the same one
_NEIGHBOURS = 3  # words on each side that say what a number is about
_CLOSE = 0.3  # of a claim's weight, in a sentence that is about the same thing


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, record = evidence.clause, evidence.record
    dosed = {index for order in orders_in(clause) for index in order.doses + order.frequencies + order.durations}
    for index in clause.quantities:
        ours = record.reading.quantities[index : index + 1]
        words = range(ours[0]["start"], ours[0]["end"])
        if ours[0]["form"] == HINTED or index in dosed or _is_date(evidence, words.start):
            continue
        if dosed and ours[0]["dimension"] == COUNT and not _counts_tablets(evidence):
            continue  # The chart gives the whole dose, with which that of the tablets is compared.
        subject = record.measurements.subjects[index]
        tracked = record.measurements.is_tracked(subject) and ours[0]["dimension"] not in (TIME, FREQUENCY)
        if tracked:
            readings = evidence.history.readings(subject)
            same, rivals = compare(ours, readings.quantities)
            if same.any():
                continue
            if (
                not ours[0]["sign"]
                and (rivals := rivals & readings.measured).any()
                and not _stands_beside(evidence, ours, record.measurements.heads[index])
            ):
                yield VALUE.at(words, **readings.cite(np.flatnonzero(rivals)[-1]))
                continue
        if not _is_implied(evidence, index):
            yield from _by_surroundings(evidence, ours, words)


def _counts_tablets(evidence: Evidence) -> bool:
    return any(COUNT in evidence.record.reading.quantities["dimension"][each.quantities] for each in evidence.cover)


def _is_implied(evidence: Evidence, index: int) -> bool:
    """Whether it is a value of the result that an earlier part of its sentence names."""
    record = evidence.record
    subject = record.measurements.subject_in(evidence.claim.sentence, index)
    if subject == record.measurements.subjects[index] or subject < 0:
        return False
    return bool(
        compare(record.reading.quantities[index : index + 1], evidence.history.readings(subject).quantities)[0].any()
    )


def _is_date(evidence: Evidence, token: int) -> bool:
    date = evidence.clause.date_at(token)
    return date is not None and (
        date.sure or any(theirs.days & date.days for each in evidence.candidates for theirs in each.dates)
    )


def _stands_beside(evidence: Evidence, ours: np.ndarray, head: int) -> bool:
    """Whether a sentence about the same has the number, and the number is no value of something else."""
    record, terms = evidence.record, evidence.clause[head].terms if head >= evidence.clause.start else ()
    for passage in evidence.candidates:
        same, _ = compare(ours, record.reading.quantities[passage.quantities])
        subjects = record.measurements.subjects[passage.quantities][same].tolist()
        about_it = passage.keys.issuperset(terms) or evidence.share(passage) >= _CLOSE
        if about_it and not all(map(record.measurements.is_tracked, subjects)):
            return True
    return False


def _by_surroundings(evidence: Evidence, ours: np.ndarray, words: range) -> Iterator[Finding]:
    support, best, rival = _closest_numbers(evidence, ours, words)
    # A count or a length of time may have been worked out, and need not stand anywhere.
    derived = ours[0]["dimension"] in (TIME, FREQUENCY) or (ours[0]["form"] != FIGURES and ours[0]["value"] < 10)
    if support:
        if rival and best >= support + _MARGIN and not _also_said(evidence, rival):
            yield MISPLACED.at(words, rival, strength=min(best - support, 1.5))
    elif not _is_charted(evidence.history, ours):
        if rival:
            yield (DURATION if derived else NUMBER).at(words, rival)
        elif not _masked(evidence):
            yield (NEW_COUNT if derived else NEW).at(words)
    elif rival:
        yield (DURATION if derived else MISPLACED).at(words, rival)
    elif not derived:
        yield ELSEWHERE.at(words)


def _closest_numbers(evidence: Evidence, ours: np.ndarray, words: range) -> tuple[float, float, range | None]:
    """How like the claim's are the surroundings of the same number, and of the likeliest other; and that other."""
    quantities, around = evidence.record.reading.quantities, _neighbours(evidence.clause, words)
    dimension, size = ours[0]["dimension"], ours[0]["size"]
    support, best, rival = 0.0, 0.0, None
    is_count = ours[0]["form"] != FIGURES and not dimension
    counted = next(iter(_next_terms(evidence.clause, words.stop)), "?") if is_count else None
    for passage in evidence.candidates:
        if not passage.quantities:
            continue
        theirs, share = quantities[passage.quantities.start : passage.quantities.stop], evidence.share(passage)
        same, rivals = compare(ours, theirs)
        for at in np.flatnonzero(same | rivals).tolist():
            start, end, other_dimension = theirs[at].item()[:3]
            alike = other_dimension == dimension and (dimension != TIME or 1 / 35 < size / theirs[at]["size"] < 35)
            shared = len(around & _neighbours(passage, range(start, end))) + bool(alike and dimension)
            likeness = shared / 2 + share
            if same[at]:
                support = max(support, likeness if shared or not dimension else 0)
            elif counted and counted not in _next_terms(passage, end):
                continue  # "Two doses" is not set against 5 mg.
            elif (
                likeness > best
                and (alike or (shared > 1 and not (other_dimension and not dimension)))
                and share * shared >= _CLOSE
                and not passage.date_at(start)
            ):
                best, rival = likeness, range(start, end)
    return support, best, rival


def _next_terms(passage: Passage, token: int) -> list[str]:
    return [word.terms[-1] for word in passage.between(token, token + 2) if word.terms]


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
