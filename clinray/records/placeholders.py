"""Times such as 1900-01-01 or 9999-12-31, which a database writes where it may not leave a cell empty."""

from collections import Counter
from datetime import timedelta

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column
from clinray.records.schema import HOUR, hours_between

_YEAR = timedelta(days=365).total_seconds() * 1_000_000 / HOUR
_EARLIEST, _LATEST = -10 * _YEAR, 50 * _YEAR  # from the stay's start
_SHARED_BY = 3  # patients


def is_placeholder(times: pa.ChunkedArray, starts: pa.ChunkedArray, patients: pa.ChunkedArray) -> pa.ChunkedArray:
    """Of times that should follow `starts`: those decades away, and one that several patients share, before theirs."""
    hours, years = hours_between(starts, times), pc.year(times)
    rows = pa.table({"time": times, "patient": patients, "early": pc.less(hours, -24)})
    shared = rows.group_by("time").aggregate([("patient", "count_distinct"), ("early", "all")])
    shared = shared.filter(pc.field("early_all") & (pc.field("patient_count_distinct") >= _SHARED_BY))
    far = pc.or_(pc.less(hours, _EARLIEST), pc.greater(hours, _LATEST))
    far = pc.coalesce(far, pc.or_(pc.less_equal(years, 1900), pc.greater(years, 9000)))
    return pc.or_(far.fill_null(False), pc.is_in(times, shared["time"].drop_null().combine_chunks()))


def without_placeholders(stays: pa.Table, left_out: Counter[str]) -> pa.Table:
    """With such an `end` or `death_time` empty."""
    starts = pc.coalesce(stays["start"], stays["prediction_time"])
    for name in ("end", "death_time"):
        stands_in = is_placeholder(stays[name], starts, pc.coalesce(stays["patient_id"], stays["stay_id"]))
        if count := pc.sum(stands_in).as_py():
            left_out[f"Placeholders in {name}, such as 1900-01-01, which are read as empty"] = count
            stays = with_column(stays, name, pc.if_else(stands_in, None, stays[name]))
    return stays
