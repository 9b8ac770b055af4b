"""What every task says of itself. The defaults are those of a question that the user supplies."""

import math
from typing import ClassVar

import numpy as np
import pyarrow as pa

from clinray.risk.tasks.outcome import Outcome


class Task:
    outcome: ClassVar[type[Outcome]]  # its kind of outcome, which has the loss and the scores

    own_question: ClassVar[bool] = True  # The user's labels may be about any time, even one after the stay.
    icu_benchmark: ClassVar[bool] = False  # adults only, with one stay in the admission and no transfer
    variables: ClassVar[tuple[str, ...]] = ()  # the events from which `labels` works the outcome out
    horizon_hours: ClassVar[float] = math.inf  # from the stay's start; the window must end before it

    title: ClassVar[str] = "Prediction from notes"  # of a report
    event: ClassVar[str | None] = None  # as in "risk of ..."
    cases: ClassVar[str | None] = None  # as in "141 ..."

    def labels(self, stays: pa.Table, events: pa.Table) -> tuple[pa.Array, np.ndarray]:
        """For a task with `variables`: each stay's label, and whether it was already known at its prediction time."""
        raise NotImplementedError
