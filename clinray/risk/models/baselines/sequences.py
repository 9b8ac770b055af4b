"""Stays as sequences of known words, which the baselines read, and the frame of a network that embeds them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of, owners_of, ranges
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.network import Network


@dataclass(frozen=True)
class Sequences:
    words: np.ndarray  # int32[T], into the vocabulary
    note_offsets: np.ndarray  # int64[N + 1], into words
    stay_offsets: np.ndarray  # int64[S + 1], into notes

    @classmethod
    def build(cls, corpus: Corpus, features: Features, skip_commonest: int, cap: int | None = None) -> Self:
        """Each stay's first `cap` known words."""
        words, offsets = features.known_tokens(corpus, skip_commonest)
        if cap is not None:
            limits = offsets[corpus.stay_offsets][owners_of(corpus.stay_offsets)] + cap
            kept = np.clip(limits - offsets[:-1], 0, np.diff(offsets))
            keep = np.repeat(np.tile([True, False], len(kept)), np.stack([kept, np.diff(offsets) - kept], 1).ravel())
            words, offsets = words[keep], offsets_of(kept)
        return cls(words, offsets, corpus.stay_offsets)

    @property
    def offsets(self) -> np.ndarray:
        """Where each stay's words begin, int64[S + 1]."""
        return self.note_offsets[self.stay_offsets]

    def take(self, rows: np.ndarray) -> Self:
        notes, stay_offsets = ranges(self.stay_offsets, rows)
        positions, note_offsets = ranges(self.note_offsets, notes)
        return type(self)(self.words[positions], note_offsets, stay_offsets)

    def windows(self, size: int, shift: int = 0) -> np.ndarray:
        """The offsets of runs of `size` words that stay within a note; a note's first run has `size - shift`.

        >>> Sequences(np.zeros(7), np.array([0, 5, 5, 7]), np.array([0, 3])).windows(2).tolist()
        [0, 2, 4, 5, 7]
        """
        notes, counts = self.note_offsets, -(-(np.diff(self.note_offsets) + shift) // size)
        owners = owners_of(firsts := offsets_of(counts))
        starts = notes[owners] + np.maximum((np.arange(len(owners)) - firsts[owners]) * size - shift, 0)
        return np.unique(np.append(starts, notes[-1]))

    def nodes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """With a node for each distinct word of each stay: the nodes' stays and words, and each word's node."""
        keys, nodes = np.unique(owners_of(self.offsets) << 32 | self.words, return_inverse=True)
        return keys >> 32, keys & 0xFFFFFFFF, nodes

    def node_categories(self, note_categories: np.ndarray) -> np.ndarray:
        """The category of the note in which each node's word first occurs."""
        first = np.unique(self.nodes()[2], return_index=True)[1]
        return note_categories[owners_of(self.note_offsets)[first]]


class SequenceNetwork(Network):
    """Reads `Sequences`, through word vectors that begin as word2vec's and go on learning."""

    def make_embedding(self) -> nn.Embedding:
        """Its last row is a zero vector for padding."""
        vectors = torch.tensor(np.pad(self.features.arrays["vectors"], ((0, 1), (0, 0))))
        # Shorter vectors are moved further, for their length, by one step of Adam.
        return nn.Embedding.from_pretrained(vectors * 0.3, freeze=False, padding_idx=len(vectors) - 1)

    def encode(self, corpus: Corpus) -> Any:
        return self.sequences(corpus)

    def sequences(self, corpus: Corpus) -> Sequences:
        return Sequences.build(corpus, self.features, self.settings.skip_commonest, self.settings.words_per_stay)

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        cap, whole = self.settings.words_per_stay, Sequences.build(corpus, self.features, self.settings.skip_commonest)
        return {f"words past a stay's first {cap:,}": int(np.maximum(np.diff(whole.offsets) - cap, 0).sum())}
