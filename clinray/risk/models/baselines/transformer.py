"""A pretrained encoder's mean state over a stay's notes, and a small head.

On a CPU the encoder is frozen, so each stay is embedded once. On a GPU it is fine-tuned, in bfloat16.
"""

from typing import Any, Self

import numpy as np
from torch import Tensor, nn

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.pretrained import Pretrained, Windows
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.network import Network
from clinray.risk.training.data import HeldOut, TrainingData
from clinray.risk.training.trainable import Dropout
from clinray.text.vectors import hub


class Transformer(Network):
    feature_kind, feature_settings = "tokeniser", ("encoder",)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        return Features.count(train, min_count=1).adding(**Pretrained.describe(settings.encoder))

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus, device: str) -> Corpus:
        if _is_tuned(settings, device):
            return corpus
        frozen = (
            Pretrained.load(settings.encoder)
            if settings.pretrained
            else Pretrained.blank(Pretrained.describe(settings.encoder))
        )
        return frozen.on(device).read_ahead(corpus, settings)

    def build(self) -> None:
        self.encoder = self.pretrained.encoder.eval().requires_grad_(self.tuned)
        width, hidden = self.pretrained.width, self.settings.hidden
        self.hidden = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.ReLU())
        self.head = nn.Linear(hidden, self.outputs)

    def train(self, mode: bool = True) -> Self:
        """The encoder is never in training mode: its own dropout would draw from outside the fit's random state."""
        super().train(mode)
        self.encoder.eval()
        return self

    def learn(self, data: TrainingData) -> HeldOut:
        self.tuned, described = _is_tuned(self.settings, data.device), self.features.arrays
        self.pretrained = (
            Pretrained(described, hub.load_model(self.settings.encoder))
            if self.settings.pretrained
            else Pretrained.blank(described)
        )
        return super().learn(data)

    def weights(self) -> dict[str, np.ndarray]:
        return super().weights() | {"tuned": np.array([self.tuned])}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.tuned, self.pretrained = bool(weights["tuned"][0]), Pretrained.blank(self.features.arrays)
        super().restore({name: value for name, value in weights.items() if name != "tuned"})

    @property
    def learning_rate(self) -> float:
        return self.settings.fine_tune_rate if self.tuned else self.settings.learning_rate

    def encode(self, corpus: Corpus) -> Windows | Tensor:
        """Windows if the encoder learns, and otherwise each stay's vector, [S, width]."""
        if self.tuned:
            return self.pretrained.windows(corpus, self.settings)
        return self.tensor(self.pretrained.frozen_vectors(corpus, self.settings))

    def forward(self, inputs: Windows | Tensor, rows: np.ndarray, dropout: Dropout) -> Tensor:
        vectors = (
            self.pretrained.stay_vectors(inputs, rows) if isinstance(inputs, Windows) else inputs[self.tensor(rows)]
        )
        return self.head(dropout(self.hidden(vectors)))

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        dropped = self.pretrained.windows(corpus, self.settings).dropped
        return {f"word pieces past a stay's first {self.settings.pieces_per_stay:,}": dropped}


def _is_tuned(settings: Any, device: str) -> bool:
    return device != "cpu" if settings.fine_tune is None else settings.fine_tune
