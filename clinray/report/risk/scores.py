"""The tables of scores."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from clinray.report.risk.table import Estimate, Table
from clinray.risk.model import Model
from clinray.risk.outcomes.areas import areas
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.outcomes.resamples import Resamples

DECISIONS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "npv": "Negative predictive value",
    "alerts": "Alerts in 100 stays",
}
_MOST_CLASSES = 50
_ABLATIONS = {
    "tm-hgnn": "As published",
    "tm-hgnn-no-taxonomy": "Without taxonomy hyperedges",
    "tm-hgnn-no-note": "Without note hyperedges",
    "t-hgnn": "Without hierarchy",
    "tm-hgnn-no-hierarchy": "Without hierarchy",
    "tm-hgnn-no-initialisation": "Without the initialisation layer",
}


def overall(metrics: dict[str, Any]) -> Table:
    names = metrics["scores"]
    spread = brief(metrics) if any(scores["seeds"] > 1 for scores in metrics["models"].values()) else {}
    rows = [
        [model, *estimates(scores, names), *(scores[key]["sd"] for key in spread)]
        for model, scores in metrics["models"].items()
    ]
    return Table(
        "scores",
        "Scores on held-out stays",
        ["Model", *names.values(), *(f"{name} SD" for name in spread.values())],
        rows,
    )


def differences(metrics: dict[str, Any]) -> Table:
    names, models = metrics["scores"], metrics["models"].items()
    rows = [
        [model, *estimates(scores["minus_tfidf"], names, "+.3f")] for model, scores in models if "minus_tfidf" in scores
    ]
    return Table("differences", "Paired difference from tfidf", ["Model", *names.values()], rows)


def decisions(metrics: dict[str, Any], models: Mapping[str, Model]) -> Table:
    first = next(iter(metrics["models"].values()))
    names = {key: name for key, name in (DECISIONS | {"accuracy": "Accuracy"}).items() if key in first}
    rows: list[list[Any]] = [[model, *estimates(scores, names)] for model, scores in metrics["models"].items() if names]
    if "accuracy" in names:
        return Table("decisions", "Taking the likeliest class", ["Model", *names.values()], rows)
    rows = [[*row, models[row[0]].outcome.describe()["threshold"] if row[0] in models else None] for row in rows]
    caption = f"At the threshold for {metrics.get('threshold_rule') or 'the highest F1'}"
    return Table("decisions", caption, ["Model", *names.values(), "Threshold of the kept model"], rows)


def coverage(metrics: dict[str, Any]) -> Table | None:
    first = next(iter(metrics["models"].values()))
    names = {
        key: name
        for key, name in {"coverage": "Coverage", "set_size": "Mean classes in a set", "width": "Mean width"}.items()
        if key in first
    }
    if not names:
        return None
    caption = f"Conformal {'intervals' if 'width' in names else 'sets'}, meant to cover {metrics['coverage']:.0%}"
    return Table(
        "coverage",
        caption,
        ["Model", *names.values()],
        [[model, *estimates(own, names)] for model, own in metrics["models"].items()],
    )


def by_class(runs: Mapping[str, pa.Table], outcome: Outcome) -> Table | None:
    each = [chances for rows in runs.values() if (chances := outcome.chances(rows))] if outcome.outputs > 1 else []
    if not each:
        return None
    counts, classes, rows = each[0].happened.sum(axis=0), outcome.facts()["classes"], []
    for own in sorted(sorted(range(len(classes)), key=lambda own: -counts[own])[:_MOST_CLASSES]):
        found = [
            areas(c.probabilities[:, own], c.happened[:, own].copy(), Resamples.once(len(c.weights)))[0, 0]
            for c in each
        ]
        rows.append([str(classes[own]), int(counts[own]), *(float(area) if area == area else None for area in found)])
    which = "each class" if len(classes) <= _MOST_CLASSES else f"each of the {_MOST_CLASSES} commonest"
    return Table("classes", f"AUROC of {which} against the rest, first seed", ["Class", "Stays", *runs], rows)


def subgroups(metrics: dict[str, Any], models: list[str]) -> list[Table]:
    """One table for each of the first two scores, with a column for each of `models`; and the first's decisions."""
    groups: dict[tuple[str, str], dict[str, Any]] = {}
    for model in models:
        scores = metrics["models"][model]
        if "without_comfort_care" in scores:
            groups.setdefault(("comfort-care wording", "no"), {})[model] = scores["without_comfort_care"]
        for column, own in scores["subgroups"].items():
            for name, group in own.items():
                groups.setdefault((column, name), {})[model] = group
    tables, columns, lead = [], ["Column", "Group", *count_columns(metrics)], models[0]
    for key, name in brief(metrics).items():
        rows = [
            [*group, *counts(own[lead]), *(Estimate(**own[model][key]) for model in models)]
            for group, own in groups.items()
        ]
        tables.append(Table(f"subgroups-{key}", f"{name} by subgroup", [*columns, *models], rows, labels=2))
    if rule := metrics.get("threshold_rule"):
        rows = [[*group, *counts(own[lead]), *estimates(own[lead], DECISIONS)] for group, own in groups.items()]
        tables.append(
            Table(
                "subgroups-decisions",
                f"{lead} at the threshold for {rule}, by subgroup",
                [*columns, *DECISIONS.values()],
                rows,
                labels=2,
            )
        )
    return tables


def by_group(metrics: dict[str, Any], key: str, column: str, caption: str, models: list[str], fewest: int = 1) -> Table:
    """Of the groups under `key` in each model's scores."""
    groups, names = metrics["models"][models[0]].get(key, {}), brief(metrics)
    names |= DECISIONS if metrics.get("threshold_rule") and key != "lengths" else {}
    rows = [
        [group, model, *counts(own := metrics["models"][model][key][group]), *estimates(own, names)]
        for group in (groups if len(groups) >= fewest else ())
        for model in models
    ]
    return Table(
        key.replace("_", "-"), caption, [column, "Model", *count_columns(metrics), *names.values()], rows, labels=2
    )


def ablations(metrics: dict[str, Any]) -> Table | None:
    found = {text: metrics["models"][model] for model, text in _ABLATIONS.items() if model in metrics["models"]}
    if len(found) < 2:
        return None
    rows = [[text, *estimates(scores, brief(metrics))] for text, scores in found.items()]
    return Table("ablations", "Ablations of TM-HGNN", ["Form", *brief(metrics).values()], rows)


def brief(metrics: dict[str, Any]) -> dict[str, str]:
    """The scores that groups of stays get."""
    return dict(list(metrics["scores"].items())[:2])


def estimates(scores: Mapping[str, Any], keys: Iterable[str], style: str = ".3f") -> list[Estimate]:
    return [Estimate(**scores[key], style=".1f" if key == "alerts" else style) for key in keys]


def counts(group: dict[str, Any]) -> list[int]:
    return [group[name] for name in ("stays", "positives") if name in group]


def count_columns(metrics: dict[str, Any]) -> list[str]:
    return ["Stays", "Positive"][: len(counts(next(iter(metrics["models"].values()))))]
