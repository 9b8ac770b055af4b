"""What a cohort was made for. It is stored with prepared data and in models."""

import math
from dataclasses import dataclass
from typing import Literal

from clinray.errors import InputError
from clinray.risk.tasks.registry import TASKS
from clinray.risk.tasks.task import Task


@dataclass(frozen=True)
class Question:
    task: str
    window_hours: float | Literal["all"]
    protocol: str = "default"

    def __post_init__(self) -> None:
        horizon = self.definition.horizon_hours
        if math.isfinite(horizon) and (self.window_hours == "all" or self.window_hours >= horizon):
            raise InputError(f"{self.task} is predicted up to hour {horizon:g}; give a shorter --window-hours")

    @property
    def definition(self) -> Task:
        return TASKS[self.task].load()
