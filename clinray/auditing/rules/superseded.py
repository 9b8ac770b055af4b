"""A value given as the current one, which a later note or event replaced."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.measurements import NO_SUBJECT
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import DRUG, RESULT
from clinray.text.clinical.context import PLANNED
from clinray.text.clinical.quantities import FIGURES, FREQUENCY, TIME, compare

REPLACED = Signal("value_replaced", "superseded", 4.5)
PERHAPS_REPLACED = Signal("value_perhaps_replaced", "superseded", 2)
_AT_THE_END = frozenset(("Discharge labs", "Discharge condition", "Discharge examination"))
_ON_ARRIVAL = frozenset(
    ("History of present illness", "Past medical history", "Medication history", "Physical examination", "Labs imaging")
)
_PAST, _UNSAID, _PROBABLY_NOW, _NOW = range(4)


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, record = evidence.clause, evidence.record
    for index in clause.quantities:
        ours = record.reading.quantities[index : index + 1]
        start, end, dimension, _, form, sign = ours[0].item()[:6]
        if form != FIGURES or sign or dimension in (TIME, FREQUENCY) or clause[start].states & PLANNED:
            continue
        if (tense := _tense(evidence, index)) < _PROBABLY_NOW or (subject := _subject(evidence, index)) == NO_SUBJECT:
            continue
        readings = evidence.history.readings(subject)
        same, rivals = compare(ours, readings.quantities)
        later = np.flatnonzero(rivals & readings.measured)
        if same.any() and len(later) and readings.replaces(later[-1], np.flatnonzero(same)[-1]):
            tracked = record.measurements.is_tracked(subject)
            if tracked or _restates(evidence, readings.quantities["start"][later[-1]]):
                signal = REPLACED if tense == _NOW or not tracked else PERHAPS_REPLACED
                yield signal.at(range(start, end), **readings.cite(later[-1]))


def _subject(evidence: Evidence, index: int) -> int:
    """Its own, or else the last result that its sentence names: "Creatinine was 186 on arrival, and 104 by discharge"."""
    measurements, start = evidence.record.measurements, evidence.record.reading.quantity_starts[index]
    subject = measurements.subjects[index]
    if measurements.is_tracked(subject):
        return subject
    if subject != NO_SUBJECT and measurements.kinds[subject] == DRUG:
        return NO_SUBJECT
    results = [mention.end - 1 for mention in evidence.claim.sentence.of_kind(RESULT) if mention.end <= start]
    return measurements.subjects_at(np.array(results[-1:]))[0] if results else subject


def _restates(evidence: Evidence, token: int) -> bool:
    """Whether the later sentence is all but the claim's own."""
    return all(set(word.terms) <= evidence.record.around(token).keys for word in evidence.clause.words if word.telling)


def _tense(evidence: Evidence, index: int) -> int:
    """By the nearest word of time that no other number is nearer to, and failing that by the section and the verb."""
    clause, words = evidence.clause, evidence.lexicon.words
    starts = evidence.record.reading.quantity_starts
    start, first, last = starts[index], index == clause.quantities[0], index == clause.quantities[-1]
    own = clause.between(clause.start if first else starts[index - 1], clause.end if last else starts[index + 1])
    if clause[max(start - 1, clause.start)].text == "from" or (
        not last and _leads_on(clause, starts[index + 1], start)
    ):
        return _PAST
    for scope in (own, clause.words):
        for word in sorted(scope, key=lambda word: abs(word.token - start)):
            if word.text in words("audit", "past"):
                return _PAST
            if word.text in words("audit", "present"):
                return _NOW
    if clause.section in _AT_THE_END:
        return _NOW
    if clause.section in _ON_ARRIVAL or clause.dates:
        return _PAST
    told = any(word.roles & VERB for word in evidence.claim.sentence.words)
    return _PROBABLY_NOW if clause.has(words("audit", "recovered")) or not told else _UNSAID


def _leads_on(clause: Passage, following: int, start: int) -> bool:
    return following - start <= 4 and clause[following - 1].text == "to"
