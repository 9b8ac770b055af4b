"""TextCNN (Kim 2014, non-static): filters over 3, 4 and 5 words, the maximum over time, dropout and a linear layer.

Only the window that wins a filter's maximum gets a gradient. So the winners are found without one, from each distinct
word's products with the filters, and they alone are computed again with it.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from clinray.risk.features.runs import owners_of
from clinray.risk.models.baselines.sequences import SequenceNetwork, Sequences
from clinray.risk.training.trainable import Dropout

WIDTHS = (3, 4, 5)


class TextCnn(SequenceNetwork):
    def build(self) -> None:
        self.embedding = self.make_embedding()
        self.filters = nn.ModuleList(nn.Conv1d(self.settings.vector_size, self.settings.hidden, k) for k in WIDTHS)
        self.head = nn.Linear(len(WIDTHS) * self.settings.hidden, self.outputs)

    def forward(self, inputs: Sequences, rows: np.ndarray, dropout: Dropout) -> Tensor:
        batch, gap = inputs.take(rows), max(WIDTHS)
        # The stays end to end, each followed by padding. A window begins at each word; an empty stay has one too.
        padded = np.full(len(batch.words) + gap * len(rows), len(self.features.words))
        padded[np.arange(len(batch.words)) + gap * owners_of(batch.offsets)] = batch.words
        spans = [(a + gap * i, max(b, a + 1) + gap * i) for i, (a, b) in enumerate(pairwise(batch.offsets.tolist()))]
        distinct, places = map(self.tensor, np.unique(padded, return_inverse=True))
        vectors, maxima = self.embedding(distinct), []  # [V, D]
        for convolution in self.filters.children():
            weight = convolution.get_parameter("weight").permute(0, 2, 1).contiguous()  # [filters, width, D]
            windows = places.unfold(0, weight.shape[1], 1)  # [positions, width]
            winners = nn.functional.embedding(windows[_winners(vectors, weight, windows, spans)], vectors)
            maxima.append(torch.einsum("bfwd,fwd->bf", winners, weight) + convolution.get_parameter("bias"))
        return self.head(dropout(torch.cat(maxima, dim=1).relu()))


@torch.no_grad()
def _winners(vectors: Tensor, weight: Tensor, windows: Tensor, spans: list[tuple[int, int]]) -> Tensor:
    """The position at which each filter responds most within each span, int64[spans, filters]."""
    filters, width, _ = weight.shape
    products = (vectors @ weight.transpose(0, 1).flatten(0, 1).T).view(-1, filters)  # [V * width, filters]
    terms = windows * width + torch.arange(width, device=windows.device)
    responses = (nn.functional.embedding_bag(terms[start:end], products, mode="sum") for start, end in spans)
    return torch.stack([start + own.max(dim=0).indices for (start, _), own in zip(spans, responses, strict=True)])
