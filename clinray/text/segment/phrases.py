"""Find many short phrases at once in tokenised notes."""

from collections.abc import Iterable
from itertools import pairwise, repeat

import numpy as np
from numba import njit

from clinray.text.segment.sentences import Prose
from clinray.text.segment.tokens import tokenize


class Phrases:
    """A trie of phrases, each with a label above 0."""

    def __init__(self, labelled: Iterable[tuple[str, int]]) -> None:
        texts, labels = zip(*labelled, strict=True)
        tokens = tokenize(texts)
        self._columns = {word: column for column, word in enumerate(tokens.words, 1)}
        self._children = np.zeros((len(tokens.ids) + 1, len(tokens.words) + 1), np.int16)  # [nodes, words]
        self._labels, nodes = np.zeros(len(tokens.ids) + 1, np.int64), 0
        for label, (first, last) in zip(labels, pairwise(tokens.offsets), strict=True):
            node = 0
            for column in tokens.ids[first:last] + 1:
                if not self._children[node, column]:
                    self._children[node, column] = nodes = nodes + 1
                node = self._children[node, column]
            self._labels[node] = label

    def find(self, prose: Prose) -> tuple[np.ndarray, np.ndarray]:
        """The label and length of the phrase that begins at each token, or 0: int64[T] each. The longest wins."""
        columns = np.fromiter(map(self._columns.get, prose.tokens.words, repeat(0)), np.int64, len(prose.tokens.words))
        return _find(columns[prose.tokens.ids], prose.bounds, self._children, self._labels)


@njit(cache=True)
def _find(
    columns: np.ndarray, bounds: np.ndarray, children: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    found, lengths = np.zeros(len(columns), np.int64), np.zeros(len(columns), np.int64)
    for sentence in range(len(bounds) - 1):
        start = bounds[sentence]
        while start < bounds[sentence + 1]:
            node = 0
            for token in range(start, bounds[sentence + 1]):
                node = children[node, columns[token]]
                if not node:
                    break
                if labels[node]:
                    found[start], lengths[start] = labels[node], token + 1 - start
            start += max(lengths[start], 1)
    return found, lengths
