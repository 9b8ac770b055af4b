"""What each number is a value of, and all the values of one thing in the notes and the events, in time order."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clinray.auditing.record.passages import Passage
from clinray.provenance.events import Events
from clinray.records.schema import HOUR
from clinray.text.clinical.clauses import FUNCTION, NARRATIVE
from clinray.text.clinical.concepts import DRUG, RESULT, Concept
from clinray.text.clinical.context import CUE, PLANNED
from clinray.text.clinical.quantities import FREQUENCY, HINTED, QUANTITY, TIME, VOLUME
from clinray.text.clinical.reading import Reading, read
from clinray.text.word_lists import among

_FORMER = frozenset(("from", "baseline", "peak", "nadir"))  # A value after one of these is not of its note's time.
_SAME_ROUND = 4 * HOUR
NO_SUBJECT = -1
EARLIEST = np.iinfo(np.int64).min  # the time of a note that has none, which so replaces nothing that has one


class Readings(NamedTuple):
    """R values of one thing, oldest first."""

    quantities: np.ndarray  # QUANTITY[R]
    times: np.ndarray
    notes: np.ndarray  # or -1 for an event
    events: np.ndarray  # a row of the events, or -1 for a value in a note
    measured: np.ndarray  # bool[R]: not a goal, a limit or an earlier value

    def until(self, time: int) -> "Readings":
        count = self.times.searchsorted(time, "right")
        return Readings(*(column[:count] for column in self))

    def replaces(self, later: int, earlier: int) -> bool:
        """Values of the same few hours stand side by side. Of two notes without times, the second is the later."""
        if self.times[later] == EARLIEST:
            return bool(self.notes[later] > self.notes[earlier])
        return bool(self.times[later] - _SAME_ROUND > self.times[earlier])

    def cite(self, at: int) -> dict[str, Any]:
        """Where a value stands, as a finding takes it."""
        if self.events[at] >= 0:
            return {"event": int(self.events[at])}
        return {"source": range(*self.quantities[at].item()[:2])}


class Measurements:
    """A quantity's subject is the last word before it that names something, as in "sodium rose from 128 to 134"."""

    def __init__(self, reading: Reading, sourced: int, times: np.ndarray, events: Events | None) -> None:
        self._reading, self._sourced, self._times, self._events = reading, sourced, times, events
        self._numbers: dict[tuple[str, bool], int] = {}  # by key, and whether it is of another specimen than blood
        self.kinds: list[int] = []  # of each subject's concept, or 0
        self._known: dict[int, Readings] = {}
        prose, quantities = reading.prose, reading.quantities
        naming = _naming(reading)
        last = np.maximum.accumulate(np.where(naming, np.arange(len(naming)), -1))[(quantities["start"] - 1).clip(0)]
        named = (last >= prose.bounds[prose.sentence_of[quantities["start"]]]) & (last < quantities["start"])
        self.heads = np.where(named, last, -1)  # int64[Q], the last token of each quantity's subject
        self.subjects = np.full(len(quantities), NO_SUBJECT)  # int64[Q]
        self.subjects[named] = self.subjects_at(last[named])

    def subjects_at(self, heads: np.ndarray) -> np.ndarray:
        """The subject whose name ends at each of these tokens."""
        reading = self._reading
        tokens, mentions, lexicon = reading.prose.tokens, reading.mentions, reading.lexicon
        at = mentions.ends.searchsorted(heads, "right")
        starts = np.minimum(np.append(mentions.starts, len(tokens.ids))[at], heads + 1)
        inside = starts <= heads
        codes = np.where(inside, -1 - np.append(mentions.numbers, 0)[at], tokens.ids[heads])
        before = np.where(inside, starts, heads) - 1
        specimens = reading.lexicon.words("audit", "specimens")
        other = np.array(
            [token >= 0 and tokens.words[tokens.ids[token]] in specimens for token in before.tolist()], bool
        )
        distinct, numbers = np.unique(2 * codes + other, return_inverse=True)
        subjects = []
        for code, specimen in (divmod(both, 2) for both in distinct.tolist()):
            concept = mentions.concepts[-1 - code] if code < 0 else None
            key = concept.id if concept else lexicon.stem(tokens.words[code])
            subjects.append(self._subject(key, bool(specimen), concept.kind if concept else 0))
        return np.array(subjects, np.int64)[numbers]

    def _subject(self, key: str, specimen: bool, kind: int) -> int:
        if (key, specimen) not in self._numbers:
            self._numbers[key, specimen] = len(self.kinds)
            self.kinds.append(kind)
        return self._numbers[key, specimen]

    def subject_in(self, sentence: Passage, index: int) -> int:
        """A quantity's own, or else the last result that its sentence names: "creatinine was 186, and later 104"."""
        subject, (start, _, _, per) = int(self.subjects[index]), self._reading.quantities[index].item()[:4]
        if self.is_tracked(subject):
            return subject
        if subject != NO_SUBJECT and self.kinds[subject] == DRUG and per != VOLUME:
            return NO_SUBJECT  # It is a dose, and not the drug's level.
        named = sentence.of_kind(RESULT, DRUG) if per == VOLUME else sentence.of_kind(RESULT)
        heads = [mention.end - 1 for mention in named if mention.end <= start]
        return int(self.subjects_at(np.array(heads[-1:]))[0]) if heads else subject

    def subject_of(self, concept: Concept) -> int:
        return self._subject(concept.id, False, concept.kind)

    def is_tracked(self, subject: int) -> bool:
        """Whether it is measured again and again, so that a later value replaces an earlier."""
        listed = subject in self._variables
        return subject != NO_SUBJECT and (self.kinds[subject] == RESULT or (listed and self.kinds[subject] != DRUG))

    def readings(self, subject: int) -> Readings:
        if subject not in self._known:
            reading, rows = self._reading, self._rows(subject)
            noted = reading.quantities[self.subjects == subject]
            noted = noted[(noted["start"] < self._sourced) & (noted["dimension"] != FREQUENCY)]
            listed = (
                self._events.quantities(rows, reading.lexicon) if self._events and len(rows) else np.empty(0, QUANTITY)
            )
            notes = reading.prose.notes[reading.prose.sentence_of[noted["start"]]]
            times = np.concatenate([self._times[notes], self._events.times[rows] if self._events else rows])
            measured = (reading.context[noted["start"]] & PLANNED == 0) & (noted["sign"] == 0)
            measured &= (noted["form"] != HINTED) & (noted["dimension"] != TIME)
            measured &= ~among(reading.prose.tokens.words, _FORMER)[reading.prose.tokens.ids[noted["start"] - 1]]
            columns = (
                np.concatenate([noted, listed]),
                times,
                np.concatenate([notes, np.full(len(rows), -1)]),
                np.concatenate([np.full(len(noted), -1), rows]),
                np.concatenate([measured, listed["form"] != 0]),
            )
            self._known[subject] = Readings(*(column[np.argsort(times, kind="stable")] for column in columns))
        return self._known[subject]

    def event_keys(self, time: int) -> set[str]:
        """The terms and concepts in the names of the events up to a time."""
        if not self._events:
            return set()
        used = np.unique(self._events.variables.indices.to_numpy()[: self._events.times.searchsorted(time, "right")])
        return set().union(*(self._names[variable].keys for variable in used.tolist() if variable in self._names))

    def _rows(self, subject: int) -> np.ndarray:
        if not self._events or subject not in self._variables:
            return np.empty(0, np.int64)
        return np.flatnonzero(np.isin(self._events.variables.indices.to_numpy(), self._variables[subject]))

    @cached_property
    def _names(self) -> dict[int, Passage]:
        """The name of each of the events' variables."""
        if not self._events:
            return {}
        reading = read(self._events.variables.dictionary, self._reading.lexicon)
        names = [Passage(reading, *reading.prose.tokens_of(at)) for at in range(len(reading.prose.notes))]
        return {name.note: name for name in reversed(names)}

    @cached_property
    def _variables(self) -> dict[int, list[int]]:
        """Each subject's variables. A drug goes without its salt, and a result without "total" or "count"."""
        found, naming = defaultdict(list), None
        for variable, name in self._names.items():
            naming = _naming(name.reading) if naming is None else naming
            specimens = name.reading.lexicon.words("audit", "specimens")
            words = [word for word in name.words if naming[word.token] and word.text not in specimens]
            for mention in (name.of_kind(DRUG) or name.mentions)[:1]:
                if mention.concept.kind == DRUG or all(mention.start <= word.token < mention.end for word in words):
                    found[self._subject(mention.concept.id, name.has(specimens), mention.concept.kind)].append(variable)
                    words = []
            if words:
                found[self._subject(name.reading.lexicon.stem(words[-1].text), name.has(specimens), 0)].append(variable)
        return dict(found)


def _naming(reading: Reading) -> np.ndarray:
    """Which tokens could be the name of what is measured, bool[T]."""
    tokens, mentions, quantities = reading.prose.tokens, reading.mentions, reading.quantities
    filler = among(tokens.words, reading.lexicon.words("audit", "filler"))[tokens.ids]
    edges = np.zeros(len(tokens.ids) + 1, np.int8)
    edges[quantities["start"]] += 1
    edges[quantities["end"]] -= 1
    naming = (
        (reading.roles & (FUNCTION | NARRATIVE) == 0)
        & (reading.context & CUE == 0)
        & ~filler
        & (edges.cumsum()[:-1] == 0)
    )
    naming[mentions.ends - 1] = True
    return naming
