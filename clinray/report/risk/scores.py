"""The tables of scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from clinray.report.risk.table import Estimate, Table
from clinray.report.terminal import SCORE_NAMES
from clinray.risk.evaluation.areas import plain_areas
from clinray.risk.evaluation.metrics import Run
from clinray.risk.model import Model

_ABLATIONS = {
    "tm-hgnn": "As published",
    "tm-hgnn-no-taxonomy": "Without taxonomy hyperedges",
    "tm-hgnn-no-note": "Without note hyperedges",
    "t-hgnn": "Without hierarchy",
    "tm-hgnn-no-hierarchy": "Without hierarchy",
    "tm-hgnn-no-initialisation": "Without the initialisation layer",
}


def overall(metrics: dict[str, Any]) -> Table:
    spread = ["auroc", "auprc"] if any(scores["seeds"] > 1 for scores in metrics["models"].values()) else []
    rows = [
        [model, *(Estimate(**scores[name]) for name in SCORE_NAMES), *(scores[name]["sd"] for name in spread)]
        for model, scores in metrics["models"].items()
    ]
    columns = [
        "Model",
        *(_name(metrics, name) for name in SCORE_NAMES),
        *(f"{SCORE_NAMES[name]} SD" for name in spread),
    ]
    return Table("scores", "Scores on held-out stays", columns, rows)


def differences(metrics: dict[str, Any]) -> Table:
    rows = [
        [model, *(Estimate(**scores["minus_tfidf"][name], style="+.3f") for name in SCORE_NAMES)]
        for model, scores in metrics["models"].items()
        if "minus_tfidf" in scores
    ]
    columns = ["Model", *(_name(metrics, name) for name in SCORE_NAMES)]
    return Table("differences", "Paired difference from tfidf", columns, rows)


def decisions(metrics: dict[str, Any], models: Mapping[str, Model]) -> Table:
    binary = len(metrics["classes"]) == 2
    names = ["sensitivity", "specificity", "precision"] if binary else ["accuracy"]
    rows: list[list[Any]] = [
        [model, *(Estimate(**scores[name]) for name in names)] for model, scores in metrics["models"].items()
    ]
    columns = ["Model", *map(str.capitalize, names)]
    if binary and models:
        columns.append("Threshold of the kept model")
        rows = [[*row, models[row[0]].threshold if row[0] in models else None] for row in rows]
    return Table("decisions", "At the chosen threshold" if binary else "Taking the likeliest class", columns, rows)


def by_class(runs: Mapping[str, Run], classes: list[Any]) -> Table | None:
    if len(classes) == 2 or not runs:
        return None
    counts, rows = np.bincount(next(iter(runs.values())).targets, minlength=len(classes)), []
    for target, name in enumerate(classes):
        against_rest = [(run.probabilities[:, [target, target]], run.targets == target) for run in runs.values()]
        areas = [plain_areas(*pair)[0] if counts[target] else None for pair in against_rest]
        rows.append([str(name), int(counts[target]), *areas])
    return Table("classes", "AUROC of each class against the rest, first seed", ["Class", "Stays", *runs], rows)


def subgroups(metrics: dict[str, Any], models: list[str]) -> list[Table]:
    """One table for each area, with a column for each of `models`."""
    groups: dict[tuple[str, str], dict[str, Any]] = {}
    for model in models:
        scores = metrics["models"][model]
        if "without_comfort_care" in scores:
            groups.setdefault(("comfort-care wording", "no"), {})[model] = scores["without_comfort_care"]
        for column, own in scores["subgroups"].items():
            for name, group in own.items():
                groups.setdefault((column, name), {})[model] = group
    tables = []
    for area in ("auroc", "auprc"):
        rows = [
            [*key, *_counts(own[models[0]]).values(), *(Estimate(**own[model][area]) for model in models)]
            for key, own in groups.items()
        ]
        columns = ["Column", "Group", *_count_columns(metrics), *models]
        tables.append(Table(f"subgroups-{area}", f"{_name(metrics, area)} by subgroup", columns, rows, labels=2))
    return tables


def lengths(metrics: dict[str, Any]) -> Table:
    rows = [
        [length, model, *_counts(group).values(), Estimate(**group["auroc"]), Estimate(**group["auprc"])]
        for length in ("short", "medium", "long")
        for model, scores in metrics["models"].items()
        if len(scores["lengths"]) > 1 and (group := scores["lengths"].get(length))
    ]
    columns = ["Length", "Model", *_count_columns(metrics), _name(metrics, "auroc"), _name(metrics, "auprc")]
    return Table("lengths", "By words in a stay: short is under 600, long is over 1,600", columns, rows, labels=2)


def ablations(metrics: dict[str, Any]) -> Table | None:
    found = {text: metrics["models"][model] for model, text in _ABLATIONS.items() if model in metrics["models"]}
    if len(found) < 2:
        return None
    rows = [[text, Estimate(**scores["auroc"]), Estimate(**scores["auprc"])] for text, scores in found.items()]
    return Table("ablations", "Ablations of TM-HGNN", ["Form", _name(metrics, "auroc"), _name(metrics, "auprc")], rows)


def _name(metrics: dict[str, Any], score: str) -> str:
    return ("Macro " if len(metrics["classes"]) > 2 and score != "brier" else "") + SCORE_NAMES[score]


def _counts(group: dict[str, Any]) -> dict[str, int]:
    return {name: group[name] for name in ("stays", "positives") if name in group}


def _count_columns(metrics: dict[str, Any]) -> list[str]:
    return ["Stays", "Positive"] if len(metrics["classes"]) == 2 else ["Stays"]
