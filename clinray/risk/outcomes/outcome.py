"""A kind of outcome: all that a cohort, a model, a score and a page need to know of what the labels are."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.special import logit

from clinray.risk.outcomes.resamples import Resamples

if TYPE_CHECKING:
    from torch import Tensor

TINY = 1e-12


@dataclass(frozen=True)
class Aims:
    """What the user asks of a model's decisions."""

    horizon: float | None = None
    threshold: str | None = None  # such as "sensitivity=0.9"
    coverage: float | None = None


class Derivatives(NamedTuple):
    losses: np.ndarray  # [S]
    slopes: np.ndarray  # [S, outputs], of their sum
    curvatures: np.ndarray  # [S, outputs], the diagonal of its Hessian, or more


class Chances(NamedTuple):
    """k probabilities for each of n stays, and what came of them."""

    probabilities: np.ndarray  # float64[n, k]
    happened: np.ndarray  # bool[n, k]
    weights: np.ndarray  # float64[n]


class Slopes(NamedTuple):
    """How a quantity that is to be explained moves with k of each stay's outputs."""

    columns: np.ndarray  # int64[S, k]
    values: np.ndarray  # float32[S, k]

    def dense(self, outputs: int) -> np.ndarray:
        whole = np.zeros((len(self.columns), outputs), np.float32)
        np.put_along_axis(whole, self.columns, self.values, axis=1)
        return whole


class Outcome(ABC):
    """A model gives each stay `outputs` numbers. Only its outcome knows what they mean. Subclasses are dataclasses."""

    weights_in: ClassVar[str] = "log odds"  # the unit of evidence
    ranked_by: ClassVar[str]  # the column of predictions that holds what is `shown`, where there is one output

    @classmethod
    @abstractmethod
    def of(cls, stays: pa.Table, aims: Aims) -> Self:
        """As the labels of a cohort define it."""

    @classmethod
    def restore(cls, description: dict[str, Any]) -> Self:
        """The inverse of `describe`."""
        return cls(**{own.name: description[own.name] for own in fields(cls) if own.name in description})  # type: ignore[arg-type]

    def describe(self) -> dict[str, Any]:
        """As JSON, for a model's description."""
        return dict(vars(self))

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """What a reader of the scores needs to know of it, for metrics.json."""

    @property
    def outputs(self) -> int:
        return 1

    # The cohort

    @abstractmethod
    def check(self, stays: pa.Table) -> None:
        """Refuse a cohort from whose labels nothing can be learnt."""

    @abstractmethod
    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        """The stays in a few groups of like outcome: each one's group, int64[S], and words for each group's stays."""

    @abstractmethod
    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        """A few words on these stays' labels, or none. `cases` is the task's name for those who have the outcome."""

    def as_trained(self, labels: pa.ChunkedArray, of_deaths: bool) -> pa.Array | pa.ChunkedArray:
        """New stays' labels, spelled as those that the model learnt from. `of_deaths`: its 1 is known to be a death."""
        return labels

    # Learning

    def for_training(self, stays: pa.Table) -> Self:
        """With whatever `targets` needs to know of the training stays."""
        return self

    @abstractmethod
    def targets(self, stays: pa.Table) -> np.ndarray:
        """The labels as `loss` takes them, with a row for each stay."""

    @abstractmethod
    def prior(self, targets: np.ndarray) -> np.ndarray:
        """The outputs that suit a stay of which nothing is known, [outputs]."""

    @abstractmethod
    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """Summed over the stays, on any device."""

    @abstractmethod
    def derivatives(self, outputs: np.ndarray, targets: np.ndarray) -> Derivatives:
        """Of the same loss, for models that need no torch."""

    @abstractmethod
    def least_squares(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What a regression is to fit, float32[S, outputs], and the stays' weights, float32[S]."""

    def settled(self, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """With its thresholds and the like, from the outputs for stays that the model did not learn from."""
        return self

    # Predictions

    @abstractmethod
    def columns(self, stays: pa.Table, outputs: np.ndarray) -> dict[str, Any]:
        """Its columns of predictions.parquet: the labels, and what is predicted."""

    def explained(self, outputs: np.ndarray) -> list[Slopes]:
        """The quantities for which evidence is given. Usually there is one."""
        return [Slopes(np.zeros((len(outputs), 1), np.int64), np.ones((len(outputs), 1), np.float32))]

    @abstractmethod
    def shown(self, outputs: np.ndarray, final: np.ndarray) -> np.ndarray:
        """One number for a page for each of `outputs`, which lead up to the `final` ones of their stays, [S]."""

    @abstractmethod
    def ranking(self, predictions: pa.Table) -> np.ndarray:
        """What `shown` gives, from the rows of predictions."""

    @abstractmethod
    def told(self, row: dict[str, Any], event: str | None) -> tuple[str, str | None]:
        """A row of predictions in words: what is predicted, and what is known. `event` is the outcome's name."""

    # Scores

    @property
    @abstractmethod
    def scores(self) -> dict[str, str]:
        """The main scores' keys and names. A search maximises the first."""

    @abstractmethod
    def resampled(self, predictions: pa.Table, resamples: Resamples, brief: bool = False) -> dict[str, np.ndarray]:
        """Each of the `scores` in each resample, and perhaps others. For groups, `brief`: at least the first two."""

    @abstractmethod
    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        """The first of `scores` and any that come cheaply with it, for an epoch or a trial."""

    @abstractmethod
    def misses(self, predictions: pa.Table) -> np.ndarray:
        """How wrong each prediction is, on any scale."""

    def chances(self, predictions: pa.Table) -> Chances | None:
        """Where it predicts probabilities."""
        return None

    def linked(self, shown: np.ndarray) -> np.ndarray:
        """With one output, the inverse of `shown`, but for a constant."""
        return logit(shown.clip(TINY, 1 - TINY))

    def positives(self, predictions: pa.Table) -> int | None:
        """How many of these stays have the outcome, where it is one that a stay has or has not."""
        return None


def as_lists(matrix: np.ndarray) -> pa.Array:
    """A column with a list for each row."""
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1]).cast(pa.list_(pa.float64()))


def as_matrix(column: pa.ChunkedArray, width: int) -> np.ndarray:
    """The inverse of `as_lists`."""
    return column.combine_chunks().flatten().to_numpy().reshape(-1, width)


def named_lists(chosen: np.ndarray, names: list[Any]) -> pa.Array:
    """For each row of a mask, the list of the names that it marks.

    >>> named_lists(np.array([[True, False, True], [False] * 3]), ["a", "b", "c"]).to_pylist()
    [['a', 'c'], []]
    """
    offsets = np.append(0, chosen.sum(axis=1).cumsum()).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pa.array(names).take(np.nonzero(chosen)[1]))


def conformal_quantile(scores: np.ndarray, share: float) -> float | None:
    """A bound that at least `share` of new scores like these stay within; None if there are too few to give one.

    >>> conformal_quantile(np.arange(19.0), 0.9), conformal_quantile(np.arange(5.0), 0.9)
    (17.0, None)
    """
    rank = int(np.ceil(round((len(scores) + 1) * share, 9)))
    return float(np.partition(scores, rank - 1)[rank - 1]) if rank <= len(scores) else None
