"""The report of `train`, `compare` and `predict`: one page, and its tables as CSV and LaTeX."""

from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinray.records.schema import AT_HOURS
from clinray.report.page import render, render_markdown
from clinray.report.risk import cohort, figures, paper, scores, validation
from clinray.report.risk.curves import curves as curves_of
from clinray.report.risk.read import WhatWasRead
from clinray.report.risk.table import Table
from clinray.report.terminal import with_interval
from clinray.risk.evaluation.bootstrap import runs_of
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.settings import BASELINE
from clinray.risk.tasks.question import Question

_MOST_CURVES = 6
_LENGTHS = "By words in a stay: short is under 600, long is over 1,600"


def write_report(
    folder: Path,
    predictions: pa.Table,
    stays: pa.Table,
    outcome: Outcome,
    metrics: dict[str, Any],
    *,
    read: WhatWasRead | None = None,
    models: Mapping[str, Model] | None = None,
    curves: Mapping[str, list[dict[str, float]]] | None = None,
) -> None:
    """Write report.html, model-card.md and tables/. None of them holds note text or an id.

    `metrics` is the result of `score`, with what the job adds to it. `read` gives the tables about notes, `models`
    with it the word nodes of one stay, and `curves` each model's scores by epoch.
    """
    runs, models, main = runs_of(predictions, stays), models or {}, next(iter(metrics["scores"]))
    ranked = sorted(metrics["models"], key=lambda name: -(metrics["models"][name][main]["value"] or 0))
    # `compare` leads with its best model, and the other jobs with their own.
    order = ranked if metrics.get("job") == "compare" else list(metrics["models"])
    best = [name for name in order if name != BASELINE or metrics.get("job") != "compare"][: _MOST_CURVES - 1]
    drawn = {name: runs[name][0].predictions for name in [*best, BASELINE] if name in runs}
    shown, lead = list(drawn), next(iter(drawn))
    sections: dict[str, list[Table | None]] = {
        "scores": [scores.overall(metrics), scores.differences(metrics), paper.scores(metrics)],
        "decisions": [scores.decisions(metrics, models), scores.coverage(metrics), scores.by_class(drawn, outcome)],
        "hours": [scores.by_group(metrics, AT_HOURS, "Hour", "At each hour, among the stays still at risk", shown)],
        "comparator": validation.comparator(metrics),
        "sites": [
            validation.site_spread(metrics),
            scores.by_group(metrics, "site_folds", "Fold", "By fold of held-out sites", [lead], fewest=2),
            scores.by_group(metrics, "sites", "Site", "By site", [lead]),
        ],
        "calibration": [*validation.calibration(metrics, lead), validation.by_risk(outcome, drawn[lead], lead)],
        "groups": [
            *scores.subgroups(metrics, shown),
            scores.by_group(metrics, "lengths", "Length", _LENGTHS, ranked, fewest=2),
        ],
        "ablations": [scores.ablations(metrics)],
        "cohort": [cohort.flow(metrics), cohort.sides(metrics), cohort.dropped(metrics, read)],
        "notes": [cohort.statistics(stays, read, metrics), cohort.categories(read, metrics)],
    }
    tables: dict[str, list[Table]] = {name: [t for t in own if t and t.rows] for name, own in sections.items()}
    question = Question.restore({"task": "label", "window_hours": "all"} | metrics)
    about = {"metrics": metrics, "lead": lead, "question": question, "tables": tables}
    about["remarks"] = {name: model.scorer.remarks() for name, model in models.items()}
    title = f"Prediction of {question.outcome_name}" if question.outcome_name else question.definition.title
    page = render(
        "risk.html",
        title=title,
        synthetic=bool(metrics.get("synthetic")),
        curves=curves_of(drawn, outcome, metrics),
        comparison=figures.comparison(metrics, ranked),
        forest=figures.sites(metrics, lead),
        training=figures.training({name: curve for name, curve in (curves or {}).items() if curve}),
        word_nodes=figures.word_nodes(read, predictions, models),
        settings={name: model.settings.model_dump() for name, model in models.items()},
        **about,
    )
    if metrics.get("job") in ("train", "predict"):
        card = render_markdown(
            "model-card.md", title=title, interval=with_interval, version=version("clinray"), **about
        )
        (folder / "model-card.md").write_text(card, encoding="utf-8")
    (folder / "tables").mkdir(parents=True, exist_ok=True)
    (folder / "report.html").write_text(page, encoding="utf-8")
    for table in (table for own in tables.values() for table in own):
        table.write(folder / "tables", synthetic=bool(metrics.get("synthetic")))
