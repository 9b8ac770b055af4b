"""Encoders with one vector per word: word2vec trained on the notes, or a GloVe or word2vec file."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import xxhash

from clinray.errors import InputError
from clinray.text.segment.tokens import normalise, tokenize
from clinray.text.vectors.encoders import Sentence, unit

_DIMENSIONS = 100
_LONGEST_TEXT = 10_000  # gensim ignores the words after these


@dataclass(frozen=True, eq=False)
class WordVectors:
    rows: dict[str, int]
    vectors: np.ndarray  # float16[rows, dimensions], unit

    def encode(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        vectors = {word: self._vector(word) for word in {word for sentence in sentences for word in sentence.words}}
        return [np.array([vectors[word] for word in sentence.words]) for sentence in sentences]

    def _vector(self, word: str) -> np.ndarray:
        if word in self.rows:
            return self.vectors[self.rows[word]]
        # A direction drawn from its spelling makes an unknown word match itself and nothing else.
        random = np.random.default_rng(xxhash.xxh3_64_intdigest(word.encode()))
        return unit(random.standard_normal(self.vectors.shape[1:])).astype(np.float16)


def train_word2vec(texts: Sequence[str] | pa.ChunkedArray, seed: int) -> WordVectors:
    """Word2vec on `texts`, on one thread so that the seed fixes it."""
    from gensim.models import Word2Vec

    tokens = tokenize(texts)
    words = np.array(tokens.words, object)[tokens.ids]
    cuts = np.union1d(tokens.offsets, np.arange(0, len(words), _LONGEST_TEXT))
    model = Word2Vec(vector_size=_DIMENSIONS, min_count=5, workers=1, seed=seed)
    model.build_vocab(pieces := [words[start:end].tolist() for start, end in pairwise(cuts)])
    if len(model.wv) < 2:
        return WordVectors({}, np.empty((0, _DIMENSIONS), np.float16))
    model.train(pieces, total_examples=len(pieces), epochs=5)
    # On little text all the vectors lean one way, and every word would seem like every other.
    vectors = unit(model.wv.vectors)
    return WordVectors(model.wv.key_to_index, unit(vectors - vectors.mean(0)).astype(np.float16))


def read_word_vectors(path: Path) -> WordVectors:
    """GloVe's text format, or word2vec's text or binary (`.bin`) one, gzipped or not."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    try:
        with open_compressed(str(path), "rb") as file:
            first = file.readline().split()
        headed = len(first) == 2 and all(map(bytes.isdigit, first))
        keyed = KeyedVectors.load_word2vec_format(
            str(path), binary=".bin" in path.suffixes, no_header=not headed, unicode_errors="replace"
        )
    except (ValueError, EOFError, OSError, TypeError, NotImplementedError, zlib.error):
        keyed = None
    if not keyed or not keyed.vector_size:
        raise InputError(f"{path.name} is not in GloVe's or word2vec's format; save it with save_word2vec_format")
    # Files list their commonest words first, so of "The" and "the" the commoner is kept.
    rows = {normalise(word): row for word, row in reversed(keyed.key_to_index.items())}
    return WordVectors(rows, unit(keyed.vectors).astype(np.float16))
