"""The tables that describe the cohort: its flow, and the paper's Tables 1 and 3."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from clinray.records.columns import positions_in
from clinray.report.risk import paper
from clinray.report.risk.table import Estimate, Table
from clinray.risk.features.corpus import Corpus, owners_of
from clinray.risk.features.vocabulary import Features, category_key
from clinray.risk.model import Model


def flow(metrics: dict[str, Any]) -> Table:
    rows = [[step["rule"], step["dropped"], step["left"]] for step in metrics.get("cohort", {}).get("flow", [])]
    return Table("cohort-flow", "Cohort flow", ["Rule", "Stays dropped", "Stays left"], rows)


def dropped(metrics: dict[str, Any], corpus: Corpus | None, models: Mapping[str, Model]) -> Table:
    rows = [[reason, "notes", count] for reason, count in metrics.get("cohort", {}).get("notes", {}).items() if count]
    for name, model in models.items():
        capped = {} if corpus is None else model.capped_words(corpus)
        rows += [[f"{name}: {reason}", "words", count] for reason, count in capped.items() if count]
    return Table("left-out", "Notes and words left out", ["Reason", "Unit", "Count"], rows, labels=2)


def statistics(stays: pa.Table, corpus: Corpus | None, metrics: dict[str, Any]) -> Table:
    classes, stays = metrics["classes"], stays if corpus is None else corpus.stays
    values: dict[str, Any] = {"Patients": len(stays["patient_id"].unique()), "Stays": len(stays)}
    targets = positions_in(stays["label"], classes)
    values |= {f"Stays with label {label}": int((targets == i).sum()) for i, label in enumerate(classes)}
    sizes = {
        f"{name.title()} a stay": stays[name].to_numpy() for name in ("notes", "words") if name in stays.schema.names
    }
    if corpus is not None:
        sizes["Words a note"] = np.diff(corpus.note_offsets)
        taxonomy = np.unique(_taxonomy(corpus)[1], return_inverse=True)[1]
        sizes["Words a category of a stay"] = np.bincount(taxonomy, sizes["Words a note"])
    values |= {name: Estimate(float(own.mean()), sd=float(own.std()), style=",.1f") for name, own in sizes.items()}
    table = Table("statistics", "The cohort (mean ± SD)", ["Statistic", "Value"], [list(row) for row in values.items()])
    return _beside(table, paper.STATISTICS) if paper.task(metrics) == "mortality" else table


def categories(corpus: Corpus | None, metrics: dict[str, Any]) -> Table | None:
    if corpus is None:
        return None
    names, taxonomy = _taxonomy(corpus)
    notes, stays = (Counter((keys % len(names)).tolist()) for keys in (taxonomy, np.unique(taxonomy)))
    rows = [[names[category], count, stays[category]] for category, count in notes.most_common()]
    table = Table("categories", "Notes by category", ["Category", "Notes", "Stays with any"], rows)
    return _beside(table, paper.CATEGORIES) if paper.task(metrics) == "mortality" else table


def _taxonomy(corpus: Corpus) -> tuple[list[str], np.ndarray]:
    """The categories, and for each note a number that stands for its stay and category."""
    features = Features([], Features.categories_of(corpus))
    names = features.categories
    return names, owners_of(corpus.stay_offsets) * len(names) + features.note_categories(corpus)


def _beside(table: Table, published: Mapping[str, Any]) -> Table:
    figures = {category_key(name): value for name, value in published.items()}
    rows = [[*row, figures.get(category_key(row[0]))] for row in table.rows]
    return Table(table.name, table.caption, [*table.columns, "In the paper"], rows)
