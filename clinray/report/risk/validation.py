"""The tables that answer a reviewer: against an existing score, across sites, and of calibration."""

from typing import Any

import numpy as np
import pyarrow as pa

from clinray.report.risk.curves import RISK_GROUPS, risk_groups
from clinray.report.risk.scores import estimates
from clinray.report.risk.table import Estimate, Table
from clinray.report.terminal import counted
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.outcomes.survival import Survival, kaplan_meier


def comparator(metrics: dict[str, Any]) -> list[Table | None]:
    if not (compared := metrics.get("compared")) or not compared["models"]:
        return []
    name, keys, models = compared["name"], list(compared["alone"]), compared["models"].items()
    scores = [[name + " (lower is graver)" * compared["reversed"], *estimates(compared["alone"], keys)]]
    scores += [[model, *estimates(own["alone"], keys)] for model, own in models]
    scores += [[f"{name} with {model}", *estimates(own["with_comparator"], keys)] for model, own in models]
    gains = [[model, *estimates(own["minus_comparator"], keys, "+.3f")] for model, own in models]
    gains += [[f"{name} with {model}", *estimates(own["added"], keys, "+.3f")] for model, own in models]
    columns = ["Model", *(metrics["scores"][key] for key in keys)]
    return [
        Table(
            "comparator", f"On the {compared['stays']:,} held-out {counted(metrics)} that have {name}", columns, scores
        ),
        Table("comparator-differences", f"Paired difference from {name}", columns, gains),
    ]


def site_spread(metrics: dict[str, Any]) -> Table:
    spreads = {
        model: own["site_spread"] for model, own in metrics["models"].items() if own.get("site_spread", {}).get("sites")
    }
    columns = ["Model", "Sites with a score", "Lowest", "Lower quartile", "Median", "Upper quartile", "Highest"]
    caption = f"The spread of {next(iter(metrics['scores'].values()))} over sites"
    return Table("site-spread", caption, columns, [[model, *own.values()] for model, own in spreads.items()])


def calibration(metrics: dict[str, Any], lead: str) -> list[Table | None]:
    each = {model: own["calibration"] for model, own in metrics["models"].items() if "calibration" in own}
    if not each:
        return []
    names = {"observed_over_expected": "Observed over expected", "intercept": "Intercept", "slope": "Slope"}
    rows = [[model, *estimates(own, names, ".2f")] for model, own in each.items()]
    bins = [
        [
            f"{own['from']:.0%} to {own['to']:.0%}",
            own["count"],
            own["positives"],
            own["predicted"],
            Estimate(own["observed"], own["low"], own["high"]),
        ]
        for own in each[lead]["bins"]
    ]
    return [
        Table("calibration", "Calibration, first seed; at best 1, 0 and 1", ["Model", *names.values()], rows),
        Table(
            "calibration-bins",
            f"Calibration of {lead}, by risk"
            + "; stays censored before the horizon count only in what is observed"
            * ("concordance" in metrics["scores"]),
            ["Risk", "Predictions", "Positive", "Mean predicted", "Observed"],
            bins,
        ),
    ]


def by_risk(outcome: Outcome, predictions: pa.Table, lead: str) -> Table | None:
    if not isinstance(outcome, Survival) or len(predictions) < len(RISK_GROUPS):
        return None
    rows = []
    for name, own in zip(RISK_GROUPS, risk_groups(predictions), strict=True):
        observed = 1 - kaplan_meier(*outcome.targets(own).T, np.array([outcome.horizon]))[0]  # type: ignore[call-arg]
        rows.append([name, len(own), outcome.positives(own), float(outcome.ranking(own).mean()), float(observed)])
    columns = ["Risk", "Stays", "Events", f"Mean risk by {outcome.horizon:g}", "Observed (Kaplan–Meier)"]
    return Table("risk-groups", f"By the risk from {lead}", columns, rows)
