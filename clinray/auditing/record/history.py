"""The record as it stood when a summary was written."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np

from clinray.auditing.record.measurements import Readings
from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Memory, Record
from clinray.provenance.chart import UNDATED
from clinray.text.clinical.stems import terms_of
from clinray.text.segment.tokens import tokenize

_SHORTHAND, _PROSE = 0.25, 0.4  # shares of function words
_ENOUGH, _UNTOLD = 200, 0.3  # words that tell how a chart is written, and the fluency of one with none


class History(Memory):
    """The sources that are not known to be later than `time`."""

    def __init__(self, record: Record, time: int) -> None:
        super().__init__()
        self.record, self.time, self.lexicon = record, time, record.lexicon
        self.visible = (record.times <= time) & (np.arange(len(record.times)) < record.chart.sources)  # bool[notes]
        self.readable = self.visible[record.prose.notes[: record.sources]]  # bool[source sentences]
        # Of a sentence that is pasted forward every day only the last copy is searched, lest it seem a commonplace.
        self._searched = self.readable & ~np.append(self.readable, False)[record.copies[: record.sources]]
        self._holders: dict[str, np.ndarray] = {}
        self._size, self._whole = int(self._searched.sum()), bool(self.readable.all())

    def is_copy(self, sentence: int) -> bool:
        """Whether a summary's sentence stands word for word in a source."""
        return bool((source := self.record.copies[sentence]) >= 0 and self.readable[source])

    def original(self, passage: Passage) -> Passage:
        """The first sentence that has the same words."""
        record = self.record
        same = (record.digests[: record.sources] == record.digests[passage.sentence]) & self.readable
        return record.around(record.in_time_order(record.prose.bounds[:-1][: record.sources][same])[0])

    def places(self, key: str) -> np.ndarray:
        """The tokens with a term or a concept, oldest first."""
        places = self.record.places(key)
        return places if self._whole else places[self.visible[self.record.note_of[places]]]

    def sentences(self, key: str) -> np.ndarray:
        if (found := self._holders.get(key)) is None:
            found = self._holders[key] = self._sentences(key)
        return found

    def _sentences(self, key: str) -> np.ndarray:
        found = self.record.prose.sentence_of[self.record.places(key)]
        kept = self._searched[found]
        kept[1:] &= found[1:] != found[:-1]
        return found[kept]

    def weight(self, key: str) -> float:
        """Its inverse frequency among the sentences."""
        return math.log1p((self._size + 1) / (len(self.sentences(key)) + 0.5))

    def passages(self, keys: Iterable[str]) -> list[Passage]:
        """The sentences that have any of the keys, oldest first."""
        record = self.record
        found = np.unique(np.concatenate([np.empty(0, np.int64), *map(self.sentences, keys)]))
        return [record.around(token) for token in record.in_time_order(record.prose.bounds[found]).tolist()]

    def readings(self, subject: int) -> Readings:
        return self.remembered(History._readings, subject)

    def _readings(self, subject: int) -> Readings:
        return self.record.measurements.readings(subject).until(self.time)

    def has(self, key: str) -> bool:
        return (key in self.record.index and len(self.sentences(key)) > 0) or key in self._labels

    @cached_property
    def _labels(self) -> set[str]:
        """The keys of what stands in no sentence: the notes' categories, their headings and the events' names."""
        record = self.record
        names = {
            *np.array(record.chart.categories, object)[self.visible],
            *record.prose.sections[: record.sources][self.readable],
        }
        terms = {
            term for word in tokenize([name or "" for name in names]).words for term in terms_of(word, self.lexicon)
        }
        return terms | record.measurements.event_keys(self.time)

    def days_of(self, note: int, slack: int = 1) -> set[tuple[int, int]]:
        """The month and day of a note, and of the days beside it, which it may call yesterday and tomorrow."""
        if (time := int(self.record.chart.times[note])) == UNDATED:
            return set()
        days = (datetime(1970, 1, 1) + timedelta(days=shift, microseconds=time) for shift in range(-slack, slack + 1))
        return {(day.month, day.day) for day in days}

    @cached_property
    def fluency(self) -> float:
        """From 0 for a chart in shorthand to 1 for one in whole sentences."""
        prose = self.record.chart.prose
        content = prose.content[self.visible[prose.notes[prose.sentence_of]]]
        small = 1 - content.mean() if len(content) else 0
        measured, told = np.clip((small - _SHORTHAND) / (_PROSE - _SHORTHAND), 0, 1), min(len(content) / _ENOUGH, 1)
        return float(told * measured + (1 - told) * _UNTOLD)

    @cached_property
    def years(self) -> set[int]:
        times = self.record.chart.times[self.visible]
        return set((times[times != UNDATED].astype("M8[us]").astype("M8[Y]").astype(int) + 1970).tolist())
