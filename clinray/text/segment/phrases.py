"""Find any number of phrases at once in tokenised notes, in time that does not grow with their number."""

from collections.abc import Callable, Mapping

import numpy as np
import xxhash
from numba import njit

from clinray.text.segment.layout import BRACKET, COLON, COMMA, SEMICOLON, SLASH, SPACE
from clinray.text.segment.sentences import Prose
from clinray.text.segment.tokens import tokenize

_BREAKS = BRACKET | COLON | COMMA | SEMICOLON


class Phrases:
    """Phrases, each with a label above 0, as a hash table of all their beginnings. No phrase spans a comma.

    Words are compared as `spelling` gives them. With `spaced`, "u/s" is neither "u s" nor "U.S.".
    """

    def __init__(self, labels: Mapping[str, int], spelling: Callable[[str], str] = str, spaced: bool = False) -> None:
        self._spelling, self._space = spelling, SPACE | SLASH if spaced else 0
        texts = list(labels)
        tokens = tokenize(texts)
        layout = np.zeros(len(tokens.ids), np.int32)
        if spaced:
            owners = np.repeat(np.arange(len(texts)), np.diff(tokens.offsets)).tolist()
            gaps = zip(owners, tokens.ends.tolist(), tokens.starts[1:].tolist(), strict=False)
            between = (texts[owner][start:end] for owner, start, end in gaps)
            layout[:-1] = [SPACE * (" " in gap) | SLASH * ("/" in gap) for gap in between]
        size = 1 << (4 * len(tokens.ids)).bit_length()
        self._keys, self._labels = np.zeros(size, np.int64), np.zeros(size, np.int32)
        listed = np.array(list(labels.values()), np.int32)
        _fill(self._keys, self._labels, self._codes(tokens.words)[tokens.ids], layout, tokens.offsets, listed)

    def find(self, prose: Prose) -> tuple[np.ndarray, np.ndarray]:
        """The label and length of the phrase that begins at each token, or 0: int32[T] each. The longest wins."""
        codes = self._codes(prose.tokens.words)[prose.tokens.ids]
        return _find(self._keys, self._labels, codes, prose.layout, prose.bounds, self._space)

    def _codes(self, words: list[str]) -> np.ndarray:
        spelled = map(str.encode, map(self._spelling, words))
        return np.fromiter(map(xxhash.xxh3_64_intdigest, spelled), np.uint64, len(words)).view(np.int64)


@njit(inline="always")
def _step(keys: np.ndarray, key: int, gap: int, code: int) -> tuple[int, int]:
    """The key of a phrase with one more word, and its slot, which is empty if no phrase begins so."""
    key = ((key + gap) * 0x2545F4914F6CDD1D ^ code) | 1
    slot = key >> 20 & len(keys) - 1
    while keys[slot] and keys[slot] != key:
        slot = slot + 1 & len(keys) - 1
    return key, slot


@njit(cache=True)
def _fill(
    keys: np.ndarray, labels: np.ndarray, codes: np.ndarray, gaps: np.ndarray, bounds: np.ndarray, listed: np.ndarray
) -> None:
    for phrase in range(len(listed)):
        key = gap = 0
        for token in range(bounds[phrase], bounds[phrase + 1]):
            key, slot = _step(keys, key, gap, codes[token])
            keys[slot], gap = key, gaps[token]
            if token + 1 == bounds[phrase + 1]:
                labels[slot] = listed[phrase]


@njit(cache=True)
def _find(
    keys: np.ndarray, labels: np.ndarray, codes: np.ndarray, layout: np.ndarray, bounds: np.ndarray, space: int
) -> tuple[np.ndarray, np.ndarray]:
    found, lengths = np.zeros(len(codes), np.int32), np.zeros(len(codes), np.int32)
    for sentence in range(len(bounds) - 1):
        start = bounds[sentence]
        while start < bounds[sentence + 1]:
            key = gap = 0
            for token in range(start, bounds[sentence + 1]):
                key, slot = _step(keys, key, gap, codes[token])
                if labels[slot]:
                    found[start], lengths[start] = labels[slot], token + 1 - start
                if not keys[slot] or layout[token] & _BREAKS:
                    break
                gap = layout[token] & space
            start += max(lengths[start], 1)
    return found, lengths
