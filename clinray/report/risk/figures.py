"""The report's figures of scores and of models."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from clinray.report.page import MUTED, PALETTE, drawing, image
from clinray.report.risk.read import WhatWasRead
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.settings import BASELINE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.8, "linestyle": ":"}
_NODE_MODELS = ("tm-hgnn", "tm-hgnn-plus", "texting", "hypergat")
_MOST_NODES, _MOST_SITES = 600, 40


def comparison(metrics: dict[str, Any], ranked: list[str]) -> Markup | None:
    """Every model's first two scores with their intervals."""
    scores = dict(list(metrics["scores"].items())[:2])
    names = [name for name in ranked if all(metrics["models"][name][key]["low"] is not None for key in scores)]
    if len(names) < 3:
        return None
    with drawing(10, 0.9 + 0.26 * len(names)) as figure:
        for axes, (key, title) in zip(figure.subplots(1, 2, sharey=True), scores.items(), strict=True):
            _forest(axes, {name: metrics["models"][name][key] for name in names}, BASELINE, title)
        return image(figure, f"Each model's {' and '.join(scores.values())}, with intervals")


def sites(metrics: dict[str, Any], lead: str) -> Markup | None:
    """A forest plot: the largest sites, each fold of sites where that is more than one, and all together."""
    (key, title), scores, rows = next(iter(metrics["scores"].items())), metrics["models"][lead], {}
    if "sites" not in scores:
        return None
    largest = sorted(scores["sites"].items(), key=lambda site: -site[1]["stays"])
    groups = [(f"Site {name}", own) for name, own in largest if own[key]["value"] is not None][:_MOST_SITES]
    if metrics["sites"] > len(scores["site_folds"]) > 1:
        groups += [
            (f"Sites of fold {name}", own)
            for name, own in scores["site_folds"].items()
            if own[key]["value"] is not None
        ]
    for name, own in [*groups, *([("All sites", scores)] if scores[key]["value"] is not None else [])]:
        rows[
            f"{name[:40]} ({own['stays']:,} stays"
            + (f", {own['positives']:,} positive)" if "positives" in own else ")")
        ] = own[key]
    if not rows:
        return None
    with drawing(9, 0.9 + 0.24 * len(rows)) as figure:
        _forest(figure.subplots(), rows, list(rows)[-1], f"{title} of {lead}")
        return image(figure, "A forest plot of the held-out sites")


def _forest(axes: "Axes", estimates: Mapping[str, Mapping[str, Any]], reference: str, title: str) -> None:
    names = list(estimates)[::-1]
    value, low, high = (np.array([estimates[name][part] for name in names], float) for part in ("value", "low", "high"))
    colours = [MUTED if name == reference else PALETTE[0] for name in names]
    axes.scatter(value, names, c=colours, s=22, zorder=3)
    axes.hlines(names, low, high, colors=colours)
    axes.set_xlabel(title)
    if reference in names:
        axes.axvline(value[names.index(reference)], **GUIDE)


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
            axes.axvline(min(epochs, key=lambda epoch: epoch["val_loss"])["epoch"], **GUIDE)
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
