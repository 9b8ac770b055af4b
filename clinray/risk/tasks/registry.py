"""The list of tasks. Imports nothing heavy, so the command line can offer them."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from clinray.risk.tasks.task import Task


class Entry(NamedTuple):
    task: str  # "module.Class" in clinray.risk.tasks
    window_hours: float | Literal["all"]  # by default

    def load(self) -> "Task":
        module, name = self.task.split(".")
        return getattr(import_module(f"clinray.risk.tasks.{module}"), name)()


TASKS = {
    "mortality": Entry("mortality.Mortality", 48),
    "aki": Entry("aki.KidneyInjury", 24),
    "long-stay": Entry("long_stay.LongStay", 24),
    "readmission": Entry("readmission.Readmission", "all"),
    "label": Entry("own.Label", 48),
    "multilabel": Entry("own.SeveralLabels", 48),
    "regression": Entry("own.Regression", 48),
    "survival": Entry("own.TimeToEvent", 48),
}
