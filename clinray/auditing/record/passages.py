"""A sentence or a clause, as plain Python values. Only those that the audit looks at are ever made."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from clinray.text.clinical.abbreviations import abbreviates
from clinray.text.clinical.clauses import NARRATIVE
from clinray.text.clinical.concepts import Concept, Concepts
from clinray.text.clinical.context import CUE
from clinray.text.clinical.dates import Date, find_dates
from clinray.text.clinical.reading import Reading
from clinray.text.clinical.stems import plain_terms
from clinray.text.segment.layout import NUMBER, UPPER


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
    telling: bool  # It says something of its own: it is no function word, cue, figure or word of narration.


class Passage:
    """The tokens `start:end` of a reading, all in one sentence. Its `keys` are its terms and its concepts' ids."""

    def __init__(self, reading: Reading, start: int, end: int) -> None:
        prose, found, lexicon = reading.prose, reading.mentions, reading.lexicon
        self.reading, self.start, self.end = reading, start, end
        self.sentence = int(prose.sentence_of[start])
        self.note, self.section = int(prose.notes[self.sentence]), prose.sections[self.sentence]
        self._texts = reading.words(start, end)
        self._terms = list(map(lexicon.remembered(plain_terms), self._texts))
        self._states = reading.context[start:end].tolist()
        self.mentions = []
        for at in range(*found.starts.searchsorted((start, end)).tolist()):
            last = min(found.ends.item(at), end)
            self.mentions.append(
                Mention(found.concepts[found.numbers[at]], found.starts.item(at), last, self._states[last - 1 - start])
            )
        self.quantities = range(*reading.quantity_starts.searchsorted((start, end)).tolist())  # of the reading's
        implied = lexicon.compiled(Concepts).implied
        self.keys = set[str]().union(*self._terms, *(implied(mention.concept) for mention in self.mentions))

    @cached_property
    def words(self) -> list[Word]:
        roles, layouts = (
            array[self.start : self.end].tolist() for array in (self.reading.roles, self.reading.prose.layout)
        )
        telling = [
            bool(terms) and not (role & NARRATIVE or states & CUE or layout & NUMBER)
            for terms, states, role, layout in zip(self._terms, self._states, roles, layouts, strict=True)
        ]
        columns = range(self.start, self.end), self._texts, self._terms, self._states, roles, layouts, telling
        return list(map(Word._make, zip(*columns, strict=True)))

    def __getitem__(self, token: int) -> Word:
        return self.words[token - self.start]

    def between(self, start: int, end: int) -> list[Word]:
        return self.words[max(start - self.start, 0) : max(end - self.start, 0)]

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self._texts)

    def of_kind(self, *kinds: int) -> list[Mention]:
        return [mention for mention in self.mentions if mention.concept.kind in kinds]

    @cached_property
    def dates(self) -> list[Date]:
        prose, tokens = self.reading.prose, self.reading.prose.tokens
        text, opening = prose.readable[self.note], self.start == tokens.offsets[self.note]
        # A masked date has no tokens, so the gaps at the ends are searched too.
        start = 0 if opening else tokens.starts[self.start]
        end = len(text) if self.end == tokens.offsets[self.note + 1] else tokens.starts[self.end]
        return list(find_dates(text, self.reading.lexicon, start, end))

    def covering(self, date: Date) -> range:
        """The tokens of a date, or the one before it if it is masked."""
        first, last = (
            self.reading.prose.tokens.starts[self.start : self.end].searchsorted((date.start, date.end)).tolist()
        )
        return range(self.start + max(min(first, last - 1), 0), self.start + max(last, 1))

    def date_at(self, token: int) -> Date | None:
        place = self.reading.prose.tokens.starts[token]
        return next((date for date in self.dates if date.start <= place < date.end), None)


def held(source: Passage, words: Iterable[Word], other: Passage) -> float:
    """The share of a source's words that another sentence has: as themselves, as their concept, or spelled out."""
    named = [range(mention.start, mention.end) for mention in source.mentions if mention.concept.id in other.keys]
    texts = [word.text for word in other.words if word.terms]
    found = [
        word.terms[-1] in other.keys
        or any(word.token in tokens for tokens in named)
        or (
            word.layout & UPPER
            and any(abbreviates(word.text, texts[at : at + size]) for at in range(len(texts)) for size in (2, 3, 4))
        )
        for word in words
    ]
    return sum(map(bool, found)) / len(found)
