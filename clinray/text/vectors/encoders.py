"""Encoders give each word of a sentence a unit vector. This module imports none of their heavy libraries."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from clinray.text.segment.sentences import Prose

_AT_ONCE = 4096  # sentences; a model's tokenizer keeps kilobytes for each


class Sentence(NamedTuple):
    text: str
    words: tuple[str, ...]
    starts: np.ndarray  # int32[words], characters in `text`
    ends: np.ndarray


class Encoder(Protocol):
    def encode(self, sentences: Sequence[Sentence]) -> list[np.ndarray]:
        """Each sentence's unit vectors, float16[words, dimensions]."""

    def __hash__(self) -> int: ...


class Embeddings:
    """An encoder's vectors for one admission, in which no sentence is embedded twice."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._known: dict[tuple[str, ...], np.ndarray] = {}

    def of(self, prose: Prose, indices: Sequence[int]) -> list[np.ndarray]:
        """The vectors of these sentences' words, each float16[words, dimensions]."""
        tokens, keys, new = prose.tokens, [], {}
        for index in indices:
            span, start = slice(prose.bounds[index], prose.bounds[index + 1]), prose.starts[index]
            keys.append(words := tuple(map(tokens.words.__getitem__, tokens.ids[span].tolist())))
            if words not in self._known and words not in new:
                new[words] = Sentence(
                    prose.sentence(index), words, tokens.starts[span] - start, tokens.ends[span] - start
                )
        waiting = sorted(new.values(), key=lambda sentence: len(sentence.text))
        for first in range(0, len(waiting), _AT_ONCE):
            batch = waiting[first : first + _AT_ONCE]
            self._known.update(zip((sentence.words for sentence in batch), self.encoder.encode(batch), strict=True))
        return [self._known[words] for words in keys]


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
