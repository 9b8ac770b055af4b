"""A number for each stay, under squared error. A model's one output is that number, standardised."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.risk.outcomes.outcome import Aims, Derivatives, Outcome, Slopes, conformal_quantile
from clinray.risk.outcomes.resamples import Resamples, ratio

if TYPE_CHECKING:
    from torch import Tensor

_COVERAGE = 0.9


@dataclass(frozen=True)
class Number(Outcome):
    coverage: float = _COVERAGE  # of the intervals
    centre: float = 0
    spread: float = 1
    below: float | None = None  # how far an interval reaches from its prediction; None if too few stays could tell
    above: float | None = None
    weights_in: ClassVar[str] = "the label's own unit"
    ranked_by: ClassVar[str] = "predicted"

    @classmethod
    def of(cls, stays: pa.Table, aims: Aims) -> Self:
        return cls(aims.coverage or _COVERAGE)

    def facts(self) -> dict[str, Any]:
        return {"coverage": self.coverage}

    def check(self, stays: pa.Table) -> None:
        if pc.count_distinct(stays["label"]).as_py() == 1:
            raise InputError(f"all {len(stays):,} stays have the same label, so there is nothing to learn")

    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        labels = stays["label"].to_numpy()
        middle = min(np.quantile(labels, 0.5, method="lower"), np.unique(labels)[-2:][0])
        return (labels > middle).astype(np.int64), [f"with a label up to {middle:g}", f"with a label over {middle:g}"]

    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        return "" if (mean := pc.mean(stays["label"]).as_py()) is None else f"with a mean label of {mean:,.4g}"

    def for_training(self, stays: pa.Table) -> Self:
        labels = stays["label"].to_numpy()
        return replace(self, centre=float(labels.mean()), spread=float(labels.std()) or 1)

    def targets(self, stays: pa.Table) -> np.ndarray:
        """float32[S, 1]."""
        return np.asarray((stays["label"].to_numpy()[:, None] - self.centre) / self.spread, np.float32)

    def prior(self, targets: np.ndarray) -> np.ndarray:
        return targets.mean(axis=0)

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        return ((outputs - targets) ** 2).sum() / 2

    def derivatives(self, outputs: np.ndarray, targets: np.ndarray) -> Derivatives:
        errors = outputs - targets
        return Derivatives(errors[:, 0] ** 2 / 2, errors, np.ones_like(errors))

    def least_squares(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return targets, np.ones(len(targets), np.float32)

    def settled(self, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """Each side gets half of the misses, so a skewed number has a skewed interval."""
        errors, share = (outputs - targets)[:, 0].astype(np.float64) * self.spread, (1 + self.coverage) / 2
        return replace(self, below=conformal_quantile(errors, share), above=conformal_quantile(-errors, share))

    def columns(self, stays: pa.Table, outputs: np.ndarray) -> dict[str, Any]:
        predicted = pa.array(self.shown(outputs, outputs))
        return {
            "label": stays["label"] if "label" in stays.column_names else pa.nulls(len(stays), pa.float64()),
            "predicted": predicted,
            "low": pc.subtract(predicted, pa.scalar(self.below, pa.float64())),
            "high": pc.add(predicted, pa.scalar(self.above, pa.float64())),
        }

    def explained(self, outputs: np.ndarray) -> list[Slopes]:
        return [Slopes(columns, values * np.float32(self.spread)) for columns, values in super().explained(outputs)]

    def shown(self, outputs: np.ndarray, final: np.ndarray) -> np.ndarray:
        return outputs[:, 0].astype(np.float64) * self.spread + self.centre

    def ranking(self, predictions: pa.Table) -> np.ndarray:
        return predictions["predicted"].to_numpy()

    def told(self, row: dict[str, Any], event: str | None) -> tuple[str, str | None]:
        within = "" if row["low"] is None else f" ({row['low']:,.4g} to {row['high']:,.4g})"
        return f"{row['predicted']:,.4g}{within}", None if row["label"] is None else f"{row['label']:,g}"

    @property
    def scores(self) -> dict[str, str]:
        return {"r2": "R²", "mae": "Mean absolute error", "rmse": "Root mean squared error"}

    def resampled(self, predictions: pa.Table, resamples: Resamples, brief: bool = False) -> dict[str, np.ndarray]:
        labels, low, high = (predictions[name].to_numpy() for name in ("label", "low", "high"))
        scores = _errors(self.ranking(predictions), labels, resamples)
        coverage, width = resamples.means(
            np.where(np.isnan(low), np.nan, (low <= labels) & (labels <= high)), high - low
        )
        return scores | {"coverage": coverage, "width": width}

    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        return {"r2": float(_errors(outputs[:, 0], targets[:, 0], Resamples.once(len(targets)))["r2"][0])}

    def misses(self, predictions: pa.Table) -> np.ndarray:
        return np.abs(self.ranking(predictions) - predictions["label"].to_numpy())

    def linked(self, shown: np.ndarray) -> np.ndarray:
        return shown


def _errors(predicted: np.ndarray, labels: np.ndarray, resamples: Resamples) -> dict[str, np.ndarray]:
    errors, centred = predicted - labels, labels - labels.mean()
    absolute, squared, mean, square = resamples.means(np.abs(errors), errors**2, centred, centred**2)
    variance = np.where(square - mean**2 > 1e-9 * square, square - mean**2, 0)
    return {"r2": 1 - ratio(squared, variance), "mae": absolute, "rmse": np.sqrt(squared)}
