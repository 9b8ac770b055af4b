"""The lines of a summary that are worth a reviewer's time, each beside what the chart says.

A flag says "not found in this chart" or "differs from", never "false": the chart may be the one that is wrong.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinray.auditing.claims import read_claims
from clinray.auditing.differences import (
    CERTAINTY,
    NUMBER,
    REASONS,
    SUPERSEDED,
    TERM,
    UNSUPPORTED,
    find_differences,
)
from clinray.auditing.measurements import PAST, PRESENT, Measurements, Observation
from clinray.auditing.rules.signs import changed_signs
from clinray.auditing.rules.unsupported import sources_of, unsupported_words
from clinray.auditing.swaps import SYNONYM, confusions, cue_changes, swap_reason
from clinray.provenance.cascade.linking import Evidence
from clinray.provenance.events import Events, filler
from clinray.provenance.links import COPIED, EDITED, KINDS, LINKS, Link
from clinray.records.schema import MATCHES
from clinray.text.clinical.context import DOUBTS
from clinray.text.clinical.medical import DRUG
from clinray.text.clinical.quantities import FREQUENCY, HINTED, comparable, equal
from clinray.text.segment.sections import DEFAULT, FAMILY_HISTORY

# The summary's and the source's spans are whole sentences. The `words` spans are what differs within them.
FLAGS = pa.schema(
    [
        *list(MATCHES)[:4],
        ("reason", pa.string()),
        *list(MATCHES)[4:],
        *((f"{side}_words_{edge}", pa.int64()) for side in ("summary", "source") for edge in ("start", "end")),
    ]
)
_OWNERS = {"patient", "pt", "he", "she", "has"}
MESSAGES = {
    "number": "The value differs from the chart",
    "negation": "Present or absent differs from the chart",
    "laterality": "The side differs from the chart",
    "certainty": "Differs from the chart, where it is only suspected or a relative's",
    "term": "The drug, diagnosis or word differs from the chart",
    "superseded": "Differs from a later value in the chart",
    "unsupported": "Not found in this chart",
}


class Flag(NamedTuple):
    """About the tokens `start:end`, against the source's tokens or an event's row, if either."""

    reason: int
    start: int
    end: int
    source_start: int = -1
    source_end: int = -1
    event: int = -1


class Audit:
    """One chart's statements, with the links that the cascade gave each."""

    def __init__(self, evidence: Evidence, statements: list[list[Link]], events: Events | None) -> None:
        self.evidence, self.statements, self.events = evidence, statements, events
        self.chart, self.prose = evidence.chart, evidence.chart.prose
        self.claims = read_claims(self.prose, evidence.shortlists)
        self.measurements = Measurements(self.chart, self.claims, events)
        first = self.chart.first_statement
        self._numbered = (np.flatnonzero(np.diff(self.claims.quantity_bounds[first:])) + first).tolist()
        self._measured = {sentence: self.measurements.of(sentence) for sentence in self._numbered}
        self.cited = list(self._cite_events()) if events else []

    def _cite_events(self) -> Iterator[tuple[int, int, int]]:
        """The tokens that give an event's value, or only name its drug, with the row of the latest such event."""
        prose, first, claims = self.prose, self.chart.first_statement, self.claims
        for sentence in range(first, len(prose.notes)):
            summary, measured = prose.notes[sentence], self._measured.get(sentence, [])
            for measurement in measured:
                readings = self.measurements.in_events(measurement.name, summary)
                if rows := [
                    r.event for r in readings if r.quantity["form"] and equal(measurement.quantity, r.quantity)
                ]:
                    yield measurement.start, int(measurement.quantity["end"]), rows[-1]
            start, end = prose.tokens_of(sentence)
            for token in (start + np.flatnonzero(claims.kinds[start:end] & DRUG)).tolist():
                name = frozenset(self.measurements.terms(token))
                dosed = any(m.name == name and m.quantity["dimension"] != FREQUENCY for m in measured)
                if not dosed and (readings := self.measurements.in_events(name, summary)):
                    yield token, token + 1, readings[-1].event

    def event_links(self) -> pa.Table:
        """Links to events, for what was not copied from a note."""
        first, rows = self.chart.first_statement, []
        for start, end, event in self.cited:
            links = self.statements[self.prose.sentence_of[start] - first]
            if not any(link.kind == COPIED and link.start <= start and end <= link.end for link in links):
                summary = (
                    self.chart.admission_id,
                    self.chart.note_ids[self.prose.note_of(start)],
                    *self._words(start, end),
                )
                rows.append((*summary, *self._event(event), 1.0, KINDS[EDITED]))
        return _table(rows, LINKS)

    def flags(self) -> pa.Table:
        """At most one flag of each reason for each statement."""
        sources = sources_of(self.evidence, self.statements)
        found = [*self._differences(sources), *self._values(), *self._regimens()]
        for ours, theirs in confusions(self.prose, self.chart.first_statement, sources):
            found.append(Flag(TERM, ours, ours + 1, theirs, theirs + 1))
        explained = self._beside_events()
        for start, end, *_ in [*self.cited, *(flag[1:] for flag in found)]:
            explained[start:end] = True
        found = [flag for flag in found if flag.reason != SYNONYM] + [
            Flag(UNSUPPORTED, *span)
            for span in unsupported_words(self.evidence, self.statements, self.claims, sources, explained)
        ]
        for reason, *sentences in cue_changes(self.prose, self.claims, self.evidence.shortlists):
            found.append(Flag(reason, *self.prose.tokens_of(sentences[0]), *self.prose.tokens_of(sentences[1])))
        links, notes = [link for own in self.statements for link in own], list(self.prose.texts[: self.chart.sources])
        for reason, ours, theirs in changed_signs(self.prose, links, notes):
            found.append(Flag(reason, ours, ours + 1, theirs, theirs + 1))
        chosen: dict[tuple[int, int], Flag] = {}
        for flag in found:
            chosen.setdefault((int(self.prose.sentence_of[flag.start]), flag.reason), flag)
        return _table([self._row(chosen[key]) for key in sorted(chosen)], FLAGS)

    def _beside_events(self) -> np.ndarray:
        """The tokens, like "by mouth twice daily", that go with a cited event although events don't record them."""
        beside, prose, quantities = np.zeros(len(self.claims.keys), bool), self.prose, self.claims.quantities
        for sentence in {int(prose.sentence_of[start]) for start, _, _ in self.cited}:
            beside[slice(*prose.tokens_of(sentence))] = [
                prose.tokens.words[word] in filler() for word in prose.ids(sentence)
            ]
            for quantity in quantities[slice(*self.claims.quantity_bounds[sentence : sentence + 2])]:
                beside[quantity["start"] : quantity["end"]] |= quantity["dimension"] == FREQUENCY
        return beside

    def _differences(self, sources: np.ndarray) -> Iterator[Flag]:
        first, claims = self.chart.first_statement, self.claims
        rows = find_differences(claims, first, sources, claims.bounds[first])
        cited = {token for start, end, _ in self.cited for token in range(start, end)}
        for reason, start, end, source_start, source_end in rows:
            if (reason in (NUMBER, TERM) and start in cited) or (
                reason == CERTAINTY and self._unowned(start, source_start)
            ):
                continue
            if reason == TERM:
                reason = swap_reason(self.prose, claims, range(start, end), range(source_start, source_end))
            if reason is not None:
                yield Flag(reason, start, end, source_start, source_end)

    def _unowned(self, token: int, source_token: int) -> bool:
        """Whether a line of the family history stands under no heading, and does not say that it is the patient's."""
        prose = self.prose
        sentence, source = prose.sentence_of[token], prose.sentence_of[source_token]
        if (prose.sections[sentence], prose.sections[source]) != (DEFAULT, FAMILY_HISTORY):
            return False
        owners = _OWNERS & {prose.tokens.words[word] for word in prose.ids(sentence)}
        moved = not (self.claims.states[slice(*prose.tokens_of(source))] & DOUBTS).any()
        return moved and owners <= {prose.tokens.words[word] for word in prose.ids(source)}

    def _values(self) -> Iterator[Flag]:
        """Values that no event or note has, and values that later ones replaced."""
        measurements, shortlists, first = self.measurements, self.evidence.shortlists, self.chart.first_statement
        dated = len(set(self.chart.times[: self.chart.sources].tolist())) > 1
        if not dated and not self.events:
            return
        for sentence in self._numbered:
            summary = self.prose.notes[sentence]
            for measurement in self._measured[sentence]:
                ours, span = measurement.quantity, (measurement.start, int(measurement.quantity["end"]))
                events = measurements.in_events(measurement.name, summary)
                events = [event for event in events if event.quantity["form"] and comparable(ours, event.quantity)]
                if events and not any(equal(ours, r.quantity) for r in [*events, *measurements.in_notes(measurement)]):
                    yield _against(NUMBER, span, events[-1])
                elif measurements.tense(ours) == PRESENT and (later := measurements.replaced(measurement, summary)):
                    yield _against(SUPERSEDED, span, later)
            close = shortlists.candidates[sentence - first][shortlists.overlap[sentence - first] >= 0.4]
            if dated and len(close) > 1:
                repeats = np.flatnonzero(np.isin(shortlists.earliest, close))
                for index in range(*self.claims.quantity_bounds[sentence : sentence + 2]):
                    ours = self.claims.quantities[index]
                    later = ours["form"] != HINTED and measurements.restated(index, repeats)
                    if later and measurements.tense(ours) != PAST:
                        yield _against(SUPERSEDED, (int(ours["start"]), int(ours["end"])), later)

    def _regimens(self) -> Iterator[Flag]:
        """A drug's dose and its frequency that the notes each have, but never together."""
        for measured in self._measured.values():
            for dose, often in pairwise(measured):
                if other := self.measurements.other_frequency(dose, often):
                    yield _against(NUMBER, (int(often.quantity["start"]), int(often.quantity["end"])), other)

    def _words(self, start: int, end: int) -> tuple[int, int]:
        return int(self.prose.tokens.starts[start]), int(self.prose.tokens.ends[end - 1])

    def _sentence(self, token: int) -> tuple[str, int, int]:
        prose, sentence = self.prose, self.prose.sentence_of[token]
        return self.chart.note_ids[prose.notes[sentence]], int(prose.starts[sentence]), int(prose.ends[sentence])

    def _event(self, row: int) -> tuple[str, int, int]:
        assert self.events is not None
        return self.events.note_id(row), 0, len(self.events.text(row))

    def _row(self, flag: Flag) -> tuple:
        source: tuple = (None,) * 5
        if flag.event >= 0:
            source = (*(event := self._event(flag.event)), *event[1:])
        elif flag.source_start >= 0:
            source = (*self._sentence(flag.source_start), *self._words(flag.source_start, flag.source_end))
        summary = (self.chart.admission_id, *self._sentence(flag.start), REASONS[flag.reason])
        return *summary, *source[:3], *self._words(flag.start, flag.end), *source[3:]


def _against(reason: int, span: tuple[int, int], reading: Observation) -> Flag:
    return Flag(reason, *span, int(reading.start), int(reading.end), reading.event)


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()
