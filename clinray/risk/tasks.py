"""What is predicted, and from when. A task knows only the plain tables."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.schema import HOUR
from clinray.records.vitals import CREATININE

AKI_HORIZON_HOURS = 72
_PER_MG_DL = {"mg/dl": 1, "mg/l": 10, "umol/l": 88.42, "micromol/l": 88.42, "um": 88.42, "mmol/l": 0.08842}

# Stays (with prediction_time) and events in; each stay's label, and whether it was already known, out.
Outcome = Callable[[pa.Table, pa.Table], tuple[pa.Array, np.ndarray]]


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


@dataclass(frozen=True)
class Task:
    window_hours: float
    icu_benchmark: bool  # the benchmark's rules apply: adults, with one stay in the admission and no transfer
    variables: tuple[str, ...] = ()  # the events that `outcome` needs
    outcome: Outcome | None = None  # none: the `label` of the stays table
    horizon_hours: float = np.inf


TASKS = {
    "mortality": Task(48, icu_benchmark=True),
    "aki": Task(24, True, (CREATININE,), kidney_injury, AKI_HORIZON_HOURS),
    "label": Task(48, icu_benchmark=False),
}


@dataclass(frozen=True)
class Question:
    """What a cohort was made for. It is stored with prepared data and in models."""

    task: str
    window_hours: float | Literal["all"]
    protocol: str = "default"

    def __post_init__(self) -> None:
        horizon = TASKS[self.task].horizon_hours
        if np.isfinite(horizon) and (self.window_hours == "all" or self.window_hours >= horizon):
            raise InputError(f"{self.task} is predicted up to hour {horizon:g}; give a shorter --window-hours")
