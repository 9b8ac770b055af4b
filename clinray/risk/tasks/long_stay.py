"""Whether a stay lasts over a week, or another number of days. One that ends sooner, even in death, has not."""

from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, with_column
from clinray.records.schema import end_of_day
from clinray.risk.outcomes.classes import Classes
from clinray.risk.tasks.task import Task


class LongStay(Task):
    outcome, own_question, inpatients, of_deaths = Classes, False, True, False
    has_horizon, horizon_days = True, 7
    title, event, cases = "Long stay", "long stay", "long stays"

    def horizon_hours(self, horizon: float | None) -> float:
        return 24 * (horizon or self.horizon_days)

    def labelled(self, stays: pa.Table, horizon: float | None, training: bool) -> pa.Table:
        if not has_any(stays, "start") or (training and not has_any(stays, "end")):
            raise InputError(
                "long-stay needs each stay's start and end; map yours with --column start=NAME and end=NAME"
            )
        limit = pc.add(stays["start"], timedelta(hours=self.horizon_hours(horizon)))
        asked_late = pc.greater_equal(stays["prediction_time"], limit).fill_null(False)
        is_long = pc.if_else(asked_late, None, pc.greater(_likely_ends(stays), limit))
        return with_column(stays, "label", is_long.cast(pa.int64()))


def _likely_ends(stays: pa.Table) -> pa.Array:
    """An end with only a date is at noon, or if its start has only a date too, a whole number of days after that."""
    first, last = (pc.floor_temporal(stays[name], unit="day") for name in ("start", "end"))
    on_that_day = pc.if_else(pc.equal(stays["start"], first), last, pc.add(last, timedelta(hours=12)))
    return pc.if_else(pc.equal(stays["end"], end_of_day(last)), on_that_day, stays["end"])
