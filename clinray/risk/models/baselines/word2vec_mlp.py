"""The mean of a stay's word2vec vectors (Mikolov et al. 2013), and a perceptron with one hidden layer."""

import numpy as np
from torch import Tensor, nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.sparse import count_matrix
from clinray.risk.models.baselines.sequences import Sequences
from clinray.risk.models.network import Network
from clinray.risk.training.trainable import Dropout


class Word2vecMlp(Network):
    def build(self) -> None:
        width = self.settings.vector_size
        self.hidden = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, self.settings.hidden), nn.ReLU())
        self.head = nn.Linear(self.settings.hidden, self.outputs)

    def encode(self, corpus: Corpus) -> Tensor:
        stays = Sequences.build(corpus, self.features, self.settings.skip_commonest)
        sums = count_matrix(stays.words, stays.offsets, len(self.features.words)) @ self.features.arrays["vectors"]
        return self.tensor(sums / np.maximum(np.diff(stays.offsets), 1).astype(np.float32)[:, None])  # [S, D]

    def forward(self, inputs: Tensor, rows: np.ndarray, dropout: Dropout) -> Tensor:
        return self.head(dropout(self.hidden(inputs[self.tensor(rows)])))
