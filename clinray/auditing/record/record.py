"""One admission's notes, read once and indexed by term and concept, however many summaries are held against them."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from clinray.auditing.record.measurements import EARLIEST, Measurements
from clinray.auditing.record.passages import Passage
from clinray.provenance.chart import UNDATED, Chart
from clinray.provenance.events import Events
from clinray.text.clinical.concepts import DRUG, Concepts
from clinray.text.clinical.context import DENIED, DOUBTED, OTHER
from clinray.text.clinical.quantities import FIGURES
from clinray.text.clinical.reading import Reading, places_in
from clinray.text.clinical.stems import plain_terms
from clinray.text.segment.layout import UPPER
from clinray.text.segment.sections import ALLERGIES, CODE_STATUS
from clinray.text.segment.sentences import Prose
from clinray.text.segment.signs import NEGATIVE, POSITIVE, SIGNED
from clinray.text.word_lists import among

T = TypeVar("T")
_LONGEST_ACRONYM = 6
_NOWHERE = np.empty(0, np.int64)


class Memory:
    def __init__(self) -> None:
        self._known: dict[tuple, Any] = {}

    def remembered(self, find: Callable[..., T], *arguments: Any) -> T:
        """`find(self, *arguments)`, worked out once for all the claims that ask."""
        if (key := (find, *arguments)) not in self._known:
            self._known[key] = find(self, *arguments)
        return self._known[key]


class Record(Memory):
    """`chart` has all the sources, and then all the summaries. A key is a term or a concept's id."""

    def __init__(self, chart: Chart, events: Events | None = None) -> None:
        super().__init__()
        self.chart, self.events, self.lexicon = chart, events, chart.lexicon
        self.sources = chart.first_statement  # how many sentences the sources have
        self.times = np.where(chart.times == UNDATED, EARLIEST, chart.times)
        self._in_order = bool((self.times[: chart.sources][:-1] <= self.times[1 : chart.sources]).all())
        self._sentences: dict[int, Passage] = {}
        self._places: dict[str, np.ndarray] = {}

    @cached_property
    def reading(self) -> Reading:
        return self.chart.reading

    @cached_property
    def prose(self) -> Prose:
        return self.reading.prose

    @cached_property
    def sourced(self) -> int:
        """How many tokens the sources have."""
        return int(self.prose.bounds[self.sources])

    def sentence(self, index: int) -> Passage:
        if index not in self._sentences:
            self._sentences[index] = Passage(self.reading, *self.prose.tokens_of(index))
        return self._sentences[index]

    def around(self, token: int) -> Passage:
        return self.sentence(int(self.prose.sentence_of[token]))

    def places(self, key: str) -> np.ndarray:
        """The sources' tokens that have a term, or that end a mention of a concept or of a kind of it, oldest first."""
        if key not in self._places:
            found = [tokens[bounds[at] : bounds[at + 1]] for (tokens, bounds), at in self.index.get(key, ())]
            self._places[key] = self.in_time_order(np.concatenate(found)) if found else _NOWHERE
        return self._places[key]

    def in_time_order(self, tokens: np.ndarray) -> np.ndarray:
        if self._in_order:
            return np.sort(tokens)
        return tokens[np.lexsort((tokens, self.times[self.note_of[tokens]]))]

    @cached_property
    def note_of(self) -> np.ndarray:
        return self.prose.notes[self.prose.sentence_of]

    @cached_property
    def index(self) -> dict[str, list[tuple[tuple[np.ndarray, np.ndarray], int]]]:
        index, words, mentions = defaultdict(list), self.prose.tokens.words, self.reading.mentions
        by_word = _grouped(np.arange(self.sourced), self.prose.tokens.ids[: self.sourced], len(words))
        for number, terms in enumerate(map(self.lexicon.remembered(plain_terms), words)):
            for term in terms:
                index[term].append((by_word, number))
        sourced, implied = mentions.starts < self.sourced, self.lexicon.compiled(Concepts).implied
        by_concept = _grouped(mentions.ends[sourced] - 1, mentions.numbers[sourced], len(mentions.concepts))
        for number, concept in enumerate(mentions.concepts):
            for key in implied(concept):
                index[key].append((by_concept, number))
        return index

    @cached_property
    def digests(self) -> np.ndarray:
        """Equal for sentences with the same words, signs and denials, uint64[S]."""
        marks = (
            self.reading.signs & (SIGNED | POSITIVE | NEGATIVE)
            | (self.reading.context & (DENIED | DOUBTED | OTHER)) << 12
        )
        places = np.arange(len(marks)) - self.prose.bounds[self.prose.sentence_of]
        mixed = (self.prose.tokens.ids.astype(np.int64) << 32 | marks.astype(np.int64) << 12 | places).view(np.uint64)
        for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(multiplier)
        return np.add.reduceat(mixed, self.prose.bounds[:-1])

    @cached_property
    def copies(self) -> np.ndarray:
        """The next source sentence that is the same as each, or -1; for a summary's sentence, the first. int64[S]."""
        order = np.argsort(self.digests[: self.sources], kind="stable")
        found, ordered = np.full(len(self.digests), -1), self.digests[order]
        found[order[:-1]] = np.where(ordered[:-1] == ordered[1:], order[1:], -1)
        if self.sources:
            places = ordered.searchsorted(self.digests[self.sources :]).clip(max=self.sources - 1)
            found[self.sources :] = np.where(ordered[places] == self.digests[self.sources :], order[places], -1)
        return found

    @cached_property
    def perishable(self) -> np.ndarray:
        """Which sentences hold what can go out of date: a figure, a drug, an allergy, a code status or a test."""
        mentions, prose, quantities = self.reading.mentions, self.prose, self.reading.quantities
        drugs = np.array([concept.kind == DRUG for concept in mentions.concepts], bool)[mentions.numbers]
        directives = self.lexicon.words("audit", "allergy") | self.lexicon.words("audit", "of_code_status")
        directives |= self.lexicon.words("audit", "pending")
        found = np.isin(prose.sections, (ALLERGIES, CODE_STATUS))
        for tokens in (
            mentions.starts[drugs],
            quantities["start"][quantities["form"] == FIGURES],
            among(prose.tokens.words, directives)[prose.tokens.ids],
        ):
            found[prose.sentence_of[tokens]] = True
        return found

    @cached_property
    def acronyms(self) -> dict[str, dict[str, np.ndarray]]:
        """By first letter, the sources' short words in capitals, with the tokens where each or its meaning begins."""
        written, found = self.reading.written, defaultdict[str, dict[str, np.ndarray]](dict)
        tokens = np.flatnonzero(written.layout[: written.bounds[self.sources]] & UPPER)
        plain = places_in(self.prose.tokens, self.prose.tokens.starts)
        (firsts, bounds) = _grouped(
            plain.searchsorted(places_in(written.tokens, written.tokens.starts)[tokens]),
            written.tokens.ids[tokens],
            len(written.tokens.words),
        )
        for number in np.flatnonzero(np.diff(bounds)).tolist():
            if 1 < len(word := written.tokens.words[number]) <= _LONGEST_ACRONYM and word.isalpha():
                found[word[0]][word] = firsts[bounds[number] : bounds[number + 1]]
        return found

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.reading, self.sourced, self.times, self.events)


def _grouped(tokens: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The tokens group by group, and where each group begins."""
    order = np.argsort(groups.astype(np.min_scalar_type(count)), kind="stable")  # a radix sort, if they are few
    return tokens[order], np.concatenate([[0], np.bincount(groups, minlength=count).cumsum()])
