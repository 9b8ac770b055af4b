"""What one fit is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clinray.risk.features.corpus import Corpus

# Called after each epoch with its scores, and a function that serialises the whole state of the fit.
OnEpoch = Callable[[dict[str, float], Callable[[], bytes]], None]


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
