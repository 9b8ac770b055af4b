"""The terms of tm-hgnn-plus's wide path. Every term ends at one token.

- A word, or its negated form where it is denied, over, or said of someone else.
- A phrase: two words in a row, with all numbers alike.
- A number's level among the training numbers that follow the same words: its fifth, and whether it is in a tail.
- A concept of severity.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from scipy import sparse

from clinray.risk.features.context import stored_lists
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.sparse import inverse_frequencies, places_among
from clinray.risk.features.tally import tally
from clinray.risk.features.vocabulary import Features, as_array
from clinray.risk.models.tm_hgnn_plus.severity import CONCEPTS
from clinray.risk.settings import PlusSettings
from clinray.text.clinical.quantities import parse_number
from clinray.text.word_lists import among

KINDS = WORD, PHRASE, NUMBER, CONCEPT = range(4)
_START, _UNKNOWN, _ANY_NUMBER, _FIRST_WORD = 1, 2, 3, 4  # symbols; a word's is its number + _FIRST_WORD
_BITS = 20  # of a symbol within a key
_LONGEST_CONTEXT, _CUE_REACH = 3, 3
_MOST_WORDS, _MOST_PHRASES, _MOST_CONTEXTS, _FEWEST_NUMBERS = 100_000, 100_000, 5000, 20
_SAMPLE_TOKENS, _CHUNK_TOKENS = 4_000_000, 500_000
_QUANTILES = (np.arange(20) + 0.5) / 20
_GROUPING = re.compile(r",(?=\d{3}(\D|$))")
_PER_CONTEXT = 9  # five fifths, and two depths of each tail


@dataclass(frozen=True)
class TokenRun:
    """Some whole stays' T tokens, as terms are made from them."""

    tokens: np.ndarray  # int32[T], into the corpus's words
    symbols: np.ndarray  # int64[T]
    values: np.ndarray  # float64[T], NaN for a word
    depth: np.ndarray  # int64[T], tokens before this one in its note
    absent: np.ndarray  # bool[T]

    def before(self, values: np.ndarray, distance: int, otherwise: int) -> np.ndarray:
        return np.where(self.depth >= distance, np.roll(values, distance), otherwise)

    def phrases(self) -> np.ndarray:
        return self.before(self.symbols, 1, _START) << _BITS | self.symbols

    def contexts(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The tokens that are numbers, and keys for the one, two and three symbols before each."""
        numbers = np.flatnonzero(np.isfinite(self.values))
        keys = [np.zeros_like(numbers)]
        for distance in range(1, _LONGEST_CONTEXT + 1):
            symbols = np.where(
                self.depth[numbers] >= distance, self.symbols.take(numbers - distance, mode="clip"), _START
            )
            keys.append(keys[-1] << _BITS | symbols)
        return numbers, keys[1:]


@dataclass(frozen=True)
class Terms:
    features: Features
    settings: PlusSettings

    @classmethod
    def fit(cls, train: Corpus, settings: PlusSettings, seed: int) -> Self:
        """Phrases and the numbers' levels come from a sample of stays, which bounds the memory that they need."""
        features = Features.count(train, settings.min_count)
        concepts = as_array(json.dumps({"concepts": list(CONCEPTS.values())}))
        lists = {"lists": as_array(stored_lists(train.lexicon))} if train.lexicon else {}
        features = replace(features, words=features.words[:_MOST_WORDS]).adding(lexicon=concepts, **lists)
        order = np.random.default_rng(seed).permutation(len(train))
        sample = train.take(order[: 1 + np.searchsorted(np.diff(train.token_offsets)[order].cumsum(), _SAMPLE_TOKENS)])
        _, run = next(cls(features, settings)._runs(sample, len(sample.tokens) + 1))
        stays = owners_of(sample.token_offsets)
        phrases = _commonest(run.phrases(), stays, max(settings.min_count, 2), _MOST_PHRASES)
        numbers, by_length = run.contexts()
        keys, numbers = np.concatenate(by_length), np.tile(numbers, len(by_length))
        contexts = _commonest(keys, stays[numbers], _FEWEST_NUMBERS, _MOST_CONTEXTS)
        found, values = places_among(contexts, keys), run.values[numbers]
        order = np.lexsort((values, found))[np.count_nonzero(found < 0) :]
        counts = np.bincount(found[order], minlength=len(contexts))[:, None]
        levels = values[order][counts.cumsum()[:, None] - counts + (counts * _QUANTILES).astype(np.int64)]
        terms = cls(features.adding(phrases=phrases, contexts=contexts, levels=levels), settings)
        return cls(terms.features.adding(idf=terms._inverse_frequencies(sample)), settings)

    def _inverse_frequencies(self, corpus: Corpus) -> np.ndarray:
        parts = []
        for stays, _, terms in self.of_tokens(corpus):
            offsets = corpus.token_offsets[stays.start : stays.stop + 1]
            weights = np.empty((len(terms), 0), np.float32)
            columns, counts, _, bounds = tally(terms, offsets - offsets[0], weights, len(self.kinds))
            parts.append(sparse.csr_array((counts, columns, bounds), (len(bounds) - 1, len(self.kinds))))
        return inverse_frequencies(sparse.vstack(parts, format="csr"))

    @cached_property
    def bounds(self) -> np.ndarray:
        """The first column of each kind of term, and the end."""
        arrays = self.features.arrays
        sizes = 2 * len(self.features.words), len(arrays["phrases"]), _PER_CONTEXT * len(arrays["contexts"])
        return np.cumsum([0, *sizes, len(self._lexicon["concepts"])])

    @cached_property
    def kinds(self) -> np.ndarray:
        """Each column's kind, int8[terms]."""
        return owners_of(self.bounds).astype(np.int8)

    def of_tokens(self, corpus: Corpus) -> Iterator[tuple[slice, TokenRun, np.ndarray]]:
        """Runs of whole stays, and the columns of the terms that end at each of their tokens, int32[T, 6] with -1s."""
        lexicon = np.fromiter(map(self._listed.get, corpus.words, repeat(0)), np.int64, len(corpus.words))
        for stays, run in self._runs(corpus, _CHUNK_TOKENS):
            listed, words = lexicon[run.tokens], run.symbols - _FIRST_WORD
            negated = run.absent & self.settings.negation
            previous = run.before(np.where(negated, 0, listed), 1, 0)
            pairs = np.where(previous > 0, self._concepts[previous, listed], -1)
            concepts = np.maximum(pairs, np.where(negated, -1, self._concepts[0, listed]))
            terms = np.full((len(words), 6), -1, np.int32)
            terms[:, 0] = np.where(words >= 0, 2 * words + negated, -1)
            terms[:, 1] = _shift(places_among(self.features.arrays["phrases"], run.phrases()), self.bounds[PHRASE])
            numbers, levels = self._levels(run)
            terms[numbers, 2:5] = levels
            terms[:, 5] = _shift(concepts, self.bounds[CONCEPT])
            yield stays, run, terms

    def _levels(self, run: TokenRun) -> tuple[np.ndarray, np.ndarray]:
        """The tokens that are numbers in a known context, and the columns of their fifth and their tails, [n, 3]."""
        numbers, keys = run.contexts()
        context = np.full(len(numbers), -1)
        for key in keys:  # The longest known context wins.
            context = np.where((found := places_among(self.features.arrays["contexts"], key)) >= 0, found, context)
        numbers, context = numbers[context >= 0], context[context >= 0]
        levels, values = self.features.arrays["levels"][context], run.values[numbers, None]
        rank = ((levels < values).sum(axis=1) + (levels <= values).sum(axis=1)) / (2 * len(_QUANTILES))
        tails = [np.select([rank < share, rank > 1 - share], [at, at + 1], -1) for at, share in [(5, 0.1), (7, 0.3)]]
        slots = np.stack([np.minimum(rank * 5, 4).astype(np.int64), *tails], axis=1)
        return numbers, _shift(slots, self.bounds[NUMBER] + _PER_CONTEXT * context[:, None])

    def _runs(self, corpus: Corpus, size: int) -> Iterator[tuple[slice, TokenRun]]:
        known = self.features.lookup(corpus).astype(np.int64)
        values, absent = _values(corpus.words, self.settings.grouping_commas), self._absent(corpus)
        symbols = np.where(np.isfinite(values), _ANY_NUMBER, np.where(known < 0, _UNKNOWN, known + _FIRST_WORD))
        offsets, start = corpus.token_offsets, 0
        while start < len(corpus):
            stop = min(np.searchsorted(offsets, offsets[start] + size).item(), len(corpus))
            notes = corpus.note_offsets[corpus.stay_offsets[start] : corpus.stay_offsets[stop] + 1]
            tokens = corpus.tokens[notes[0] : notes[-1]]
            depth = np.arange(notes[0], notes[-1]) - np.repeat(notes[:-1], np.diff(notes))
            yield (
                slice(start, stop),
                TokenRun(tokens, symbols[tokens], values[tokens], depth, absent[notes[0] : notes[-1]]),
            )
            start = stop

    def _absent(self, corpus: Corpus) -> np.ndarray:
        if not (cues := self.settings.negation_cues):
            if corpus.absent is None and self.settings.negation:
                raise ValueError("the corpus was read without context")
            return np.zeros(len(corpus.tokens), bool) if corpus.absent is None else corpus.absent
        absent, places = (
            np.zeros(len(corpus.tokens), bool),
            np.flatnonzero(among(corpus.words, frozenset(cues.split()))[corpus.tokens]),
        )
        ends = corpus.note_offsets[np.searchsorted(corpus.note_offsets, places, "right")]
        for step in range(1, _CUE_REACH + 1):
            absent[places[places + step < ends] + step] = True
        return absent

    @cached_property
    def _lexicon(self) -> dict[str, list[str]]:
        """As it was in training, whatever a later version lists."""
        return json.loads(self.features.arrays["lexicon"].tobytes())

    @cached_property
    def _listed(self) -> dict[str, int]:
        """A number from 1 for each of the concepts' words."""
        words = " ".join(self._lexicon["concepts"]).replace("_", " ").split()
        return {word: number for number, word in enumerate(dict.fromkeys(words), 1)}

    @cached_property
    def _concepts(self) -> np.ndarray:
        """The concept that two listed words make, or -1. Row 0 is for a word alone."""
        table = np.full((len(self._listed) + 1,) * 2, -1, np.int64)
        for concept, spellings in enumerate(self._lexicon["concepts"]):
            for before, _, word in (spelling.rpartition("_") for spelling in spellings.split()):
                table[self._listed.get(before, 0), self._listed[word]] = concept
        return table


def _values(words: list[str], grouping_commas: bool) -> np.ndarray:
    """
    >>> [_values(["0,125", "1.2.3", "inf"], grouping).tolist() for grouping in (False, True)]
    [[0.125, nan, nan], [125.0, nan, nan]]
    """
    figures = {at: word for at, word in enumerate(words) if word[0].isdecimal()}
    values = np.full(len(words), np.nan)
    values[list(figures)] = [
        parse_number(_GROUPING.sub("", word) if grouping_commas else word) for word in figures.values()
    ]
    return values


def _commonest(keys: np.ndarray, stays: np.ndarray, fewest: int, most: int) -> np.ndarray:
    """At most `most` keys, those that most stays have and at least `fewest` do, sorted."""
    distinct, places = np.unique(keys, return_inverse=True)
    having = sparse.csr_array((np.ones(len(keys), bool), (stays, places)), (stays.max(initial=0) + 1, len(distinct)))
    counts = np.bincount(having.indices, minlength=len(distinct))
    chosen = np.argsort(-counts, kind="stable")[:most]
    return np.sort(distinct[chosen[counts[chosen] >= fewest]])


def _shift(places: np.ndarray, first: np.ndarray | int) -> np.ndarray:
    return np.where(places >= 0, places + first, -1)
