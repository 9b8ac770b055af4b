"""The report of a search: the best settings, the held-out scores, and which settings mattered."""

from collections.abc import Collection
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from clinray.report.page import MUTED, PALETTE, drawing, image, render
from clinray.report.terminal import aligned, with_interval


def _held_out_rows(metrics: dict[str, Any]) -> list[list[str]]:
    names = list((held_out := metrics["held_out"])["default"])
    header = [
        "held out",
        *(metrics.get("scores", {}).get(name, name.replace("_", " ").replace("f1", "F1")) for name in names),
    ]
    return [header, *([label, *(with_interval(scores[n]) for n in names)] for label, scores in held_out.items())]


def held_out_lines(metrics: dict[str, Any]) -> list[str]:
    return aligned(_held_out_rows(metrics))


def write_report(
    folder: Path, plots: Path, trials: pa.Table, metrics: dict[str, Any], logarithmic: Collection[str]
) -> list[Path]:
    """Write report.html, and the same figures as PNG files in `plots`, which are returned."""
    names = sorted(metrics["best"]["settings"], key=lambda name: -metrics["importances"].get(name, 0))
    images, files = {}, []

    def keep(figure: Figure, name: str) -> None:
        images[name] = image(figure, name.replace("-", " "))
        files.append(plots / f"{name}.png")
        figure.savefig(files[-1], dpi=110)

    with drawing() as figure:
        axes, finished = figure.subplots(), np.array(trials["state"].to_pylist()) == "finished"
        _scatter(axes, trials["trial"].to_numpy(), trials, metrics)
        best_so_far = np.fmax.accumulate(np.where(finished, trials["score"].to_numpy(), np.nan))
        axes.step(trials["trial"].to_numpy(), best_so_far, where="post", color=PALETTE[1], linewidth=1, zorder=1)
        axes.set(xlabel="Trial", ylabel=metrics["metric"])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=4)
        keep(figure, "score-by-trial")
    if metrics["importances"]:
        with drawing() as figure:
            axes = figure.subplots()
            axes.barh(names[::-1], [metrics["importances"].get(name, 0) for name in names[::-1]], height=0.6)
            axes.set(xlabel="Share of the score's variation")
            keep(figure, "what-mattered")
    columns = min(len(names), 3)
    with drawing(3.7 * columns, 2.7 * ceil(len(names) / columns)) as figure:
        for position, name in enumerate(names):
            axes = figure.add_subplot(ceil(len(names) / columns), columns, position + 1)
            values = trials[name].to_pylist()
            is_numeric = all(type(value) in (int, float) for value in values) and len(set(values)) > 5
            if is_numeric:
                _scatter(axes, np.array(values), trials, metrics)
                if name in logarithmic:
                    axes.set_xscale("log")
                    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
                    axes.xaxis.set_major_formatter("{x:g}")
                    axes.minorticks_off()
            else:
                choices = sorted(set(values), key=lambda value: (value is None, value))
                _scatter(axes, np.array([choices.index(value) for value in values]), trials, metrics)
                axes.set_xticks(range(len(choices)), [f"{c:.3g}" if isinstance(c, float) else str(c) for c in choices])
            axes.set(xlabel=name, ylabel="" if position % columns else metrics["metric"])
        keep(figure, "score-by-setting")

    def shown(value: Any) -> str:
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    top = sorted(trials.to_pylist(), key=lambda trial: (trial["state"] != "finished", -trial["score"]))[:20]
    page = render(
        "tuning.html",
        title=f"Tuning {metrics.get('model') or metrics['method']}",
        synthetic=metrics["synthetic"],
        metrics=metrics,
        images=images,
        held_out=_held_out_rows(metrics),
        settings=[[name, *(shown(metrics[key]["settings"][name]) for key in ("default", "best"))] for name in names],
        columns=["trial", "state", metrics["metric"], *names],
        top=[
            [trial["trial"], trial["state"], trial["score"], *(shown(trial[name]) for name in names)] for trial in top
        ],
    )
    (folder / "report.html").write_text(page, "utf-8")
    return files


def _scatter(axes: Axes, x: np.ndarray, trials: pa.Table, metrics: dict[str, Any]) -> None:
    score, number = trials["score"].to_numpy(), trials["trial"].to_numpy()
    stopped = np.array(trials["state"].to_pylist()) == "stopped"
    marks: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "finished": (~stopped, {"color": PALETTE[0], "s": 14, "alpha": 0.6}),
        "stopped early": (stopped, {"color": MUTED, "s": 14, "marker": "x", "linewidths": 0.8}),
        "defaults": (number == 0, {"color": PALETTE[2], "s": 50, "marker": "s"}),
        "best": (number == metrics["best"]["trial"], {"color": PALETTE[1], "s": 110, "marker": "*"}),
    }
    for label, (rows, style) in marks.items():
        if rows.any():
            axes.scatter(x[rows], score[rows], label=label, **style)
