"""What a cohort was made for. It is stored with prepared data and in models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any
from clinray.risk.outcomes.outcome import Aims
from clinray.risk.tasks.registry import TASKS
from clinray.risk.tasks.task import Task

_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Question:
    task: str
    window_hours: float | Literal["all"]
    protocol: str = "default"
    drop: tuple[str, ...] = ()  # categories and words whose notes are left out
    # These two are None until `settled` has seen the stays.
    after_stay: bool | None = None  # The outcome comes after the stay, as a readmission does.
    documents: bool | None = None  # The label is about the text itself, and not about what is still to come.
    counts_back: bool = True  # Without a start, a note's hours count from the prediction time.
    horizon: float | None = None  # as --horizon gave it
    events: bool = False  # Measurements are inputs too.
    covariates: tuple[str, ...] = ()  # and so are these columns of stays
    at_hours: tuple[float, ...] = ()  # Each stay is asked about at all of these.
    site: str | None = None  # a column of stays, whose values are held out whole
    comparator: str | None = None  # a column of stays with an existing score
    threshold: str | None = None
    coverage: float | None = None
    outcome_name: str | None = None  # for reports

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Self:
        """From a model's or a cohort's description. Those of release 0.1 have only the first three fields."""
        values: dict[str, Any] = {"counts_back": False} | {
            field.name: saved[field.name] for field in fields(cls) if field.name in saved
        }
        values |= {name: tuple(values.get(name, ())) for name in ("drop", "covariates", "at_hours")}
        return cls(**values)

    def settled(self, stays: pa.Table) -> Self:
        """With what the stays' times tell of the question, where nobody has said."""
        own, asked = self.definition.own_question, stays["prediction_time"]
        windowed = has_any(stays, "prediction_time") or (has_any(stays, "start") and self.window_hours != "all")
        over = pc.mean(pc.less_equal(stays["end"], asked)).as_py() if "end" in stays.column_names else None
        told = {
            "after_stay": self.definition.after_stay or (own and (over or 0) >= _NEARLY_ALL),
            "documents": own and not windowed,
        }
        return replace(self, **{name: value for name, value in told.items() if getattr(self, name) is None})  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        horizon = self.definition.horizon_hours(self.horizon)
        if math.isfinite(horizon) and (self.window_hours == "all" or self.window_hours >= horizon):
            raise InputError(f"{self.task} is predicted up to hour {horizon:g}; give a shorter --window-hours")

    @property
    def aims(self) -> Aims:
        return Aims(self.horizon, self.threshold, self.coverage)

    @property
    def event(self) -> str | None:
        """The outcome's name, as in "risk of ..."."""
        days = self.definition.horizon_days and (self.horizon or self.definition.horizon_days)
        within = f" {'within' if self.definition.after_stay else 'of over'} {days:g} days" if days else ""
        return self.outcome_name or (self.definition.event and self.definition.event + within)

    @property
    def definition(self) -> Task:
        return TASKS[self.task].load()
