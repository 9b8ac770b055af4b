"""The list of tasks. Imports nothing heavy, so the command line can offer them."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from clinray.risk.tasks.task import Task


class Entry(NamedTuple):
    task: str  # "module.Class" in clinray.risk.tasks
    window_hours: float  # by default

    def load(self) -> "Task":
        module, name = self.task.split(".")
        return getattr(import_module(f"clinray.risk.tasks.{module}"), name)()


TASKS = {
    "mortality": Entry("mortality.Mortality", 48),
    "aki": Entry("aki.KidneyInjury", 24),
    "label": Entry("label.Label", 48),
}
