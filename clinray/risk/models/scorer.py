"""What every model implements. `Model` wraps one for users, and `training` fits one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features

# Called after each epoch with its scores, and a function that serialises the whole state of the fit.
OnEpoch = Callable[[dict[str, float], Callable[[], bytes]], None]


@dataclass(frozen=True)
class TrainingData:
    """One fit's stays and circumstances."""

    train: Corpus
    val: Corpus
    train_targets: np.ndarray  # int64[train], positions in the classes
    val_targets: np.ndarray  # int64[val]
    seed: int
    device: str = "cpu"
    resume: bytes | None = None
    on_epoch: OnEpoch | None = None


class Scorer(ABC):
    """Maps stays to one logit per class."""

    # A name for what `fit_features` makes, and the settings that it reads. Models that agree on both share features.
    feature_kind: ClassVar[str]
    feature_settings: ClassVar[tuple[str, ...]]

    def __init__(self, settings: Any, features: Features, classes: int) -> None:
        self.settings, self.features, self.classes = settings, features, classes

    @staticmethod
    @abstractmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        """Fit whatever needs no labels."""

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus) -> Corpus:
        """The corpus with any costly work added that depends on no split, so that folds and seeds share it."""
        return corpus

    @abstractmethod
    def learn(self, data: TrainingData) -> tuple[np.ndarray, np.ndarray]:
        """Fit, and return logits and targets of stays held out from the fit, from which a threshold is chosen."""

    @abstractmethod
    def logits(self, corpus: Corpus) -> np.ndarray:
        """float[S, classes]. A stay's row depends on that stay alone."""

    @abstractmethod
    def weights(self) -> dict[str, np.ndarray]:
        """Everything that `learn` set."""

    @abstractmethod
    def restore(self, weights: dict[str, np.ndarray]) -> None:
        """The inverse of `weights`. Raises KeyError, ValueError or RuntimeError if they don't fit."""

    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """For a corpus of one stay: each word node's category, and the nodes' states by layer. Graph models only."""
        return np.empty(0, np.int64), {}

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and each token's part in its stay's log odds (see `log_odds_slopes`), float32[T]."""
        raise NotImplementedError

    def remarks(self) -> list[str]:
        """What a user should know of how the fit went."""
        return []

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        """How many words each of the model's caps keeps it from reading."""
        return {}


def log_odds_slopes(logits: np.ndarray) -> np.ndarray:
    """How the log odds of the positive class, or of several the likeliest, move with each logit, [S, classes].

    >>> log_odds_slopes(np.array([[0.0, 2.0, 0.0]])).tolist()
    [[-0.5, 1.0, -0.5]]
    """
    explained = np.ones(len(logits), np.int64) if logits.shape[1] == 2 else logits.argmax(axis=1)
    chosen = np.arange(logits.shape[1]) == explained[:, None]
    return (chosen - softmax(np.where(chosen, -np.inf, logits), axis=1)).astype(np.float32)
