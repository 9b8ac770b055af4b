"""What every model implements. `Model` wraps one for users, and `learning` fits one."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features
from clinray.risk.tasks.outcome import Outcome
from clinray.risk.training.data import TrainingData


class Scorer(ABC):
    """Maps stays to the outputs that their outcome asks for."""

    # A name for what `fit_features` makes, and the settings that it reads. Models that agree on both share features.
    feature_kind: ClassVar[str]
    feature_settings: ClassVar[tuple[str, ...]]

    def __init__(self, settings: Any, features: Features, outcome: Outcome) -> None:
        self.settings, self.features, self.outcome = settings, features, outcome

    @staticmethod
    @abstractmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        """Fit whatever needs no labels."""

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus) -> Corpus:
        """The corpus with any costly work added that depends on no split, so that folds and seeds share it."""
        return corpus

    @abstractmethod
    def learn(self, data: TrainingData) -> np.ndarray:
        """Fit, and return the validation stays' outputs, from which a threshold is chosen."""

    @abstractmethod
    def predict(self, corpus: Corpus) -> np.ndarray:
        """float[S, outputs]. A stay's row depends on that stay alone."""

    @abstractmethod
    def weights(self) -> dict[str, np.ndarray]:
        """Everything that `learn` set."""

    @abstractmethod
    def restore(self, weights: dict[str, np.ndarray]) -> None:
        """The inverse of `weights`. Raises KeyError, ValueError or RuntimeError if they don't fit."""

    def move_to(self, device: str) -> None:  # noqa: B027  A model without a network has nothing to move.
        """Score on this device from now on."""

    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """For a corpus of one stay: each word node's category, and the nodes' states by layer. Graph models only."""
        return np.empty(0, np.int64), {}

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and each token's part in its stay's log odds (see `log_odds_slopes`), float32[T]."""
        raise NotImplementedError

    def remarks(self) -> list[str]:
        """What a user should know of how the fit went."""
        return []

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        """How many words each of the model's caps keeps it from reading."""
        return {}


def log_odds_slopes(outputs: np.ndarray) -> np.ndarray:
    """How a single output, or of several classes the likeliest's log odds, moves with each output, [S, outputs].

    >>> log_odds_slopes(np.array([[0.0, 2.0, 0.0]])).tolist()
    [[-0.5, 1.0, -0.5]]
    """
    if outputs.shape[1] == 1:
        return np.ones(outputs.shape, np.float32)
    chosen = np.arange(outputs.shape[1]) == outputs.argmax(axis=1)[:, None]
    return (chosen - softmax(np.where(chosen, -np.inf, outputs), axis=1)).astype(np.float32)
