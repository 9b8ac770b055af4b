"""A cohort, with all that is to be said of it. It never changes: each step gives a new one."""

from collections import Counter
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from clinray.records.categories import safe_counts
from clinray.records.columns import counts_of, has_any
from clinray.risk.cohort.eligibility import Flow
from clinray.risk.cohort.splits import SPLITS
from clinray.risk.tasks.outcome import Outcome
from clinray.risk.tasks.question import Question


@dataclass(frozen=True)
class Study:
    question: Question
    stays: pa.Table
    flow: Flow
    source: str  # its name
    synthetic: bool
    own_times: bool  # whether the data gave prediction times, rather than leaving them to the window
    split: str = ""  # how the patients were split, as a sentence
    categories: Counter[str] = field(default_factory=Counter)  # of the notes that are read

    @property
    def outcome(self) -> Outcome:
        return self.question.definition.outcome.of(self.stays)

    def without(self, unfit: Any, rule: str) -> Self:
        flow = deepcopy(self.flow)
        return replace(self, stays=flow.drop(self.stays, unfit, rule), flow=flow)

    def headline(self) -> str:
        size = f"{len(self.stays):,} stays of {len(self.stays['patient_id'].unique()):,} patients"
        return ", ".join(filter(None, [size, self.outcome.in_words(self.stays, self.question.definition.cases)]))

    def split_sizes(self) -> dict[str, int]:
        sizes = counts_of(self.stays["split"])
        return {side: sizes[side] for side in SPLITS}

    def split_line(self) -> str:
        return f"{self.split}: {', '.join(f'{size:,} {side}' for side, size in self.split_sizes().items())}"

    def description(self) -> dict[str, Any]:
        """What metrics.json and cohort.json say of the study. It holds no ids."""
        cohort = {"stays": len(self.stays), "patients": len(self.stays["patient_id"].unique()), "flow": self.flow.steps}
        return {
            "source": self.source,
            "synthetic": self.synthetic,
            **asdict(self.question),
            "own_times": self.own_times,
            "notes_read": self._notes_read(),
            "split": self.split,
            "cohort": cohort
            | {"notes": dict(self.flow.notes.most_common()), "categories": safe_counts(self.categories)},
        }

    def _notes_read(self) -> str:
        if self.own_times:
            return "Notes up to each stay's prediction time"
        if has_any(self.stays, "prediction_time"):
            return f"Notes from the first {self.question.window_hours:g} hours"
        return "Every note"
