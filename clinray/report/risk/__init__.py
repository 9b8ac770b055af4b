"""The report of `train`, `compare` and `predict`: one page, and its tables as CSV and LaTeX."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinray.report.page import render
from clinray.report.risk import cohort, figures, paper, scores
from clinray.report.risk.read import WhatWasRead
from clinray.report.risk.table import Table
from clinray.risk.evaluation.metrics import runs_of
from clinray.risk.model import Model
from clinray.risk.settings import BASELINE
from clinray.risk.tasks.registry import TASKS

_MOST_CURVES = 6


def write_report(
    folder: Path,
    predictions: pa.Table,
    stays: pa.Table,
    metrics: dict[str, Any],
    *,
    read: WhatWasRead | None = None,
    models: Mapping[str, Model] | None = None,
    curves: Mapping[str, list[dict[str, float]]] | None = None,
) -> None:
    """Write report.html, tables/*.csv and tables/*.tex. None of them holds note text or an id.

    `metrics` is the result of `score`, with what the job adds to it. `read` gives the tables about notes, `models`
    with it the word nodes of one stay, and `curves` each model's scores by epoch.
    """
    runs, models = runs_of(predictions, stays, metrics["classes"]), models or {}
    ranked = sorted(metrics["models"], key=lambda name: -(metrics["models"][name]["auroc"]["value"] or 0))
    best = [name for name in ranked if name != BASELINE][: _MOST_CURVES - 1]
    drawn = {name: runs[name][0] for name in [*best, BASELINE] if name in runs}
    sections: dict[str, list[Table | None]] = {
        "scores": [scores.overall(metrics), scores.differences(metrics), paper.scores(metrics)],
        "decisions": [scores.decisions(metrics, models), scores.by_class(drawn, metrics["classes"])],
        "groups": [*scores.subgroups(metrics, list(drawn)), scores.lengths(metrics)],
        "ablations": [scores.ablations(metrics)],
        "cohort": [cohort.flow(metrics), cohort.dropped(metrics, read)],
        "notes": [cohort.statistics(stays, read, metrics), cohort.categories(read, metrics)],
    }
    tables: dict[str, list[Table]] = {name: [t for t in own if t and t.rows] for name, own in sections.items()}
    page = render(
        "risk.html",
        title=TASKS[metrics.get("task", "label")].load().title,
        synthetic=bool(metrics.get("synthetic")),
        metrics=metrics,
        lead=(best or ranked or [None])[0],
        tables=tables,
        curves=figures.curves(drawn),
        comparison=figures.comparison(metrics, ranked),
        training=figures.training({name: curve for name, curve in (curves or {}).items() if curve}),
        word_nodes=figures.word_nodes(read, predictions, models),
        remarks={name: model.scorer.remarks() for name, model in models.items()},
        settings={name: model.settings.model_dump() for name, model in models.items()},
    )
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_text(page, encoding="utf-8")
    for table in (table for own in tables.values() for table in own):
        table.write(folder / "tables", synthetic=bool(metrics.get("synthetic")))
