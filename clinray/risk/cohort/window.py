"""Which notes a model may read. `assign` decides once admissions are whole; `screen` drops most others early."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.closing_notes.categories import has_closing_category
from clinray.records.closing_notes.deaths import records_death
from clinray.records.closing_notes.summaries import reads_as_summary
from clinray.records.columns import counts_of, has_any, look_up
from clinray.records.files.options import column_key
from clinray.records.files.values import map_distinct
from clinray.records.revisions import not_standing
from clinray.records.schema import REPLACES, hours_between, reasons
from clinray.risk.cohort.giveaways import notes_with
from clinray.risk.tasks.question import Question
from clinray.text.segment.tokens import tokenize

PAPER_CATEGORIES = ("radiology", "ecg", "nursing/other", "echo", "nursing", "physician")
PAPER_NOTES = 30
EARLIEST = timedelta(days=30)  # A note dated longer before its stay is misdated or misfiled, so its time is unknown.

_SUMMARY = "Discharge summary"  # as a reason
_COMFORT_CARE = (
    r"(?i)comfort[\s-]+(measures|care|focused)|\b(cmo|dnr|dni|dnar)\b|do[\s-]+not[\s-]+(attempt\s+)?(resuscitat|intubat)"
    r"|\bno\s+cpr\b|end[\s-]+of[\s-]+life"
)


def _why_unreadable(notes: pa.Table, question: Question) -> pa.Array:
    """Null for a note that may be read, going by its time and category. Notes carry their stay's start,
    prediction_time and reads_summaries."""
    why = {
        "After the window": pc.greater(notes["time"], notes["prediction_time"]),
        f"Dated over {EARLIEST.days} days before the stay": pc.less(
            notes["time"], pc.subtract(notes["start"], EARLIEST)
        ),
    }
    if not question.documents:
        why[_SUMMARY] = pc.and_not(has_closing_category(notes["category"]), _may_read_summary(notes))
    if question.protocol == "paper":
        categories = notes["category"].combine_chunks()
        other = map_distinct(categories, lambda name: column_key(name) not in PAPER_CATEGORIES, pa.bool_())
        why["Not in the paper's six categories"] = other
    return reasons(len(notes), why)


def _may_read_summary(notes: pa.Table) -> pa.ChunkedArray:
    return pc.and_(notes["reads_summaries"], notes["time"].is_valid())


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
        outside = reasons(len(notes), {"Not of a cohort stay": admissions["admission_id"].is_null()})
        why = pc.coalesce(outside, _why_unreadable(_placed(notes, admissions), self.question))
        dropped.update(counts_of(why.drop_null()))
        return np.flatnonzero(why.is_null())

    def assign(self, notes: pa.Table, dropped: Counter[str], *, timed: bool) -> pa.Table:
        """Each stay's notes, by stay and then time: stay_id, hours and the columns of `notes`.

        `notes` holds whole admissions in order of time. `timed` is whether any note of the source has a time.
        """
        question = self.question
        rows = pa.table({"admission_id": notes["admission_id"], "row": np.arange(len(notes))})
        pairs = rows.join(self.stays, "admission_id", join_type="inner", use_threads=False)
        pairs = pairs.sort_by([("stay_id", "ascending"), ("row", "ascending")])
        placed = _placed(notes.drop_columns("text").take(pairs["row"]), pairs)
        placed = placed.append_column("row", pairs["row"]).append_column("stay_id", pairs["stay_id"])
        unread = np.full(len(notes), "Not of a cohort stay", object)

        def drop(why: Any) -> pa.Table:
            fit = why.is_null()
            unread[placed["row"].filter(pc.invert(fit))] = why.drop_null().to_pylist()
            return placed.filter(fit)

        def of_rows(mask: Any) -> pa.Array:
            return pa.array(np.asarray(mask)[placed["row"]])

        placed = drop(_why_unreadable(placed, question))
        if has_any(notes, REPLACES):
            placed = drop(
                reasons(len(placed), not_standing(placed.append_column(REPLACES, notes[REPLACES].take(placed["row"]))))
            )
        why = {"No words": of_rows(_wordless(notes["text"]))}
        if timed:
            why["No time"] = pc.and_(placed["prediction_time"].is_valid(), placed["time"].is_null())
        if question.drop:
            why["Left out by --drop"] = of_rows(_named(notes, question.drop))
        placed = drop(reasons(len(placed), why))
        if not question.documents or _place_in_stay(placed["stay_id"]).any():
            closing = pc.or_(pa.array(reads_as_summary(notes["text"])), has_closing_category(notes["category"]))
            why = {
                _SUMMARY: pc.and_not(of_rows(closing), _may_read_summary(placed)),
                "Records the patient's death": of_rows(records_death(notes["text"])),
            }
            # A document that is labelled for what it says may be read, whatever it is.
            is_document = pc.and_(_is_alone(placed["stay_id"]), bool(question.documents))
            placed = drop(reasons(len(placed), {reason: pc.and_not(mask, is_document) for reason, mask in why.items()}))
        place = _place_in_stay(placed["stay_id"])
        unplaced = placed["prediction_time"].null_count or not timed
        if unplaced and question.window_hours != "all" and place.any():
            missing = "stays have no start or prediction_time" if timed else "notes have no time"
            raise InputError(
                f"{missing}, so a model could read what was written after the outcome; "
                "add the column, or if every note is fair input, prepare or train with --window-hours all"
            )
        if question.protocol == "paper":
            placed = drop(
                reasons(len(placed), {f"After a stay's first {PAPER_NOTES} notes": pa.array(place >= PAPER_NOTES)})
            )
        dropped.update(np.delete(unread, placed["row"]).tolist())  # A note that any stay reads is not dropped.
        origin = pc.coalesce(placed["start"], placed["prediction_time"]) if question.counts_back else placed["start"]
        hours = hours_between(origin, placed["time"])
        return notes.take(placed["row"]).append_column("stay_id", placed["stay_id"]).append_column("hours", hours)


def _named(notes: pa.Table, names: Sequence[str]) -> np.ndarray:
    tokens = tokenize(notes["text"])
    return notes_with(names, notes["category"], tokens.words, tokens.ids, tokens.offsets)


def _is_alone(stay_ids: pa.ChunkedArray) -> pa.Array:
    stay = np.asarray(stay_ids.combine_chunks().dictionary_encode().indices)
    return pa.array(np.bincount(stay)[stay] == 1)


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
