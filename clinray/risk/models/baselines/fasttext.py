"""fastText (Joulin et al. 2017): the mean of learned embeddings of words and hashed bigrams, and a linear layer."""

from typing import Any

import numpy as np
from torch import Tensor, nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.baselines.sequences import Sequences
from clinray.risk.models.network import Network
from clinray.risk.training.trainable import Dropout

_MIXER = 116049371  # fastText's own multiplier for hashing n-grams


class FastText(Network):
    feature_kind, feature_settings = "words", ("min_count",)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        return Features.count(train, settings.min_count)

    def build(self) -> None:
        width = self.settings.hidden
        self.embedding = nn.EmbeddingBag(len(self.features.words) + self.settings.buckets, width, mode="mean")
        nn.init.uniform_(self.embedding.weight, -1 / width, 1 / width)
        self.head = nn.Linear(width, self.outputs)

    def encode(self, corpus: Corpus) -> Sequences:
        return Sequences.build(corpus, self.features, skip_commonest=0)

    def forward(self, inputs: Sequences, rows: np.ndarray, dropout: Dropout) -> Tensor:
        batch = inputs.take(rows)
        words, notes = batch.words.astype(np.int64), owners_of(batch.note_offsets)
        before = np.where(np.diff(notes, prepend=-1) == 0, np.roll(words, 1), -1)  # -1 at the start of a note
        bigrams = len(self.features.words) + (before * _MIXER + words) % self.settings.buckets
        terms = np.stack([words, bigrams], axis=1).ravel()
        return self.head(dropout(self.embedding(self.tensor(terms), self.tensor(2 * batch.offsets[:-1]))))
