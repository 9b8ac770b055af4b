"""Values that a summary gives for something named, held against the events and against later notes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest

import numpy as np

from clinray.auditing.claims import CONTENT, NAMED, QUANTITY, Claims, likeness
from clinray.provenance.chart import UNDATED, Chart
from clinray.provenance.events import Events, Name, filler, name_of
from clinray.text.clinical.medical import DRUG, medical_kind
from clinray.text.clinical.quantities import FREQUENCY, HINTED, Quantity, comparable, equal, is_dose
from clinray.text.clinical.stems import terms_of
from clinray.text.word_lists import among, read_lists

PAST, UNSAID, PRESENT = range(3)
_LONGEST_NAME = 4  # words
_RESTATED = 0.85  # likeness of a later sentence that says the same thing with another value
# These tell of how things stood on arrival.
_HISTORICAL = frozenset(
    ("History of present illness", "Past medical history", "Medication history", "Physical examination", "Labs imaging")
)


@dataclass(frozen=True)
class Observation:
    """One value in the chart: in a note's tokens `start:end`, or in the row `event` of the events."""

    time: int
    quantity: Quantity
    start: int = -1
    end: int = -1
    event: int = -1


@dataclass(frozen=True)
class Measurement:
    start: int  # the token at which its name begins
    quantity: Quantity
    name: Name


def _is_frequency(value: Observation | Measurement) -> bool:
    return value.quantity["dimension"] == FREQUENCY


@cache
def _listed(name: str) -> frozenset:
    listed = read_lists("clinical")[name]
    return frozenset(listed.split() if isinstance(listed, str) else map(name_of, listed))


class Measurements:
    def __init__(self, chart: Chart, claims: Claims, events: Events | None) -> None:
        prose, self.chart, self.claims, self.events = chart.prose, chart, claims, events
        self._names: dict[str, list[Name]] = {}  # by each of their terms, longest first
        known = _listed("results") | _listed("vital_signs") | (events.rows.keys() if events else set())
        for name in sorted(known, key=lambda name: (-len(name), sorted(name))):
            for term in name:
                self._names.setdefault(term, []).append(name)
        # A quantity is about the last word before it that is not a filler, as in "sodium rose from 128 to 134".
        self._naming = (claims.kinds & CONTENT != 0) & ~among(prose.tokens.words, filler())[prose.tokens.ids]
        last = np.maximum.accumulate(np.where(self._naming, np.arange(len(self._naming)), -1))
        starts = claims.quantities["start"]
        subjects = last[(starts - 1).clip(0)]
        named = (subjects >= prose.bounds[prose.sentence_of[starts]]) & (subjects < starts)
        self._subjects = np.where(named & (claims.quantities["form"] != HINTED), subjects, -1)  # int64[Q]
        self._keys = np.where(self._subjects >= 0, claims.keys[self._subjects], -1)

    def of(self, sentence: int) -> list[Measurement]:
        return list(self._measurements(range(*self.claims.quantity_bounds[sentence : sentence + 2])))

    def in_events(self, name: Name, summary: int) -> list[Observation]:
        """The events of this name that are not later than the summary, oldest first."""
        if self.events is None or name not in self.events.rows:
            return []
        times, quantities = self.events.times, self.events.quantities
        rows = [row for row in self.events.rows[name] if times[row] <= self.chart.times[summary]]
        return [Observation(times[row], quantities[row], event=row) for row in rows]

    def in_notes(self, measurement: Measurement) -> list[Observation]:
        prose, sourced = self.chart.prose, self.claims.quantity_bounds[self.chart.first_statement]
        key = self._keys[np.searchsorted(self.claims.quantities["start"], measurement.quantity["start"])]
        return [
            Observation(
                self.chart.times[prose.note_of(other.start)], other.quantity, other.start, other.quantity["end"]
            )
            for other in self._measurements(np.flatnonzero(self._keys[:sourced] == key).tolist())
            if other.name == measurement.name
        ]

    def _measurements(self, indices: Iterable[int]) -> Iterator[Measurement]:
        """One for each quantity with a known name. Of "from 128 to 134" only the last, and of "120/80" the first."""
        prose, quantities = self.chart.prose, self.claims.quantities
        for index in indices:
            subject, quantity = int(self._subjects[index]), quantities[index]
            if subject < 0 or not (found := self._name(subject, quantity)):
                continue
            start, before = quantity["start"], self._word(quantity["start"] - 1)
            follows = index and self._subjects[index - 1] == subject and quantity["dimension"] != FREQUENCY
            if before in ("from", "by", "x", "for") or (follows and (before != "to" or start - subject > 8)):
                continue
            if quantity["dimension"] == FREQUENCY and not medical_kind(prose.tokens.words[prose.tokens.ids[subject]]):
                continue
            yield Measurement(found[0], quantity, found[1])

    def terms(self, token: int) -> tuple[str, ...]:
        return terms_of(self._word(token))

    def _word(self, token: int) -> str:
        return self.chart.prose.tokens.words[self.chart.prose.tokens.ids[token]]

    def _name(self, subject: int, quantity: Quantity) -> tuple[int, Name] | None:
        """The longest known name that ends with this token, and where it begins."""
        terms = terms_of(word := self._word(subject))
        if medical_kind(word) & DRUG:
            return subject, frozenset(terms)
        if terms[-1] not in self._names:
            dosed = self.claims.kinds[subject] & NAMED or self._word(quantity["start"] - 1) == "to"
            return (subject, frozenset(terms)) if dosed and is_dose(quantity) else None
        first, places = self.claims.bounds[self.claims.sentence_of[subject]], dict[str, int]()
        for token in range(subject, max(subject - _LONGEST_NAME, first - 1), -1):
            if self.claims.kinds[token] & QUANTITY:
                break
            places = dict.fromkeys(self.terms(token), token) | places
        name = next((name for name in self._names[terms[-1]] if name <= places.keys()), None)
        return (min(map(places.__getitem__, name)), name) if name else None

    def tense(self, quantity: Quantity) -> int:
        """When a value is said to have held. The nearest word of time decides, or else the section and the verb."""
        prose, token = self.chart.prose, quantity["start"]
        sentence = prose.sentence_of[token]
        words, section = [prose.tokens.words[word] for word in prose.ids(sentence)], prose.sections[sentence]
        at = token - prose.bounds[sentence]
        for word in [*words[at : at + 3], *reversed(words[:at]), *words[at + 3 :]]:
            if word in _listed("past") or word in _listed("present"):
                return PAST if word in _listed("past") else PRESENT
        if section.startswith("Discharge"):
            return PRESENT
        if section in _HISTORICAL and (section == "Physical examination" or not {"is", "are"} & set(words)):
            return PAST
        return UNSAID if _listed("past_tense").intersection(words) else PRESENT

    def replaced(self, measurement: Measurement, summary: int) -> Observation | None:
        """The latest value, if the summary gives an earlier one."""
        ours = measurement.quantity
        readings = [*self.in_notes(measurement), *self.in_events(measurement.name, summary)]
        readings = [reading for reading in readings if reading.quantity["form"] and comparable(ours, reading.quantity)]
        agreeing = [reading.time for reading in readings if equal(ours, reading.quantity)]
        later = [reading for reading in readings if max(agreeing, default=UNDATED) < reading.time < UNDATED]
        return max(reversed(later), key=lambda reading: reading.time, default=None)

    def other_frequency(self, dose: Measurement, often: Measurement) -> Observation | None:
        """Where these two are a drug's dose and frequency: how often the notes give that dose, if never so often."""
        if dose.start != often.start or _is_frequency(dose) or not _is_frequency(often):
            return None
        other, readings = None, self.in_notes(dose)
        for reading, following in zip_longest(readings, readings[1:]):
            if equal(dose.quantity, reading.quantity):
                says_how_often = following and following.start == reading.start and _is_frequency(following)
                if not says_how_often or equal(often.quantity, following.quantity):
                    return None
                other = following
        return other

    def restated(self, index: int, candidates: np.ndarray) -> Observation | None:
        """The latest of the sentences that are all but the statement's own, if it has another value for a quantity."""
        claims, prose, ours = self.claims, self.chart.prose, self.claims.quantities[index]
        if not self._naming[slice(*prose.tokens_of(prose.sentence_of[ours["start"]]))].any():
            return None
        agreeing, differing = list[Observation](), list[Observation]()
        for candidate in candidates.tolist():
            time = self.chart.times[prose.notes[candidate]]
            for theirs in claims.quantities[claims.quantity_bounds[candidate] : claims.quantity_bounds[candidate + 1]]:
                if likeness(claims, ours["start"], ours["end"], theirs["start"], theirs["end"])[0] >= _RESTATED:
                    reading = Observation(time, theirs, theirs["start"], theirs["end"])
                    (agreeing if equal(ours, theirs) else differing).append(reading)
        newest = max((reading.time for reading in agreeing), default=UNDATED)
        later = [reading for reading in differing if newest < reading.time < UNDATED]
        return max(later, key=lambda reading: reading.time, default=None)
