"""The tables that describe the cohort: its flow, and the paper's Tables 1 and 3."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from clinray.records.columns import counts_of
from clinray.report.risk import paper
from clinray.report.risk.read import WhatWasRead
from clinray.report.risk.table import Estimate, Table
from clinray.risk.features.vocabulary import category_key


def flow(metrics: dict[str, Any]) -> Table:
    rows = [[step["rule"], step["dropped"], step["left"]] for step in metrics.get("cohort", {}).get("flow", [])]
    return Table("cohort-flow", "Cohort flow", ["Rule", "Stays dropped", "Stays left"], rows)


def sides(metrics: dict[str, Any]) -> Table:
    found, names = metrics.get("sides", []), {"train": "Training", "val": "Validation", "test": "Test"}
    counts = [key for key in ("stays", "patients", "positives") if found and key in found[0]]
    rows = [
        [f"Fold {own['fold']}: " * (len(found) > len(names)) + names[own["side"]], *(own[key] for key in counts)]
        for own in found
    ]
    return Table("split", "The split", ["Side", *map(str.capitalize, counts)], rows)


def dropped(metrics: dict[str, Any], read: WhatWasRead | None) -> Table:
    cohort = metrics.get("cohort", {})
    rows = [[reason, "notes", count] for reason, count in cohort.get("notes", {}).items() if count]
    rows += [[reason, "", count] for reason, count in cohort.get("other", {}).items()]
    for name, capped in read.capped.items() if read else ():
        rows += [[f"{name}: {reason}", "words", count] for reason, count in capped.items() if count]
    return Table("left-out", "What was left out", ["Reason", "Unit", "Count"], rows, labels=2)


def statistics(stays: pa.Table, read: WhatWasRead | None, metrics: dict[str, Any]) -> Table:
    classes = [] if pa.types.is_list(stays["label"].type) else metrics.get("classes", [])
    values: dict[str, Any] = {"Patients": len(stays["patient_id"].unique()), "Stays": len(stays)}
    counts = counts_of(stays["label"]) if classes else {}
    values |= {f"Stays with label {label}": counts.get(label, 0) for label in classes}
    sizes = {
        f"{name.title()} a stay": stays[name].to_numpy() for name in ("notes", "words") if name in stays.schema.names
    }
    if read:
        sizes["Words a note"] = read.notes["words"].to_numpy()
        sizes["Words a category of a stay"] = read.by_category["words_sum"].to_numpy()
    values |= {name: Estimate(float(own.mean()), sd=float(own.std()), style=",.1f") for name, own in sizes.items()}
    table = Table(
        "statistics",
        "The whole cohort, held out or not (mean ± SD)",
        ["Statistic", "Value"],
        [list(row) for row in values.items()],
    )
    return _beside(table, paper.STATISTICS) if paper.task(metrics) == "mortality" else table


def categories(read: WhatWasRead | None, metrics: dict[str, Any]) -> Table | None:
    if read is None:
        return None
    counts = read.by_category.group_by("category").aggregate([("words_count", "sum"), ("stay_id", "count")])
    rows = [
        list(row.values())
        for row in counts.sort_by([("words_count_sum", "descending"), ("category", "ascending")]).to_pylist()
    ]
    table = Table("categories", "Notes by category", ["Category", "Notes", "Stays with any"], rows)
    return _beside(table, paper.CATEGORIES) if paper.task(metrics) == "mortality" else table


def _beside(table: Table, published: Mapping[str, Any]) -> Table:
    figures = {category_key(name): value for name, value in published.items()}
    rows = [[*row, figures.get(category_key(row[0]))] for row in table.rows]
    return Table(table.name, table.caption, [*table.columns, "In the paper"], rows)
