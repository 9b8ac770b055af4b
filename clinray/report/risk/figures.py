"""The report's figures."""

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from clinray.report.page import MUTED, PALETTE, drawing, image
from clinray.report.risk.read import WhatWasRead
from clinray.risk.evaluation.metrics import Run
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.settings import BASELINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": ":"}
_NODE_MODELS = ("tm-hgnn", "tm-hgnn-plus", "texting", "hypergat")
_MOST_NODES = 600

# Probabilities and whether each came true, for each model.
Outcomes = Mapping[str, tuple[np.ndarray, np.ndarray]]


def curves(runs: Mapping[str, Run]) -> list[Markup]:
    """ROC, precision-recall, calibration and decision curves. Several classes are pooled, each against the rest."""
    outcomes = {}
    for name, run in runs.items():
        scored = slice(1, 2) if run.probabilities.shape[1] == 2 else slice(None)
        happened = (run.targets[:, None] == np.arange(run.probabilities.shape[1]))[:, scored].ravel()
        if happened.any() and not happened.all():
            outcomes[name] = run.probabilities[:, scored].ravel(), happened
    if not outcomes:
        return []
    panels = [_roc, _precision_recall, _calibration]
    binary = next(iter(runs.values())).probabilities.shape[1] == 2
    return [_panel(draw, outcomes) for draw in ([*panels, _decision] if binary else panels)]


def comparison(metrics: dict[str, Any], ranked: list[str]) -> Markup | None:
    """Every model's areas with their intervals."""
    names = [name for name in ranked if metrics["models"][name]["auroc"]["low"] is not None][::-1]
    if len(names) < 3:
        return None
    with drawing(10, 0.9 + 0.26 * len(names)) as figure:
        for axes, area in zip(figure.subplots(1, 2, sharey=True), ("auroc", "auprc"), strict=True):
            value, low, high = ([metrics["models"][n][area][part] for n in names] for part in ("value", "low", "high"))
            colours = [MUTED if name == BASELINE else PALETTE[0] for name in names]
            axes.hlines(names, low, high, colors=colours)
            axes.scatter(value, names, c=colours, s=22, zorder=3)
            axes.set_xlabel(area.upper())
            if BASELINE in names:
                axes.axvline(value[names.index(BASELINE)], **_GUIDE)
        return image(figure, "Each model's AUROC and AUPRC, with intervals")


def training(by_model: Mapping[str, list[dict[str, float]]]) -> Markup | None:
    if not by_model:
        return None
    columns = min(len(by_model), 5)
    rows = math.ceil(len(by_model) / columns)
    with drawing(min(4.5 * columns, 12), 2.2 * rows + 0.3) as figure:
        figure.set_layout_engine("tight")  # constrained layout takes seconds over a large grid
        for number, (name, epochs) in enumerate(by_model.items(), 1):
            axes = figure.add_subplot(rows, columns, number, title=name, xlabel="Epoch")
            for key, label in {"train_loss": "training loss", "val_loss": "validation loss"}.items():
                axes.plot([epoch["epoch"] for epoch in epochs], [epoch[key] for epoch in epochs], label=label)
            axes.axvline(min(epochs, key=lambda epoch: epoch["val_loss"])["epoch"], **_GUIDE)
            axes.locator_params(axis="x", nbins=4, integer=True)
            axes.locator_params(axis="y", nbins=4)
        figure.axes[0].legend()
        return image(figure, "Training and validation loss by epoch")


def word_nodes(read: WhatWasRead | None, predictions: pa.Table, models: Mapping[str, Model]) -> dict[str, Markup]:
    """The first two principal components of one stay's word nodes at each layer, for each graph model."""
    names = [name for name in _NODE_MODELS if name in models]
    if read is None or not names:
        return {}
    stay, drawn = _typical_stay(read.sample, predictions), {}
    for name in names:
        categories, layers = models[name].scorer.word_states(stay)
        if len(categories) < 3:
            continue
        labels = list(map(read.name_of, models[name].categories))
        shown = np.random.default_rng(0).permutation(len(categories))[:_MOST_NODES]
        with drawing(12, 3.1) as figure:
            grid = figure.subplots(1, len(layers), squeeze=False)[0]
            for axes, (layer, states) in zip(grid, layers.items(), strict=True):
                _scatter(axes, _components(states)[shown], categories[shown], labels)
                axes.set(title=layer, xticks=[], yticks=[])
            figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=8, markerscale=2)
            drawn[name] = image(figure, f"Word nodes of one stay in each layer of {name}, coloured by category")
    return drawn


def _typical_stay(corpus: Corpus, predictions: pa.Table) -> Corpus:
    """Of the scored stays of middling length, the one with most categories."""
    scored = np.flatnonzero(pc.is_in(corpus.stays["stay_id"], predictions["stay_id"].unique()).to_numpy())
    by_length = scored[np.argsort(corpus.stays["words"].to_numpy()[scored], kind="stable")]
    offsets, categories = corpus.stay_offsets, corpus.notes["category"]
    rows = by_length[len(by_length) // 2 :][:100]
    return corpus.take([max(rows, key=lambda row: len(categories[offsets[row] : offsets[row + 1]].unique()))])


def _components(states: np.ndarray) -> np.ndarray:
    centred = states - states.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, [-1, -2]]


def _scatter(axes: "Axes", points: np.ndarray, categories: np.ndarray, names: list[str]) -> None:
    for number, category in enumerate(np.unique(categories)):
        label = names[category][:30] if category < len(names) else "unknown"
        marker, colour = "o^s"[number // len(PALETTE) % 3], PALETTE[number % len(PALETTE)]
        style: dict[str, Any] = {"markersize": 3.2, "markeredgewidth": 0, "alpha": 0.7, "color": colour}
        axes.plot(*points[categories == category].T, marker, label=f" {label}", **style)  # "_x" would be hidden


def _panel(draw: Callable[["Axes", Outcomes], None], outcomes: Outcomes) -> Markup:
    with drawing(5.4, 3.9) as figure:
        axes = figure.subplots()
        axes.set_prop_cycle(color=[MUTED if name == BASELINE else PALETTE[i] for i, name in enumerate(outcomes)])
        draw(axes, outcomes)
        axes.legend(loc="lower right" if draw in (_roc, _calibration) else "best")
        return image(figure, axes.get_title())


def _counts(probabilities: np.ndarray, happened: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives at or above each threshold."""
    positive, negative = np.sort(probabilities[happened]), np.sort(probabilities[~happened])
    return len(positive) - np.searchsorted(positive, thresholds), len(negative) - np.searchsorted(negative, thresholds)


def _roc(axes: "Axes", outcomes: Outcomes) -> None:
    for name, (probabilities, happened) in outcomes.items():
        hits, alarms = _counts(probabilities, happened, np.append(np.unique(probabilities), np.inf))
        axes.plot(alarms / alarms[0], hits / hits[0], label=name)
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.set(title="ROC", xlabel="1 − specificity", ylabel="Sensitivity")


def _precision_recall(axes: "Axes", outcomes: Outcomes) -> None:
    for name, (probabilities, happened) in outcomes.items():
        hits, alarms = _counts(probabilities, happened, np.unique(probabilities))
        axes.plot(hits / hits[0], hits / (hits + alarms), label=name, drawstyle="steps-post")
    axes.axhline(happened.mean(), **_GUIDE)
    axes.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", ylim=(0, 1.03))


def _calibration(axes: "Axes", outcomes: Outcomes) -> None:
    top = 0.0
    for name, (probabilities, happened) in outcomes.items():
        # Bins weigh stays and expected events alike, which gives the rare high risks bins of their own.
        order = np.argsort(probabilities)
        shares = np.cumsum(probabilities[order] + probabilities.mean())
        count = int(np.clip(happened.sum() // 10, 4, 10))
        bins = np.split(order, np.searchsorted(shares, shares[-1] * np.arange(1, count) / count))
        points = np.array([[probabilities[rows].mean(), happened[rows].mean()] for rows in bins if len(rows)])
        axes.plot(*points.T, "o-", markersize=3.5, label=name)
        top = max(top, points.max())
    axes.plot([0, top], [0, top], **_GUIDE)
    axes.set(title="Calibration", xlabel="Mean predicted probability", ylabel="Observed share")


def _decision(axes: "Axes", outcomes: Outcomes) -> None:
    prevalence = next(iter(outcomes.values()))[1].mean()
    thresholds = np.linspace(0.005, min(max(4 * prevalence, 0.3), 0.95), 120)
    odds = thresholds / (1 - thresholds)
    for name, (probabilities, happened) in outcomes.items():
        hits, alarms = _counts(probabilities, happened, thresholds)
        axes.plot(thresholds, (hits - alarms * odds) / len(happened), label=name)
    axes.plot(thresholds, prevalence - (1 - prevalence) * odds, "--", label="treat all", color=MUTED, linewidth=0.8)
    axes.axhline(0, label="treat none", **_GUIDE)
    limits = (-0.2 * prevalence, 1.1 * prevalence)
    axes.set(title="Decision curve", xlabel="Threshold probability", ylabel="Net benefit", ylim=limits)
