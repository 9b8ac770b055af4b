"""Which notes a model may read. `assign` decides once admissions are whole; `screen` drops most others early."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up, without
from clinray.records.files.options import column_key
from clinray.records.files.values import map_distinct
from clinray.records.schema import DISCHARGE, hours_between
from clinray.risk.tasks.question import Question
from clinray.text.segment.tokens import tokenize

PAPER_CATEGORIES = ("radiology", "ecg", "nursing/other", "echo", "nursing", "physician")
PAPER_NOTES = 30
EARLIEST = timedelta(days=30)  # A note dated longer before its stay is misdated or misfiled, so its time is unknown.

_WRITTEN_AT_THE_END = (
    rf"(?i)({DISCHARGE}|death|deceased|expir(ation|ed|y))[\W_]*(summ|note|letter|report|doc|instruction)"
    r"|autopsy|post[\W_]*mortem|pronouncement"
)
_COMFORT_CARE = (
    r"(?i)comfort[\s-]+(measures|care|focused)|\b(cmo|dnr|dni|dnar)\b|do[\s-]+not[\s-]+(attempt\s+)?(resuscitat|intubat)"
    r"|\bno\s+cpr\b|end[\s-]+of[\s-]+life"
)


def _drop(notes: pa.Table, unfit: Any, reason: str, dropped: Counter[str]) -> pa.Table:
    kept = without(notes, unfit)
    dropped[reason] += len(notes) - len(kept)
    return kept


def _readable(notes: pa.Table, question: Question, dropped: Counter[str]) -> pa.Table:
    """Apply the rules to notes that carry their stay's start, prediction_time and reads_summaries."""
    notes = _drop(notes, pc.greater(notes["time"], notes["prediction_time"]), "After the window", dropped)
    early = pc.less(notes["time"], pc.subtract(notes["start"], EARLIEST))
    notes = _drop(notes, early, f"Dated over {EARLIEST.days} days before the stay", dropped)
    allowed = pc.and_(notes["reads_summaries"], notes["time"].is_valid())
    summary = pc.and_not(pc.match_substring_regex(notes["category"], _WRITTEN_AT_THE_END), allowed)
    notes = _drop(notes, summary, "Discharge summary", dropped)
    if question.protocol != "paper":
        return notes
    categories = notes["category"].combine_chunks()
    other = map_distinct(categories, lambda name: column_key(name) not in PAPER_CATEGORIES, pa.bool_())
    return _drop(notes, other, "Not in the paper's six categories", dropped)


def _placed(notes: pa.Table, stays: pa.Table) -> pa.Table:
    """The notes without their text, which is costly to move, and with the times of the stay in the same row."""
    columns = {name: notes[name] for name in ("note_id", "category", "time")}
    return pa.table(columns | {name: stays[name] for name in ("start", "prediction_time", "reads_summaries")})


@dataclass(frozen=True)
class Window:
    question: Question
    stays: pa.Table  # stay_id, admission_id, start, prediction_time, reads_summaries

    @classmethod
    def of(cls, question: Question, stays: pa.Table) -> Self:
        return cls(question, stays.select(["stay_id", "admission_id", "start", "prediction_time", "reads_summaries"]))

    @cached_property
    def _widest(self) -> pa.Table:
        """For each admission, a window that covers those of all its stays."""
        every = pc.ScalarAggregateOptions(skip_nulls=False)
        extremes = [("start", "min", every), ("prediction_time", "max", every), ("reads_summaries", "any")]
        widest = self.stays.group_by("admission_id").aggregate(extremes)
        return widest.rename_columns({f"{name}_{how}": name for name, how, *_ in extremes})

    def screen(self, notes: pa.Table, dropped: Counter[str]) -> np.ndarray:
        """The rows of `notes` that some stay may read."""
        admissions = look_up(notes["admission_id"], self._widest, "admission_id")
        placed = _placed(notes, admissions).append_column("row", pa.array(np.arange(len(notes))))
        placed = _drop(placed, admissions["admission_id"].is_null(), "Not of a cohort stay", dropped)
        return _readable(placed, self.question, dropped)["row"].to_numpy()

    def assign(self, notes: pa.Table, dropped: Counter[str], *, timed: bool) -> pa.Table:
        """Each stay's notes, by stay and then time: stay_id, hours and the columns of `notes`.

        `notes` holds whole admissions in order of time. `timed` is whether any note of the source has a time.
        """
        notes = _drop(notes, _wordless(notes["text"]), "No words", dropped)
        rows = pa.table({"admission_id": notes["admission_id"], "row": np.arange(len(notes))})
        pairs = rows.join(self.stays, "admission_id", join_type="inner", use_threads=False)
        pairs = pairs.sort_by([("stay_id", "ascending"), ("row", "ascending")])
        placed = _placed(notes.drop_columns("text").take(pairs["row"]), pairs)
        placed = placed.append_column("row", pairs["row"]).append_column("stay_id", pairs["stay_id"])
        # A note that another stay of the admission reads is not counted as dropped.
        placed = _readable(placed, self.question, Counter())
        has_window = placed["prediction_time"].is_valid()
        if timed:
            placed = _drop(placed, pc.and_(has_window, placed["time"].is_null()), "No time", dropped)
        place = _place_in_stay(placed["stay_id"])
        unplaced = placed["prediction_time"].null_count or not timed
        if unplaced and place.any() and self.question.window_hours != "all":
            missing = "stays have no start or prediction_time" if timed else "notes have no time"
            raise InputError(
                f"{missing}, so a model could read what was written after the outcome; "
                "add the column, or if every note is fair input, prepare or train with --window-hours all"
            )
        if self.question.protocol == "paper":
            placed = _drop(placed, place >= PAPER_NOTES, f"After a stay's first {PAPER_NOTES} notes", dropped)
        hours = hours_between(placed["start"], placed["time"])
        return notes.take(placed["row"]).append_column("stay_id", placed["stay_id"]).append_column("hours", hours)


def _wordless(texts: pa.ChunkedArray) -> np.ndarray:
    """Only texts with no letter or digit that is plainly outside a mask need the tokeniser to tell."""
    wordless = ~np.asarray(pc.match_substring_regex(texts, r"(^|\*\*\])[^\[]*[A-Za-z0-9]"))
    wordless[wordless] = np.diff(tokenize(texts.filter(wordless)).offsets) == 0
    return wordless


def _place_in_stay(stay_ids: pa.ChunkedArray) -> np.ndarray:
    """0 for each stay's first note, 1 for its second, and so on."""
    stay = np.asarray(stay_ids.combine_chunks().dictionary_encode().indices)
    return np.arange(len(stay)) - np.searchsorted(stay, stay)


def mention_comfort_care(stays: pa.Table, notes: pa.Table) -> pa.ChunkedArray:
    """Such wording nearly states the outcome, so scores are also reported without these stays."""
    mentions = notes["stay_id"].filter(pc.match_substring_regex(notes["text"], _COMFORT_CARE))
    return pc.is_in(stays["stay_id"], mentions.combine_chunks())
