"""A neural model: a `Scorer` that the one training loop fits."""

from typing import Any, ClassVar

import numpy as np
import torch

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features, fit_word_vectors
from clinray.risk.models.scorer import Scorer
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.settings import WordVectorSettings
from clinray.risk.training.data import HeldOut, TrainingData
from clinray.risk.training.loop import fit
from clinray.risk.training.trainable import Trainable


class Network(Trainable, Scorer):
    feature_kind: ClassVar[str] = "word2vec"
    feature_settings: ClassVar[tuple[str, ...]] = tuple(WordVectorSettings.model_fields)

    def __init__(self, settings: Any, features: Features, outcome: Outcome) -> None:
        Trainable.__init__(self)
        Scorer.__init__(self, settings, features, outcome)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        return fit_word_vectors(settings, train, seed)

    def learn(self, data: TrainingData) -> HeldOut:
        return HeldOut(fit(self, data), data.val_targets)

    def predict(self, corpus: Corpus) -> np.ndarray:
        with self.running():
            return self.evaluate(self.encode(corpus), len(corpus)).cpu().numpy()

    def embed(self, corpus: Corpus) -> np.ndarray:
        """What the last layer reads."""
        states = []
        with self.head.register_forward_pre_hook(lambda _, inputs: states.append(inputs[0].cpu().numpy())):
            self.predict(corpus)
        return np.concatenate(states)

    def move_to(self, device: str) -> None:
        self.to(device)

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.state_dict().items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.initialise(0)
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
