"""Which admission a note, a result or a death belongs to."""

from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up, without
from clinray.records.schema import end_of_day, is_summary
from clinray.records.spellings import unpadded

_CLOCKS_DIFFER = timedelta(hours=6)  # A death is often entered a little after the discharge that it caused.


def during(patients: pa.ChunkedArray, times: pa.ChunkedArray, admissions: pa.Table) -> pa.Table:
    """Pairs of a `row` and an `admission_id` of its patient that was under way at its time, the latest begun first.

    `admissions` has admission_id, patient_id, start and end, which is null while it lasts.
    """
    rows = pa.table({"row": np.arange(len(times)), "patient_id": patients, "time": times})
    pairs = rows.join(admissions, "patient_id", join_type="inner", use_threads=False)
    time, end = pc.field("time"), pc.field("end")
    pairs = pairs.filter((pc.field("start") <= time) & (end.is_null() | (time <= end)))
    order = [("row", "ascending"), ("start", "descending"), ("admission_id", "ascending")]
    return pairs.sort_by(order).select(["row", "admission_id"])


def admission_at(patients: pa.ChunkedArray, times: pa.ChunkedArray, admissions: pa.Table) -> pa.ChunkedArray:
    """For each row, the last admission to have begun of those under way; null if there is none."""
    pairs = during(patients, times, admissions)
    return pairs["admission_id"].take(pc.index_in(np.arange(len(times)), pairs["row"]))


def died_by(deaths: pa.ChunkedArray, ends: pa.ChunkedArray, days_end: pa.ChunkedArray | None = None) -> pa.ChunkedArray:
    """Whether each death came no later than a stay's end: on its last day, or within hours of it."""
    days_end = end_of_day(pc.floor_temporal(ends, unit="day")) if days_end is None else days_end
    latest = pc.max_element_wise(days_end, pc.add(ends, _CLOCKS_DIFFER))
    return pc.less_equal(deaths, latest)


def of_one_patient(notes: pa.Table) -> pa.Table:
    """Whole admissions' notes, oldest first, less those that were filed in another patient's admission.

    An admission is the patient's whose summary it has, or else who has most of its notes, or else its first.
    """
    rows = notes.select(["admission_id", "patient_id"]).append_column("summary", is_summary(notes["category"]))
    rows = rows.set_column(1, "patient_id", unpadded(rows["patient_id"]))
    rows = rows.append_column("row", pa.array(np.arange(len(rows)))).drop_null()
    claims = rows.group_by(["admission_id", "patient_id"]).aggregate(
        [("summary", "any"), ("row", "count"), ("row", "min")]
    )
    claims = claims.sort_by([("summary_any", "descending"), ("row_count", "descending"), ("row_min", "ascending")])
    return without(notes, is_anothers(notes, claims))


def is_anothers(notes: pa.Table, owners: pa.Table) -> np.ndarray:
    """Which notes name another patient than the one that `owners` first gives for their admission."""
    patients = look_up(notes["admission_id"], owners.select(["admission_id", "patient_id"]), "admission_id")[
        "patient_id"
    ]
    return np.asarray(pc.not_equal(unpadded(notes["patient_id"]), unpadded(patients)).fill_null(False))
