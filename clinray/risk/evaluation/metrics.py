"""All the scores of held-out predictions: overall, against the baseline, and by group, site and hour."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up
from clinray.records.schema import AT_HOURS
from clinray.risk.evaluation.bootstrap import RESAMPLES, Bootstrap, Run, runs_of
from clinray.risk.evaluation.calibration import calibration
from clinray.risk.evaluation.comparator import against_comparator
from clinray.risk.evaluation.groups import every_value, length_groups, subgroups
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.settings import BASELINE


def score(
    predictions: pa.Table,
    stays: pa.Table,
    outcome: Outcome,
    seed: int,
    level: float = 0.95,
    *,
    site: str | None = None,
    comparator: str | None = None,
) -> dict[str, Any]:
    """Every model's scores, as JSON that holds no id. A score that one class alone leaves undefined is null.

    The outcomes must all be known. `site` and `comparator` are columns of `stays`.
    """
    stays = stays.filter(pc.is_in(stays["stay_id"], predictions["stay_id"])).sort_by("stay_id")
    runs, bootstrap = runs_of(predictions, stays), Bootstrap(stays, outcome, seed, level)
    samples = {model: bootstrap.samples(own) for model, own in runs.items()}
    columns, groups = subgroups(stays.drop_columns([site] if site else [])), {"lengths": length_groups(stays)}
    if AT_HOURS in stays.column_names:
        groups[AT_HOURS] = every_value(stays, AT_HOURS)
    if site:
        folds = look_up(stays["stay_id"], predictions.select(["stay_id", "fold"]), "stay_id")["fold"]
        placed = pa.table({"site": stays[site], "fold": folds, "patient_id": stays["patient_id"]})
        groups["sites"] = every_value(stays, site)
        if pc.mean(placed.group_by("site").aggregate([("fold", "count_distinct")])[1]).as_py() < 2:  # Folds hold sites.
            groups["site_folds"] = every_value(placed, "fold")
    comfort = stays["comfort_care"].fill_null(False).to_numpy() if "comfort_care" in stays.column_names else None

    def of_groups(own: list[Run], masks: dict[str, np.ndarray]) -> dict[str, Any]:
        return {name: bootstrap.group(own, mask) for name, mask in masks.items()}

    models = {}
    for model, own in runs.items():
        entry: dict[str, Any] = bootstrap.summarise(samples[model]) | bootstrap.counts(own) | {"seeds": len(own)}
        if model != BASELINE and BASELINE in runs:
            entry["minus_tfidf"] = bootstrap.differences(samples[model], samples[BASELINE])
        if chances := outcome.chances(own[0].predictions):
            entry["calibration"] = calibration(chances, bootstrap.resamples.patients[own[0].rows], level)
        if comfort is not None and comfort.any() and not comfort.all():
            entry["without_comfort_care"] = bootstrap.group(own, ~comfort)
        entry["subgroups"] = {column: of_groups(own, masks) for column, masks in columns.items()}
        entry |= {name: of_groups(own, masks) for name, masks in groups.items()}
        if site:
            entry["site_spread"] = _spread(
                [own[next(iter(outcome.scores))]["value"] for own in entry["sites"].values()]
            )
        models[model] = entry
    metrics = outcome.facts() | {"scores": outcome.scores, "level": level, "resamples": RESAMPLES, "models": models}
    if site:
        metrics["sites"] = pc.count_distinct(stays[site]).as_py()
    return metrics | ({"compared": against_comparator(runs, stays, comparator, bootstrap, seed)} if comparator else {})


def _spread(scores: list[float | None]) -> dict[str, float]:
    """Over the sites that have a score."""
    if not (known := [value for value in scores if value is not None]):
        return {"sites": 0}
    names = ("lowest", "lower_quartile", "median", "upper_quartile", "highest")
    return {"sites": len(known), **dict(zip(names, np.quantile(known, np.linspace(0, 1, 5)).tolist(), strict=True))}
