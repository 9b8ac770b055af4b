"""What one fit is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinray.risk.features.corpus import Corpus

# Called after each epoch with its scores, and a function that serialises the whole state of the fit.
OnEpoch = Callable[[dict[str, float], Callable[[], bytes]], None]


class HeldOut(NamedTuple):
    outputs: np.ndarray
    targets: np.ndarray


@dataclass(frozen=True)
class TrainingData:
    """One fit's stays and circumstances."""

    train: Corpus
    val: Corpus
    train_targets: np.ndarray  # as the outcome gives them
    val_targets: np.ndarray
    seed: int
    device: str = "cpu"
    resume: bytes | None = None
    on_epoch: OnEpoch | None = None
    spares_val: bool = False  # in a trial, which is scored on those stays

    def all_known(self) -> tuple[Corpus, np.ndarray]:
        """For a model that validates itself on inner folds: the training stays, and then any others it may have."""
        if self.spares_val:
            return self.train, self.train_targets
        return Corpus.concatenate([self.train, self.val]), np.concatenate([self.train_targets, self.val_targets])
