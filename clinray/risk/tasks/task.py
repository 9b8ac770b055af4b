"""What every task says of itself. The defaults are those of a question that the user supplies."""

import math
from collections import Counter
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import pyarrow as pa

from clinray.records.files import values
from clinray.risk.outcomes.outcome import Outcome


class Task:
    outcome: ClassVar[type[Outcome]]  # its kind of outcome, which has the loss and the scores
    read_labels: Callable[[pa.Array], pa.Array] = staticmethod(values.labels)  # a whole column `label`, as saved
    columns: ClassVar[tuple[str, ...]] = ()  # further columns of stays that hold the outcome
    of_deaths: ClassVar[bool] = True  # Where the user gives no labels, a source's deaths can stand for them.

    own_question: ClassVar[bool] = True  # The user's labels may be about any time, even one after the stay.
    after_stay: ClassVar[bool] = False  # It is asked of whole admissions, once they are over.
    inpatients: ClassVar[bool] = False  # only the stays that their source finds fit for a study of hospital outcomes
    icu_benchmark: ClassVar[bool] = False  # and of those, adults with one stay in the admission and no transfer
    variables: ClassVar[tuple[str, ...]] = ()  # the events from which `labels` works the outcome out
    has_horizon: ClassVar[bool] = False  # whether --horizon means anything to it
    horizon_days: ClassVar[float] = 0  # by default, where the task itself counts days

    title: ClassVar[str] = "Prediction from notes"  # of a report
    event: ClassVar[str | None] = None  # as in "risk of ..."
    cases: ClassVar[str | None] = None  # as in "141 ..."

    def horizon_hours(self, horizon: float | None) -> float:
        """From the stay's start to when the outcome is settled. The window must end before it."""
        return math.inf

    def labelled(self, stays: pa.Table, horizon: float | None, training: bool) -> pa.Table:
        """The stays with any `label`, `prediction_time` and `LEFT_OUT` that follow from their other columns."""
        return stays

    def labels(self, stays: pa.Table, events: pa.Table, left_out: Counter[str]) -> tuple[pa.Array, np.ndarray]:
        """For a task with `variables`: each stay's label, and whether it was already known at its prediction time.

        It counts the values that it cannot use in `left_out`.
        """
        raise NotImplementedError
