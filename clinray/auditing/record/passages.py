"""A sentence or a clause, as plain Python values. Only those that the audit looks at are ever made."""

from typing import NamedTuple

from clinray.text.clinical.clauses import NARRATIVE
from clinray.text.clinical.concepts import Concept, Concepts
from clinray.text.clinical.context import CUE
from clinray.text.clinical.dates import Date, find_dates
from clinray.text.clinical.reading import Reading
from clinray.text.clinical.stems import plain_terms
from clinray.text.segment.layout import NUMBER


class Mention(NamedTuple):
    concept: Concept
    start: int  # tokens
    end: int
    states: int  # those of its last word, which is its head


class Word(NamedTuple):
    token: int
    text: str
    terms: tuple[str, ...]  # none for a function word
    states: int
    roles: int
    layout: int

    @property
    def telling(self) -> bool:
        """Whether it says something of its own: it is no function word, cue, figure or word of narration."""
        return bool(self.terms) and not (self.roles & NARRATIVE or self.states & CUE or self.layout & NUMBER)


class Passage:
    """The tokens `start:end` of a reading, all in one sentence. Its `keys` are its terms and its concepts' ids."""

    def __init__(self, reading: Reading, start: int, end: int) -> None:
        prose, found, lexicon = reading.prose, reading.mentions, reading.lexicon
        self.reading, self.start, self.end = reading, start, end
        self.sentence = int(prose.sentence_of[start])
        self.note, self.section = int(prose.notes[self.sentence]), prose.sections[self.sentence]
        texts = reading.words(start, end)
        columns = (array[start:end].tolist() for array in (reading.context, reading.roles, prose.layout))
        self.words = list(map(Word, range(start, end), texts, map(lexicon.remembered(plain_terms), texts), *columns))
        own = slice(*found.starts.searchsorted((start, end)).tolist())
        rows = zip(found.numbers[own].tolist(), found.starts[own].tolist(), found.ends[own].tolist(), strict=True)
        self.mentions = [
            Mention(found.concepts[number], first, min(last, end), self[min(last, end) - 1].states)
            for number, first, last in rows
        ]
        self.quantities = range(*reading.quantity_starts.searchsorted((start, end)).tolist())  # of the reading's
        implied = lexicon.compiled(Concepts).implied
        self.keys = {term for word in self.words for term in word.terms}.union(
            *(implied(mention.concept) for mention in self.mentions)
        )
        self._dates: list[Date] | None = None

    def __getitem__(self, token: int) -> Word:
        return self.words[token - self.start]

    def between(self, start: int, end: int) -> list[Word]:
        return self.words[max(start - self.start, 0) : max(end - self.start, 0)]

    def has(self, words: frozenset[str]) -> bool:
        return any(word.text in words for word in self.words)

    def of_kind(self, *kinds: int) -> list[Mention]:
        return [mention for mention in self.mentions if mention.concept.kind in kinds]

    @property
    def dates(self) -> list[Date]:
        if self._dates is None:
            prose, tokens = self.reading.prose, self.reading.prose.tokens
            text, opening = prose.readable[self.note], self.start == tokens.offsets[self.note]
            # A masked date has no tokens, so the gaps on both sides are searched too.
            start = 0 if opening else tokens.starts[self.start]
            end = len(text) if self.end == tokens.offsets[self.note + 1] else tokens.starts[self.end]
            self._dates = list(find_dates(text, self.reading.lexicon, start, end))
        return self._dates

    def covering(self, date: Date) -> range:
        """The tokens of a date, or the one before it if it is masked."""
        first, last = (
            self.reading.prose.tokens.starts[self.start : self.end].searchsorted((date.start, date.end)).tolist()
        )
        return range(self.start + max(min(first, last - 1), 0), self.start + max(last, 1))

    def date_at(self, token: int) -> Date | None:
        place = self.reading.prose.tokens.starts[token]
        return next((date for date in self.dates if date.start <= place < date.end), None)
