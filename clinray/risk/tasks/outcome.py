"""A kind of outcome: all that a cohort, a network and a score need to know of what the labels are."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from torch import Tensor


class Outcome(ABC):
    """A model gives each stay `outputs` numbers. Only its outcome knows what they mean."""

    scores: ClassVar[dict[str, str]]  # the main scores' keys and names; a search maximises the first

    @classmethod
    @abstractmethod
    def of(cls, stays: pa.Table) -> Self:
        """As the labels of a cohort define it."""

    @classmethod
    @abstractmethod
    def restore(cls, description: dict[str, Any]) -> Self:
        """The inverse of `describe`."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """As JSON, for a model's description and for metrics.json."""

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @abstractmethod
    def check(self, stays: pa.Table) -> None:
        """Refuse a cohort, or its training side, from whose labels nothing can be learnt."""

    @abstractmethod
    def targets(self, stays: pa.Table) -> np.ndarray:
        """The labels as `loss` takes them, with a row for each stay."""

    @abstractmethod
    def prior(self, targets: "Tensor") -> "Tensor":
        """The outputs that suit a stay of which nothing is known, [outputs]."""

    @abstractmethod
    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """Summed over the stays."""

    @abstractmethod
    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        """The first of `scores` and any that come cheaply with it, for an epoch or a trial."""

    def threshold(self, outputs: np.ndarray, targets: np.ndarray) -> float:
        """Where a decision is to fall, from stays that the model did not learn from."""
        return 0.5

    @abstractmethod
    def columns(self, stays: pa.Table, outputs: np.ndarray, threshold: float) -> dict[str, Any]:
        """Its columns of predictions.parquet: the labels, and what is predicted."""

    @abstractmethod
    def evaluate(self, predictions: pa.Table, stays: pa.Table, seed: int) -> dict[str, Any]:
        """The scores of metrics.json, with their intervals."""

    @abstractmethod
    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        """A few words on these stays' labels, or none. `cases` is the task's name for those who have the outcome."""
