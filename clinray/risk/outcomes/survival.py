"""The time to an event, which may be censored. A model's one output is a log hazard ratio, under Cox's likelihood.

Stays and predictions have a `duration`. A stay's `label` is its `event`.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.risk.outcomes.outcome import Aims, Chances, Derivatives, Outcome
from clinray.risk.outcomes.resamples import Resamples

if TYPE_CHECKING:
    from torch import Tensor

_FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Survival(Outcome):
    horizon: float  # in the unit of the durations; `risk` is the chance of the event by then
    baseline: float = 0  # the log cumulative hazard by then, of a stay whose output is 0
    weights_in: ClassVar[str] = "log hazard ratios"
    ranked_by: ClassVar[str] = "risk"

    @classmethod
    def of(cls, stays: pa.Table, aims: Aims) -> Self:
        """Unless it is named, the horizon is about the time by which half of the events had come."""
        times = stays["duration"].filter(pc.equal(stays["label"], 1)).to_numpy()
        return cls(aims.horizon or (float(f"{np.median(times):.2g}") if len(times) else 0))

    def facts(self) -> dict[str, Any]:
        return {"horizon": self.horizon}

    def check(self, stays: pa.Table) -> None:
        durations, events = self.targets(stays).T
        if events.sum() < _FEWEST_EVENTS:
            raise InputError(f"only {events.sum():.0f} of {len(stays):,} stays have the event; give more patients")
        if events[durations <= self.horizon].sum() < _FEWEST_EVENTS / 2 or not (durations > self.horizon).any():
            raise InputError(
                f"the horizon, {self.horizon:g}, needs events before it and stays that are followed past it; give "
                f"--horizon in the unit of duration, which runs from {durations.min():g} to {durations.max():g}"
            )

    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        return stays["label"].to_numpy(), ["that were censored", "with the event"]

    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        return "" if (events := pc.sum(stays["label"]).as_py()) is None else f"{events:,} events"

    def targets(self, stays: pa.Table) -> np.ndarray:
        """Each duration and event, float64[S, 2]."""
        events = stays["label" if "label" in stays.column_names else "event"]
        return np.stack([stays["duration"].to_numpy(), events.to_numpy()], axis=1, dtype=np.float64)

    def prior(self, targets: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        """The negative partial likelihood, with Breslow's ties. Those at risk are those among `targets`."""
        import torch

        backwards, order = (-targets[:, 0]).sort(stable=True)
        at_risk = outputs[order, 0].logcumsumexp(0)[torch.searchsorted(backwards, backwards, right=True) - 1]
        return (targets[order, 1].to(outputs.dtype) * (at_risk - outputs[order, 0])).sum()

    def derivatives(self, outputs: np.ndarray, targets: np.ndarray) -> Derivatives:
        logs, events = outputs[:, 0].astype(np.float64) - outputs.max(), targets[:, 1]
        place, at_risk, happened = _risk_sets(targets, np.exp(logs))
        expected = (happened / at_risk).cumsum()[place] * np.exp(logs)
        return Derivatives(events * (np.log(at_risk[place]) - logs), (expected - events)[:, None], expected[:, None])

    def least_squares(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One Newton step from no effect. As in Gehan's test, a time counts by the share of stays still at risk."""
        place, at_risk, happened = _risk_sets(targets, np.ones(len(targets)))
        observed, expected = targets[:, 1] * at_risk[place], happened.cumsum()[place]
        weights = np.maximum(observed + expected, 1e-3)
        return np.asarray((observed - expected) / weights, np.float32)[:, None], np.asarray(
            weights / weights.mean(), np.float32
        )

    def settled(self, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """Breslow's estimate. Half an event stands in for none, so that risks still rank."""
        _, at_risk, happened = _risk_sets(targets, np.exp(outputs[:, 0].astype(np.float64)))
        hazard = (happened / at_risk)[np.unique(targets[:, 0]) <= self.horizon].sum()
        return replace(self, baseline=float(np.log(hazard or 0.5 / at_risk[0])))

    def columns(self, stays: pa.Table, outputs: np.ndarray) -> dict[str, Any]:
        known = "duration" in stays.column_names and "label" in stays.column_names
        return {
            "duration": stays["duration"] if known else pa.nulls(len(stays), pa.float64()),
            "event": stays["label"] if known else pa.nulls(len(stays), pa.int64()),
            "risk": pa.array(self.shown(outputs, outputs)),
        }

    def shown(self, outputs: np.ndarray, final: np.ndarray) -> np.ndarray:
        return -np.expm1(-np.exp(outputs[:, 0].astype(np.float64) + self.baseline))

    def ranking(self, predictions: pa.Table) -> np.ndarray:
        return predictions["risk"].to_numpy()

    def told(self, row: dict[str, Any], event: str | None) -> tuple[str, str | None]:
        if row["event"] is None:
            return f"{row['risk']:.1%}", None
        return f"{row['risk']:.1%}", f"{(event or 'event') if row['event'] else 'censored'} at {row['duration']:g}"

    @property
    def scores(self) -> dict[str, str]:
        return {
            "concordance": "Concordance",
            "auroc": f"AUROC at {self.horizon:g}",
            "brier": f"Brier at {self.horizon:g}",
        }

    def resampled(self, predictions: pa.Table, resamples: Resamples, brief: bool = False) -> dict[str, np.ndarray]:
        from clinray.risk.outcomes.areas import areas, concordance

        risks, (durations, events) = self.ranking(predictions), self.targets(predictions).T
        happened, weights = by_horizon(durations, events, self.horizon)
        return {
            "concordance": concordance(risks, durations, events > 0, resamples),
            "auroc": areas(risks, happened, resamples, weights)[0],
            "brier": resamples.means(weights * (risks - happened) ** 2)[0],
        }

    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        from clinray.risk.outcomes.areas import concordance

        found = concordance(outputs[:, 0], targets[:, 0].copy(), targets[:, 1] > 0, Resamples.once(len(targets)))
        return {"concordance": float(found[0])}

    def misses(self, predictions: pa.Table) -> np.ndarray:
        risks, happened, weights = self.chances(predictions)
        return np.abs(risks - happened)[:, 0] * (weights > 0)

    def chances(self, predictions: pa.Table) -> Chances:
        durations, events = self.targets(predictions).T
        happened, weights = by_horizon(durations, events, self.horizon)
        return Chances(self.ranking(predictions)[:, None], happened[:, None], weights)

    def positives(self, predictions: pa.Table) -> int | None:
        return int(self.targets(predictions)[:, 1].sum())


def by_horizon(durations: np.ndarray, events: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Whether each stay had the event by the horizon, and its weight: 0 if it was censored before, and otherwise
    1 over the chance of having been followed for so long (Graf et al. 1999; Uno et al. 2007).

    >>> by_horizon(np.array([1.0, 2, 3, 9]), np.array([1, 0, 1, 0]), 5)[1].round(2).tolist()
    [1.0, 0.0, 1.5, 1.5]
    """
    place, at_risk, happened = _risk_sets(np.stack([durations, events], axis=1), np.ones(len(events)))
    followed = np.cumprod(1 - (np.bincount(place) - happened) / np.maximum(at_risk - happened, 1))
    had = (durations <= horizon) & (events > 0)
    at_horizon = np.append(1, followed)[np.searchsorted(np.unique(durations), horizon, "right")]
    chances = np.where(had, followed[place], at_horizon)
    return had, np.divide(had | (durations > horizon), chances, out=np.zeros(len(had)), where=chances > 0)


def kaplan_meier(durations: np.ndarray, events: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The share without the event at each of the times."""
    _, at_risk, happened = _risk_sets(np.stack([durations, events], axis=1), np.ones(len(events)))
    return np.append(1, np.cumprod(1 - happened / at_risk))[np.searchsorted(np.unique(durations), times, "right")]


def _risk_sets(targets: np.ndarray, hazards: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each stay's place among the distinct durations; and at each of those, the hazard at risk and the events."""
    place = np.unique(targets[:, 0], return_inverse=True)[1]
    return place, np.bincount(place, hazards)[::-1].cumsum()[::-1].clip(1e-300), np.bincount(place, targets[:, 1])
