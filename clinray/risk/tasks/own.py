"""The questions that users supply: their own classes, lists of labels, numbers, and times to an event."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, with_column
from clinray.records.files import label_forms
from clinray.records.files.times import BadValue
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.survival import Survival
from clinray.risk.tasks.task import Task


class Label(Task):
    outcome = Classes


class SeveralLabels(Task):
    outcome, read_labels, of_deaths = Labels, staticmethod(label_forms.lists), False


class Regression(Task):
    outcome, read_labels, of_deaths = Number, staticmethod(label_forms.numbers), False


class TimeToEvent(Task):
    outcome, columns, of_deaths = Survival, ("duration", "event"), False
    title, has_horizon = "Time to event", True

    def labelled(self, stays: pa.Table, horizon: float | None, training: bool) -> pa.Table:
        """A stay that lacks either has no known outcome."""
        if training and (lacking := [name for name in self.columns if not has_any(stays, name)]):
            options = " ".join(f"--column {name}=NAME" for name in lacking)
            raise InputError(
                f"survival needs {' and '.join(lacking)} in stays or --labels; to map yours, add {options}"
            )
        for name, read in zip(self.columns, (label_forms.durations, label_forms.events), strict=True):
            cells = stays[name].combine_chunks() if name in stays.column_names else pa.nulls(len(stays), pa.string())
            try:
                stays = with_column(stays, name, read(cells))
            except BadValue as bad:
                raise InputError(f"column {name}: {bad.problem}") from None
        if training and stays["event"].null_count and pc.min(stays["event"]).as_py() == 1:
            raise InputError("column event holds only events and empty cells; write 0 for a censored stay")
        return with_column(stays, "label", pc.if_else(stays["duration"].is_valid(), stays["event"], None))
