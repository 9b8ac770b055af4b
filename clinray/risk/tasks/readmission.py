"""Whether a patient is admitted again, for any cause, within 30 days or another number of them.

It is predicted at the end of the day of discharge, from all that was written by then, the summary included.
"""

from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, with_column
from clinray.records.schema import LEFT_OUT, NOT_INPATIENT, TIME, end_of_day, reasons
from clinray.risk.outcomes.classes import Classes
from clinray.risk.tasks.task import Task


class Readmission(Task):
    outcome, own_question, inpatients, of_deaths = Classes, False, True, False
    has_horizon, horizon_days, after_stay = True, 30, True
    title, event, cases = "Readmission", "readmission", "readmissions"

    def labelled(self, stays: pa.Table, horizon: float | None, training: bool) -> pa.Table:
        """The outcome is unknown if the data ends within the horizon, even for those who are back already: to keep
        only them would make the last weeks' discharges all readmissions."""
        if not has_any(stays, "end") or (training and not has_any(stays, "start")):
            raise InputError(
                "readmission needs each stay's start and end; map yours with --column start=NAME and end=NAME"
            )
        why = stays[LEFT_OUT] if LEFT_OUT in stays.column_names else pa.nulls(len(stays), pa.string())
        back = _next_start(stays, counted=np.asarray(pc.not_equal(why, NOT_INPATIENT).fill_null(True)))
        asked = end_of_day(pc.floor_temporal(stays["end"], unit="day"))
        limit = pc.add(stays["end"], timedelta(days=horizon or self.horizon_days))
        followed = pc.less_equal(limit, pc.max(pc.max_element_wise(stays["start"], stays["end"])))
        label = pc.if_else(followed, pc.less_equal(back, limit).fill_null(False), None).cast(pa.int64())
        if not training and not pc.any(pc.equal(label, 1)).as_py():  # Such data holds no patient's later admissions.
            label = pa.nulls(len(stays), pa.int64())
        ours = {
            "Not yet discharged": asked.is_null(),
            "Back by the end of the day of discharge": pc.less_equal(back, asked),
        }
        stays = with_column(stays, LEFT_OUT, pc.coalesce(why, reasons(len(stays), ours)))
        return with_column(with_column(stays, "prediction_time", asked), "label", label)


def _next_start(stays: pa.Table, counted: np.ndarray) -> pa.Array:
    """When each stay's patient next began one of the `counted` stays."""
    rows = pa.table({"row": np.arange(len(stays)), "patient": stays["patient_id"], "start": stays["start"]})
    rows = rows.filter(counted).drop_null().sort_by([("patient", "ascending"), ("start", "ascending")])
    following = np.full(len(stays), -1)
    order, same = rows["row"].to_numpy(), np.asarray(pc.equal(rows["patient"][1:], rows["patient"][:-1]), bool)
    following[order[:-1][same]] = order[1:][same]
    return stays["start"].take(pa.array(following, mask=following < 0)).combine_chunks().cast(TIME)
