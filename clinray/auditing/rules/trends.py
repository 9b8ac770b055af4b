"""Values that the chart has, but not in that order, or not as its highest or lowest."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.measurements import Readings
from clinray.text.clinical.quantities import compare

BACKWARDS = Signal("trend_reversed", "number", 4)
NOT_THE_EXTREME = Signal("extreme_differs", "number", 3.5)
_NEAR = 3  # words from "peaked" to the value
_SAME_SCALE = 5  # times; a value further off is in another unit


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, record = evidence.clause, evidence.record
    subjects = {index: record.measurements.subject_in(clause, index) for index in clause.quantities}
    tracked = {
        index: evidence.history.readings(own) for index, own in subjects.items() if record.measurements.is_tracked(own)
    }
    for index, readings in tracked.items():
        yield from _extreme(evidence, index, readings)
    for first, second in pairwise(tracked):
        before = [clause[max(record.reading.quantity_starts[each] - 1, clause.start)].text for each in (first, second)]
        if subjects[first] == subjects[second] and before == ["from", "to"]:
            was, became = (np.flatnonzero(_same(evidence, each, tracked[each])) for each in (first, second))
            if len(was) and len(became) and tracked[first].replaces(was[0], became[-1]):
                yield BACKWARDS.at(evidence.words_of(second), **tracked[first].cite(was[-1]))


def _extreme(evidence: Evidence, index: int, readings: Readings) -> Iterator[Finding]:
    words, ours = evidence.words_of(index), evidence.record.reading.quantities[index : index + 1]
    near = {word.text for word in evidence.clause.between(words.start - _NEAR, words.start)}
    for name, sign in (("highest", 1), ("lowest", -1)):
        if near & evidence.lexicon.words("audit", name) and _same(evidence, index, readings).any():
            ratios = (readings.quantities["value"].clip(1e-9) / max(ours[0]["value"], 1e-9)) ** sign
            beyond = compare(ours, readings.quantities)[1] & readings.measured & (ratios > 1) & (ratios < _SAME_SCALE)
            if beyond.any():
                yield NOT_THE_EXTREME.at(words, **readings.cite(int(np.where(beyond, ratios, 0).argmax())))


def _same(evidence: Evidence, index: int, readings: Readings) -> np.ndarray:
    return compare(evidence.record.reading.quantities[index : index + 1], readings.quantities)[0] & readings.measured
