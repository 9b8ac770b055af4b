"""A bidirectional LSTM over a stay's words, pooled by the maximum over time or by attention (Zhou et al. 2016).

Each direction is its own LSTM over right-padded stays, since torch's fast CPU kernel takes no packed sequences.
"""

import numpy as np
import torch
from torch import Tensor, nn

from clinray.risk.models.baselines.sequences import SequenceNetwork, Sequences
from clinray.risk.training.trainable import Dropout

_GROUP = 8  # stays of like length that are padded together on a CPU


class BiLstm(SequenceNetwork):
    def build(self) -> None:
        self.embedding = self.make_embedding()
        self.directions = nn.ModuleList(nn.LSTM(self.settings.vector_size, self.settings.hidden) for _ in range(2))
        self.head = nn.Linear(self.settings.hidden, self.outputs)

    def pool(self, states: Tensor, real: Tensor) -> Tensor:
        """[steps, stays, H] to [stays, H], over the steps where `real` [steps, stays, 1] is true."""
        return states.masked_fill(~real, -torch.inf).max(dim=0).values

    def forward(self, inputs: Sequences, rows: np.ndarray, dropout: Dropout) -> Tensor:
        batch = inputs.take(rows)
        words, lengths = np.append(batch.words, len(self.features.words)), np.diff(batch.offsets)
        order, pooled = np.argsort(lengths, kind="stable"), []
        size = _GROUP if self.device.type == "cpu" else len(rows)
        for group in np.split(order, range(size, len(order), size)):
            steps = np.arange(max(lengths[group].max(), 1))[:, None]
            real = steps < lengths[group]  # [steps, group]
            vectors = self.embedding(self.tensor(words[np.where(real, batch.offsets[group] + steps, -1)]))
            mirror = np.where(real, lengths[group] - 1 - steps, steps) * len(group) + np.arange(len(group))
            backward = _reorder(self.directions[1](_reorder(vectors, self.tensor(mirror)))[0], self.tensor(mirror))
            # An empty stay is read as one step of padding.
            pooled.append(
                self.pool(self.directions[0](vectors)[0] + backward, self.tensor(real | (steps == 0))[..., None])
            )
        return self.head(dropout(torch.cat(pooled)[self.tensor(np.argsort(order))]))


class BiLstmAttention(BiLstm):
    def build(self) -> None:
        super().build()
        self.attention = nn.Linear(self.settings.hidden, 1, bias=False)

    def pool(self, states: Tensor, real: Tensor) -> Tensor:
        weights = self.attention(states.tanh()).masked_fill(~real, -torch.inf).softmax(dim=0)
        return (weights * states).sum(dim=0).tanh()


def _reorder(values: Tensor, positions: Tensor) -> Tensor:
    return values.flatten(0, 1).index_select(0, positions.flatten()).view_as(values)
