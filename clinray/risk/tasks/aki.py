"""Acute kidney injury by hour 72, from creatinine."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import with_column
from clinray.records.files import values
from clinray.records.schema import HOUR
from clinray.records.vitals import CREATININE
from clinray.risk.outcomes.classes import Classes
from clinray.risk.tasks.task import Task

AKI_HORIZON_HOURS = 72
_HIGHEST = 150  # mg/dL, as in mimic-code
_MOST_UNREAD = 0.2
_PER_MG_DL = {"mg/dl": 1, "mg/l": 10, "umol/l": 88.42, "micromol/l": 88.42, "um": 88.42, "mmol/l": 0.08842}


class KidneyInjury(Task):
    outcome, own_question, icu_benchmark = Classes, False, True
    variables, inpatients = (CREATININE,), True
    title, event, cases = "Acute kidney injury", "acute kidney injury", "with kidney injury"

    def horizon_hours(self, horizon: float | None) -> float:
        return AKI_HORIZON_HOURS

    def labels(self, stays: pa.Table, events: pa.Table, left_out: Counter[str]) -> tuple[pa.Array, np.ndarray]:
        levels = _in_mg_per_dl(events)
        left_out["Creatinine results that are not a possible number"] += levels.null_count
        if levels.null_count > _MOST_UNREAD * len(levels):
            raise InputError(
                f"{levels.null_count:,} of {len(levels):,} creatinine results are not a number, so injuries would be "
                "missed; write each value as a number, perhaps with a unit and a flag"
            )
        return _kdigo(stays, events.select(["admission_id", "time"]).append_column("level", levels))


def _kdigo(stays: pa.Table, levels: pa.Table) -> tuple[pa.Array, np.ndarray]:
    """KDIGO's creatinine criteria: 0.3 mg/dL over the lowest value of the past 48 hours, or 1.5 times the lowest of
    the past 7 days. The label is onset by the horizon, and is unknown if nothing was measured after the window."""
    levels = with_column(levels, "time", levels["time"].cast(pa.int64())).drop_null().sort_by("time")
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
    """Null for what is not a number, or cannot be a level of creatinine."""
    written = pc.binary_join_element_wise(events["value"].fill_null(""), events["unit"].fill_null(""), "\n")
    read = values.map_distinct(
        written.combine_chunks(), _level, pa.struct({"level": pa.float64(), "has_unit": pa.bool_()})
    )
    level = pc.struct_field(read, "level")
    bare = level.filter(pc.invert(pc.struct_field(read, "has_unit"))).to_numpy(zero_copy_only=False)
    if len(bare) and not (0.2 < np.median(bare) < 20 and np.mean(bare > 40) < 0.01):
        raise InputError("creatinine has no unit, and its values are not those of mg/dL; add a unit column to events")
    return pc.if_else(pc.less_equal(level, _HIGHEST), level, None)


def _level(written: str) -> dict[str, float | bool] | None:
    """
    >>> [_level(cell)["level"] for cell in ("2.4 H\\nmg/dL", "24 mg/L\\n", "1,250\\nmg/dL")]
    [2.4, 2.4, 1.25]
    """
    value, _, unit = written.rpartition("\n")
    if not (found := values.measurement(value)):
        return None
    figures, unit = found[0], found[1] if "/" in found[1] else unit
    key = unicodedata.normalize("NFKC", unit or "mg/dL").casefold().replace(" ", "").replace("μ", "u")
    if key not in _PER_MG_DL:
        raise InputError("creatinine has a unit that clinray does not know; use mg/dL, mg/L, µmol/L or mmol/L")
    # Only in µmol/L can a level reach the thousands, so elsewhere a comma is a decimal mark.
    grouped = _PER_MG_DL[key] > 10 and re.fullmatch(r"[1-9],\d{3}(\.\d+)?", figures)
    level = values.number(figures.replace(",", "" if grouped else "."))
    return {"level": level / _PER_MG_DL[key], "has_unit": bool(unit)} if level and level > 0 else None
