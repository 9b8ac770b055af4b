"""InducT-GCN (Wang et al. 2022): two graph convolutions over a graph of words and training stays.

Words are one-hot and stays are TF-IDF vectors. Words are linked by positive PMI, and to stays by TF-IDF. A stay that is
scored receives from words and sends nothing. All that a word receives in the first layer is fixed, so it is summed
once, into `received`, and the training graph itself is not kept.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import SimpleConv

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.sparse import count_matrix, inverse_frequencies, tfidf
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.baselines.sequences import Sequences
from clinray.risk.models.network import Network
from clinray.risk.training.trainable import Dropout

_WINDOW = 20


class InductGcn(Network):
    feature_kind, feature_settings = "word-graph", ("min_count", "skip_commonest", "graph_words")
    received: Tensor

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Features.count(train, settings.min_count)
        stays = Sequences.build(train, _in_graph(features, settings), settings.skip_commonest)
        counts = count_matrix(stays.words, stays.offsets, min(len(features.words), settings.graph_words))
        idf = inverse_frequencies(counts)
        links, between_words = tfidf(counts, idf), _positive_pmi(stays, len(idf))
        word_scale, stay_scale = (between_words.sum(axis=1) + links.sum(axis=0)) ** -0.5, _stay_scale(links)
        from_stays = (links.T @ (links * stay_scale[:, None])).toarray()
        received = word_scale[:, None] * (between_words * word_scale + from_stays)  # [V, V]
        return features.adding(idf=idf, word_scale=word_scale, received=received.astype(np.float32))

    def build(self) -> None:
        self.graph_features, words = _in_graph(self.features, self.settings), len(self.features.arrays["idf"])
        self.first = nn.Parameter(nn.init.xavier_uniform_(Tensor(words, self.settings.hidden)))
        self.head, self.gather = nn.Linear(self.settings.hidden, self.outputs), SimpleConv("sum")
        self.register_buffer("received", self.tensor(self.features.arrays["received"]), persistent=False)

    def encode(self, corpus: Corpus) -> sparse.csr_array:
        stays = Sequences.build(corpus, self.graph_features, self.settings.skip_commonest)
        idf = self.features.arrays["idf"]
        return tfidf(count_matrix(stays.words, stays.offsets, len(idf)), idf)

    def forward(self, inputs: sparse.csr_array, rows: np.ndarray, dropout: Dropout) -> Tensor:
        batch = inputs[rows]
        stays, scale = owners_of(batch.indptr), _stay_scale(batch)
        links, size = self.tensor(np.stack([batch.indices, stays])), (batch.shape[1], len(rows))
        from_words = batch.data * scale[stays] * self.features.arrays["word_scale"][batch.indices]
        own = self.gather((self.first, None), links, self.tensor(from_words + batch.data * scale[stays] ** 2), size)
        words = self.gather(((self.received @ self.first).relu(), None), links, self.tensor(from_words), size)
        return self.head(dropout(self.tensor(scale[:, None] ** 2) * own.relu() + words))

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        outside = self.features.lookup(corpus) >= self.settings.graph_words
        return {f"words rarer than the first {self.settings.graph_words:,}": int(corpus.word_counts()[outside].sum())}


def _in_graph(features: Features, settings: Any) -> Features:
    return replace(features, words=features.words[: settings.graph_words])


def _stay_scale(links: sparse.csr_array) -> np.ndarray:
    """1 / sqrt(a stay's degree, with its self-loop)."""
    return (1 + links.sum(axis=1)) ** -0.5


def _positive_pmi(stays: Sequences, words: int) -> np.ndarray:
    """Over windows that overlap by half, with ones on the diagonal, float32[words, words]."""
    together, windows = np.zeros((words, words), np.float32), 0
    for shift in (0, _WINDOW // 2):
        present = count_matrix(stays.words, stays.windows(_WINDOW, shift), words).sign()
        together, windows = together + (present.T @ present).toarray(), windows + present.shape[0]
    alone = np.maximum(together.diagonal(), 1)
    pmi = np.log(np.maximum(together * windows / np.outer(alone, alone), 1))
    np.fill_diagonal(pmi, 1)
    return pmi
