"""A cohort, with all that is to be said of it. It never changes: each step gives a new one."""

from collections import Counter
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from clinray.records.columns import counts_of, has_any
from clinray.records.files.storage import Location
from clinray.records.measurements import Measured
from clinray.risk.cohort.eligibility import Flow
from clinray.risk.cohort.splits import SPLITS
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.tasks.question import Question
from clinray.steps.steps import Step


@dataclass(frozen=True)
class Study:
    question: Question
    stays: pa.Table
    flow: Flow
    source: str  # its name
    synthetic: bool
    own_times: bool  # whether the data gave prediction times, rather than leaving them to the window
    names_patients: bool  # False if their ids are only the numbers of rows
    mappings: dict[str, list[str]]  # the user's names for tables, columns and categories
    cautions: list[str]
    hindsight: tuple[str, ...] = ()  # columns of stays that are not known by the prediction time
    measured: list[Measured] = field(default_factory=list)  # the tables of events that are inputs
    split: str = ""  # how the patients were split, as a sentence
    categories: dict[str, int] = field(default_factory=dict)  # of the notes that are read, as far as safe to name

    @cached_property
    def outcome(self) -> Outcome:
        return self.question.definition.outcome.of(self.stays, self.question.aims)

    def without(self, unfit: Any, rule: str) -> Self:
        flow = deepcopy(self.flow)
        return replace(self, stays=flow.drop(self.stays, unfit, rule), flow=flow)

    def headline(self) -> str:
        unit = "prediction times" if self.question.at_hours else "stays"
        size = f"{len(self.stays):,} {unit} of {len(self.stays['patient_id'].unique()):,} patients"
        return ", ".join(filter(None, [size, self.outcome.in_words(self.stays, self.question.definition.cases)]))

    def split_sizes(self) -> dict[str, int]:
        sizes = counts_of(self.stays["split"])
        return {side: sizes[side] for side in SPLITS}

    def split_line(self) -> str:
        return f"{self.split}: {', '.join(f'{size:,} {side}' for side, size in self.split_sizes().items())}"

    def left_out_lines(self) -> list[str]:
        """What a user would otherwise not know was passed over."""
        other = [
            f"{reason}: {count:,}" if count > 1 else reason for reason, count in _by_count(self.flow.other).items()
        ]
        return [*self.cautions, *(f"Left out: {line}" for line in other)]

    def description(self) -> dict[str, Any]:
        """What metrics.json and cohort.json say of the study. It holds no ids."""
        cohort = {"stays": len(self.stays), "patients": len(self.stays["patient_id"].unique()), "flow": self.flow.steps}
        left_out = {name: _by_count(getattr(self.flow, name)) for name in ("notes", "other")}
        return {
            "source": self.source,
            "synthetic": self.synthetic,
            **asdict(self.question),
            "own_times": self.own_times,
            "notes_read": self._notes_read(),
            "split": self.split,
            "cautions": self.cautions,
            "cohort": cohort | left_out | {"categories": self.categories},
        }

    def _notes_read(self) -> str:
        question = self.question
        read = "Notes and events" if question.events else "Notes"
        if self.own_times:
            read += " up to each stay's prediction time"
        elif question.definition.after_stay:
            read += " up to the end of the day of discharge"
        elif has_any(self.stays, "prediction_time"):
            hours = ", ".join(f"{hour:g}" for hour in question.at_hours or [question.window_hours])
            read += f" from the first {hours} hours"
        else:
            read = "Every note and event" if question.events else "Every note"
        return read + (f", with {', '.join(question.covariates)}" if question.covariates else "")


def main_step(work: Location) -> Step:
    """That of the fit whose model `train` keeps. It is known before any note has been read."""
    return Step(work / "fits" / "main")


def _by_count(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted((+counts).items(), key=lambda item: (-item[1], item[0])))
