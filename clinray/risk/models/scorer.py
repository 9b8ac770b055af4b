"""What every model implements. `Model` wraps one for users, and `learning` fits one."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from clinray.errors import InputError
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import Numbers
from clinray.risk.features.vocabulary import Features
from clinray.risk.outcomes.outcome import Outcome, Slopes
from clinray.risk.training.data import HeldOut, TrainingData


class Parts(NamedTuple):
    """Each input's part in some quantity."""

    tokens: np.ndarray  # float32[T]
    numbers: np.ndarray | None = None  # float32[S, columns of `Numbers`]


Explainer = Callable[[Slopes], Parts]  # The quantity is `outputs · slopes`.


class Scorer(ABC):
    """Maps stays to the outputs that their outcome asks for."""

    # A name for what `fit_features` makes, and the settings that it reads. Models that agree on both share features.
    feature_kind: ClassVar[str]
    feature_settings: ClassVar[tuple[str, ...]]

    def __init__(self, settings: Any, features: Features, outcome: Outcome) -> None:
        self.settings, self.features, self.outcome = settings, features, outcome

    @cached_property
    def numbers(self) -> Numbers | None:
        """Of a model that reads events or covariates beside its notes."""
        return Numbers.restore(self.features.arrays)

    @staticmethod
    @abstractmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        """Fit whatever needs no labels."""

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus, device: str) -> Corpus:
        """The corpus with any costly work added that depends on no split, so that folds and seeds share it."""
        return corpus

    @abstractmethod
    def learn(self, data: TrainingData) -> HeldOut:
        """Fit, and return outputs for stays that they owe nothing to, from which a threshold is chosen."""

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

    def explainer(self, corpus: Corpus) -> tuple[np.ndarray, Explainer]:
        """The outputs, and what takes them apart."""
        raise NotImplementedError

    def embed(self, corpus: Corpus) -> np.ndarray:
        """A dense vector for each stay, [S, dimensions]."""
        raise InputError("this model has no dense vectors of stays; tm-hgnn-plus and the other networks have")

    def remarks(self) -> list[str]:
        """What a user should know of how the fit went."""
        return []

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        """How many words each of the model's caps keeps it from reading."""
        return {}
