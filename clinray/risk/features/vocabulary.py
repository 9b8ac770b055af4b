"""What is fitted on training notes before a model is: the vocabulary, the categories and word vectors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np

from clinray.records.columns import commonest_first
from clinray.risk.features.corpus import Corpus
from clinray.risk.settings import WordVectorSettings

_MOST_PASSES = 20
_LONGEST_SENTENCE = 10_000  # gensim ignores what follows


@dataclass(frozen=True)
class Features:
    """Turns any corpus into a model's numbering by lookup. Saved in the model."""

    words: list[str]  # commonest first, ties alphabetical, so the order owes nothing to sharding
    categories: list[str]  # likewise, each in its commonest spelling
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # `counts`, and whatever a model adds

    @classmethod
    def count(cls, train: Corpus, min_count: int) -> Self:
        """The words seen at least `min_count` times, and every category."""
        counts = train.word_counts()
        kept = sorted((-int(counts[i]), train.words[i]) for i in np.flatnonzero(counts >= min_count))
        frequencies = np.array([-count for count, _ in kept], np.int64)
        return cls([word for _, word in kept], cls.categories_of(train), {"counts": frequencies})

    @staticmethod
    def categories_of(corpus: Corpus) -> list[str]:
        spellings: dict[str, str] = {}
        for category in commonest_first(corpus.notes["category"]):
            spellings.setdefault(category_key(category), category.strip())
        return list(spellings.values())

    def adding(self, **arrays: np.ndarray) -> Self:
        return replace(self, arrays=self.arrays | arrays)

    def lookup(self, corpus: Corpus, skip_commonest: int = 0) -> np.ndarray:
        """Our number for each of `corpus.words`, int32; -1 for unknown and skipped words."""
        numbers = np.fromiter(map(self._numbers.get, corpus.words, repeat(-1)), np.int32, len(corpus.words))
        numbers[numbers < skip_commonest] = -1
        return numbers

    def known_tokens(self, corpus: Corpus, skip_commonest: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The tokens that we know, in our numbering, int32[T'], and the notes' offsets into them, int64[N + 1]."""
        tokens = self.lookup(corpus, skip_commonest)[corpus.tokens]
        known = tokens >= 0
        return tokens[known], corpus.note_offsets - np.searchsorted(np.flatnonzero(~known), corpus.note_offsets)

    def note_categories(self, corpus: Corpus) -> np.ndarray:
        """Our number for each note's category, int64[N]. All unknown ones share the number `len(categories)`."""
        numbers = {category_key(category): number for number, category in enumerate(self.categories)}
        encoded = corpus.notes["category"].combine_chunks().dictionary_encode()
        ours = [numbers.get(category_key(name), len(numbers)) for name in encoded.dictionary.to_pylist()]
        return np.array(ours, np.int64)[encoded.indices.to_numpy()]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}


def category_key(name: str) -> str:
    """
    >>> category_key("Nursing / Other ") == category_key("nursing/other")
    True
    """
    return "".join(name.casefold().replace("_", " ").split())


def as_array(text: str) -> np.ndarray:
    """Text in a form that `Features.arrays` can hold; `tobytes` gives it back."""
    return np.frombuffer(text.encode(), np.uint8)


def fit_word_vectors(settings: WordVectorSettings, train: Corpus, seed: int) -> Features:
    """The vocabulary with `vectors`, float32[words, vector_size], from word2vec; zero for the skipped words."""
    from gensim.models import Word2Vec

    features = Features.count(train, settings.min_count)
    vectors = np.zeros((len(features.words), settings.vector_size), np.float32)
    skipped = settings.skip_commonest
    if len(kept := features.words[skipped:]) > 1:
        notes = _Sentences(np.array(features.words, object), *features.known_tokens(train, skipped))
        # One worker: with more, the order of updates, and so the vectors, would differ from run to run.
        model = Word2Vec(vector_size=settings.vector_size, min_count=1, workers=1, seed=seed % 2**32)
        model.build_vocab_from_freq(dict(zip(kept, features.arrays["counts"][skipped:].tolist(), strict=True)))
        passes = min(math.ceil(settings.word2vec_words / len(notes.tokens)), _MOST_PASSES)
        model.train(notes, total_words=len(notes.tokens), epochs=passes)
        vectors[skipped:] = _balanced(model.wv[kept].astype(np.float64))
    return features.adding(vectors=vectors)


def _balanced(vectors: np.ndarray) -> np.ndarray:
    """Centred, half whitened, and of variance 1.

    From little text, word2vec's vectors point nearly one way, and a network is slow to tell them apart. This map is
    affine and invertible, so it changes how fast a first linear layer learns and not what it can learn.
    """
    from threadpoolctl import threadpool_limits

    vectors = vectors - vectors.mean(axis=0)
    with threadpool_limits(1):  # so that sums round the same
        variances, axes = np.linalg.eigh(vectors.T @ vectors)
        vectors = vectors @ (axes / (variances / variances.mean() + 1e-3) ** 0.25 @ axes.T)
    return vectors / vectors.std()


@dataclass(frozen=True)
class _Sentences:
    """Notes as lists of words, made anew on each of word2vec's passes so that they are never all in memory."""

    words: np.ndarray
    tokens: np.ndarray
    offsets: np.ndarray

    def __iter__(self) -> Iterator[list[str]]:
        for first, end in zip(self.offsets[:-1].tolist(), self.offsets[1:].tolist(), strict=True):
            for start in range(first, end, _LONGEST_SENTENCE):
                yield self.words[self.tokens[start : min(start + _LONGEST_SENTENCE, end)]].tolist()
