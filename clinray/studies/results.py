"""A study's predictions and scores, as users get them."""

from typing import Any

import pyarrow as pa

from clinray.report.risk.read import WhatWasRead
from clinray.risk.evaluation.groups import dividing_columns
from clinray.risk.evaluation.metrics import score
from clinray.risk.outcomes.outcome import Outcome
from clinray.studies.study import Study


def metrics_of(study: Study, outcome: Outcome, predictions: pa.Table, read: WhatWasRead, seed: int) -> dict[str, Any]:
    """The content of metrics.json. It holds no id and no note's text."""
    question = study.question
    stays = read.stays.drop_columns([name for name in question.definition.columns if name in read.stays.column_names])
    metrics = study.description() | score(
        predictions, stays, outcome, seed, site=question.site, comparator=question.comparator
    )
    metrics["cohort"]["words"] = {cap: count for capped in read.capped.values() for cap, count in capped.items()}
    reported = {column for own in metrics["models"].values() for column in own["subgroups"]}
    for column in sorted(
        set(dividing_columns(stays))
        - reported
        - {"age", "transferred", question.site, question.comparator, *question.covariates}
    ):
        metrics["cohort"]["other"][f"Column {column} of stays, which divides no 10 scored patients from others"] = 1
    return metrics
