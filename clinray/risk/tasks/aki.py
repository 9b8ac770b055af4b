"""Acute kidney injury by hour 72, from creatinine."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.schema import HOUR
from clinray.records.vitals import CREATININE
from clinray.risk.tasks.classes import Classes
from clinray.risk.tasks.task import Task

AKI_HORIZON_HOURS = 72
_PER_MG_DL = {"mg/dl": 1, "mg/l": 10, "umol/l": 88.42, "micromol/l": 88.42, "um": 88.42, "mmol/l": 0.08842}


class KidneyInjury(Task):
    outcome, own_question, icu_benchmark = Classes, False, True
    variables, horizon_hours = (CREATININE,), AKI_HORIZON_HOURS
    title, event, cases = "Acute kidney injury", "acute kidney injury", "with kidney injury"

    def labels(self, stays: pa.Table, events: pa.Table) -> tuple[pa.Array, np.ndarray]:
        return kidney_injury(stays, events)


def kidney_injury(stays: pa.Table, events: pa.Table) -> tuple[pa.Array, np.ndarray]:
    """KDIGO's creatinine criteria: 0.3 mg/dL over the lowest value of the past 48 hours, or 1.5 times the lowest of
    the past 7 days. The label is onset by the horizon, and is unknown if nothing was measured after the window."""
    levels = pa.table({"admission_id": events["admission_id"], "time": events["time"].cast(pa.int64())})
    levels = levels.append_column("level", _in_mg_per_dl(events)).drop_null().sort_by("time")
    series = levels.group_by("admission_id", use_threads=False).aggregate([("time", "list"), ("level", "list")])
    by_admission = {row["admission_id"]: row for row in series.to_pylist()}
    labels: list[int | None] = [None] * len(stays)
    known = np.zeros(len(stays), bool)
    bounds = (stays[name].cast(pa.int64()).to_pylist() for name in ("start", "prediction_time"))
    for row, (admission, start, cutoff) in enumerate(zip(stays["admission_id"].to_pylist(), *bounds, strict=True)):
        if admission not in by_admission or start is None or cutoff is None:
            continue
        times, level = (np.array(by_admission[admission][name]) for name in ("time_list", "level_list"))
        ago = times[:, None] - times  # [measurement, earlier measurement]
        lowest_48h, lowest_7d = (np.where((ago > 0) & (ago <= h * HOUR), level, np.inf).min(1) for h in (48, 168))
        injured = (level - lowest_48h > 0.3 - 1e-9) | (level > 1.5 * lowest_7d - 1e-9)
        ahead = (times > cutoff) & (times <= start + AKI_HORIZON_HOURS * HOUR)
        known[row] = injured[times <= cutoff].any()
        labels[row] = int(injured[ahead].any()) if ahead.any() else None
    return pa.array(labels, pa.int64()), known


def _in_mg_per_dl(events: pa.Table) -> pa.Array:
    def divisor(unit: str) -> float:
        if (key := unicodedata.normalize("NFKC", unit).casefold().replace(" ", "").replace("μ", "u")) not in _PER_MG_DL:
            raise InputError("creatinine has a unit that clinray does not know; use mg/dL, mg/L, µmol/L or mmol/L")
        return _PER_MG_DL[key]

    level = values.map_distinct(events["value"].combine_chunks(), values.number, pa.float64())
    level = pc.divide(
        level, values.map_distinct(events["unit"].combine_chunks().fill_null("mg/dL"), divisor, pa.float64())
    )
    level = pc.if_else(pc.greater(level, 0), level, None)
    if not 0.2 < (pc.approximate_median(level.filter(events["unit"].is_null().combine_chunks())).as_py() or 1) < 20:
        raise InputError("creatinine has no unit, and its values are not those of mg/dL; add a unit column to events")
    return level
