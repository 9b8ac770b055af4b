"""The report's curves, from each model's first seed. None has a point for one patient."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from markupsafe import Markup

from clinray.report.page import MUTED, PALETTE, drawing, image
from clinray.report.risk.figures import GUIDE
from clinray.risk.outcomes.areas import areas
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.outcome import Chances, Outcome
from clinray.risk.outcomes.resamples import Resamples
from clinray.risk.outcomes.survival import Survival, by_horizon, kaplan_meier
from clinray.risk.settings import BASELINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _FEWEST_AT_RISK = 1000, 10
RISK_GROUPS = ("Lowest third", "Middle third", "Highest third")


def curves(runs: Mapping[str, pa.Table], outcome: Outcome, metrics: Mapping[str, Any]) -> list[Markup]:
    """Several classes or labels are pooled, each against the rest."""
    panels: list[Callable[[Axes], None]] = []
    chances = {
        name: own for name, rows in runs.items() if (own := outcome.chances(rows)) and 0 < own.happened.mean() < 1
    }
    if isinstance(outcome, Survival):
        panels += [partial(_by_risk, outcome, *next(iter(runs.items()))), partial(_over_time, outcome, runs)]
    if isinstance(outcome, Number):
        panels.append(partial(_by_prediction, runs))
    if chances:
        panels += [partial(_roc, chances), partial(_precision_recall, chances)]
        panels.append(partial(_calibration, {name: metrics["models"][name]["calibration"]["bins"] for name in chances}))
        panels += [partial(_decision, chances)] if outcome.outputs == 1 else []
    return [_panel(draw, list(runs)) for draw in panels]


def risk_groups(predictions: pa.Table) -> list[pa.Table]:
    return [
        predictions.take(rows)
        for rows in np.array_split(np.argsort(predictions["risk"].to_numpy(), kind="stable"), len(RISK_GROUPS))
    ]


def _panel(draw: Callable[["Axes"], None], names: list[str]) -> Markup:
    with drawing(5.4, 3.9) as figure:
        axes = figure.subplots()
        axes.set_prop_cycle(color=[MUTED if name == BASELINE else PALETTE[i] for i, name in enumerate(names)])
        draw(axes)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower right" if axes.get_title() == "ROC" else "best")
        return image(figure, axes.get_title())


def _counts(chances: Chances, thresholds: np.ndarray) -> list[np.ndarray]:
    """The weight of the true and of the false positives at or above each of the rising thresholds."""
    places, weights = np.searchsorted(thresholds, chances.probabilities.ravel(), "right"), chances.weights[:, None]
    sums = (
        np.bincount(places, (weights * own).ravel(), len(thresholds) + 1)
        for own in (chances.happened, ~chances.happened)
    )
    return [own[::-1].cumsum()[::-1][1:] for own in sums]


def _corners(chances: Chances) -> np.ndarray:
    positive = np.unique(chances.probabilities[chances.happened])
    positive = positive[:: -(-len(positive) // _MOST_POINTS)]
    return np.unique([0, *positive, *np.nextafter(positive, 2), np.inf])


def _prevalence(chances: Chances) -> float:
    return float(np.average(chances.happened.mean(axis=1), weights=chances.weights))


def _roc(each: Mapping[str, Chances], axes: "Axes") -> None:
    for name, chances in each.items():
        hits, alarms = _counts(chances, _corners(chances))
        axes.plot(alarms / (alarms[0] or 1), hits / hits[0], label=name)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")


def _precision_recall(each: Mapping[str, Chances], axes: "Axes") -> None:
    for name, chances in each.items():
        hits, alarms = _counts(chances, _corners(chances))
        axes.plot(
            hits[hits > 0] / hits[0], hits[hits > 0] / (hits + alarms)[hits > 0], label=name, drawstyle="steps-post"
        )
    axes.axhline(_prevalence(chances), **GUIDE)
    axes.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", ylim=(0, 1.03))


def _calibration(each: Mapping[str, list[dict[str, float]]], axes: "Axes") -> None:
    for name, bins in each.items():
        predicted, observed, low, high = (
            np.array([own[key] for own in bins]) for key in ("predicted", "observed", "low", "high")
        )
        reach = np.abs([observed - low, high - observed])
        axes.errorbar(predicted, observed, reach, fmt="o-", markersize=3.5, elinewidth=0.7, label=name)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(title="Calibration", xlabel="Mean predicted probability", ylabel="Observed share")


def _decision(each: Mapping[str, Chances], axes: "Axes") -> None:
    prevalence = _prevalence(next(iter(each.values())))
    thresholds = np.linspace(0.005, min(max(4 * prevalence, 0.3), 0.95), 120)
    odds = thresholds / (1 - thresholds)
    for name, chances in each.items():
        hits, alarms = _counts(chances, thresholds)
        axes.plot(thresholds, (hits - alarms * odds) / chances.weights.sum(), label=name)
    axes.plot(thresholds, prevalence - (1 - prevalence) * odds, "--", label="treat all", color=MUTED, linewidth=0.8)
    axes.axhline(0, label="treat none", **GUIDE)
    limits = (-0.2 * prevalence, 1.1 * prevalence)
    axes.set(title="Decision curve", xlabel="Threshold probability", ylabel="Net benefit", ylim=limits)


def _by_risk(outcome: Survival, name: str, predictions: pa.Table, axes: "Axes") -> None:
    """Each curve ends where fewer than ten are left at risk."""
    for group, rows, colour in zip(
        RISK_GROUPS, risk_groups(predictions), (PALETTE[2], PALETTE[4], PALETTE[1]), strict=True
    ):
        durations, events = outcome.targets(rows).T
        if len(durations) >= _FEWEST_AT_RISK:
            times = np.linspace(0, np.sort(durations)[-_FEWEST_AT_RISK], 200)
            axes.step(times, kaplan_meier(durations, events, times), where="post", label=group, color=colour)
    axes.axvline(outcome.horizon, **GUIDE)
    axes.set(
        title=f"Kaplan–Meier by the risk from {name}",
        xlabel="Duration",
        ylabel="Share without the event",
        ylim=(0, 1.03),
    )


def _over_time(outcome: Survival, runs: Mapping[str, pa.Table], axes: "Axes") -> None:
    for name, rows in runs.items():
        durations, events = outcome.targets(rows).T
        times, found = np.quantile(durations[events > 0], np.linspace(0.1, 0.9, 9)) if events.any() else [], []
        for happened, weights in (by_horizon(durations, events, time) for time in times):
            found.append(areas(outcome.ranking(rows), happened, Resamples.once(len(rows)), weights)[0, 0])
        axes.plot(times, found, "o-", markersize=3.5, label=name)
    axes.set(title="AUROC over time", xlabel="Duration", ylabel="AUROC for an event by then")


def _by_prediction(runs: Mapping[str, pa.Table], axes: "Axes") -> None:
    for name, rows in runs.items():
        predicted, labels = rows["predicted"].to_numpy(), rows["label"].to_numpy()
        bins = np.array_split(np.argsort(predicted, kind="stable"), min(max(len(rows) // _FEWEST_AT_RISK, 1), 10))
        axes.plot(
            [predicted[own].mean() for own in bins],
            [labels[own].mean() for own in bins],
            "o-",
            markersize=3.5,
            label=name,
        )
    axes.axline((labels.mean(), labels.mean()), slope=1, **GUIDE)
    axes.set(title="Calibration", xlabel="Mean prediction", ylabel="Mean label")
