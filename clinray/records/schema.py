"""The plain tables, into which every source is read. Ids are strings; offsets count characters, end-exclusive."""

import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

TIME = pa.timestamp("us")
SECOND = 1_000_000
HOUR = 3600 * SECOND
END_OF_DAY = 24 * HOUR - SECOND

NOTES = pa.schema(
    {
        "note_id": pa.string(),
        "admission_id": pa.string(),
        "patient_id": pa.string(),
        "category": pa.string(),
        "time": TIME,  # when the note could first be read; null if unknown
        "text": pa.large_string(),
    }
)

# `label` and any subgroup columns follow these, with the types that their values have.
STAYS = pa.schema(
    {
        "stay_id": pa.string(),
        "admission_id": pa.string(),
        "patient_id": pa.string(),
        "start": TIME,
        "end": TIME,
        "prediction_time": TIME,
        "death_time": TIME,
        "age": pa.float64(),
        "transferred": pa.bool_(),
        "split": pa.string(),
    }
)

EVENTS = pa.schema(
    {"admission_id": pa.string(), "time": TIME, "variable": pa.string(), "value": pa.string(), "unit": pa.string()}
)

MATCHES = pa.schema(
    {
        "admission_id": pa.string(),
        "summary_note_id": pa.string(),
        "summary_start": pa.int64(),
        "summary_end": pa.int64(),
        "source_note_id": pa.string(),
        "source_start": pa.int64(),
        "source_end": pa.int64(),
    }
)

# Notes as they are gathered, before it is known which midnights stand for dates.
REPLACES = "replaces"  # see revisions.py
STAMPED_NOTES = pa.schema([*NOTES, (REPLACES, pa.string()), ("midnight", pa.bool_())])

SUMMARY = "Discharge summary"
UNCATEGORISED = "Note"
AT_HOURS = "at_hours"  # a column of stays that are asked about several times: the hour of this row
# A source's reason why a row is no part of a study. No user's column can have this name, since it holds a space.
LEFT_OUT = "left out"

# As a category may spell them, for `categories_that`. An abbreviation keeps some of the word's letters, in their order.
_DISCHARGE = r"(?:e ?)?(?:di?s?cha?r?g?e?|di?s?ca?r?ge?|dsc|d ?c)"
DISCHARGE = rf"(?:^| ){_DISCHARGE}"
DEATH = r"(?:^| )(?:death|deceased|demise|mortality|expir(?:ation|ed|y))"
_SUMS_UP = r"(?:sum(?:m\w*)?|su?mm?a?ry|summ?ary|synopsis)\b"
_STAY = r"(?:stay|hospitali[sz]ation|episode)"
_SUMMARY = "|".join(
    [
        rf"(?:{DISCHARGE}|{DEATH})(?: \w+){{0,2}} ?{_SUMS_UP}",
        rf"(?:^| )(?:disc?|transfer|trans|[xt]fe?r|separation|after ?visit|hosp(?:ital)?|{_STAY}) ?{_SUMS_UP}",
        rf"^(?:final|inpatient) ?{_SUMS_UP}|{_SUMS_UP} (?:of|at|on) (?:\w+ )?(?:{_STAY}|admission|{_DISCHARGE})$|^avs$",
        rf"^(?:physician |provider |medical |inpatient |ip |hospital |gp |immediate |final )?{_DISCHARGE}"
        r"(?: ?(?:note|letter|ltr|report|doc|instruction|narrative|notification)|$)",
        r"hosp(?:ital)? ?course|epicrisis|\b(?:18842 5|lp173221 5|11490 0|34105 7|18761 7|373942005)\b",  # and codes
    ]
)
_NOT_OF_THIS_STAY = r"\b(?:(?:outside|osh|referring|incoming|pre)\b.*transfer|risk)\b"
ONE_LABEL_EACH = "keep one label for each, or to predict several at once, add --task multilabel"
CONTRADICTED = "Records of death contradict each other"
DIED_AT_AN_UNKNOWN_TIME = "Died at an unknown time"
NOT_INPATIENT = "Not an inpatient visit"
NOT_THE_ONLY_STAY = "Not the only stay of its admission"


def reasons(rows: int, why: Mapping[str, Any]) -> pa.Array:
    """A `LEFT_OUT` column: the first reason whose mask is true in each row."""
    column = pa.nulls(rows, pa.string())
    for reason, mask in reversed(list(why.items())):
        column = pc.if_else(pc.fill_null(mask, False), reason, column)
    return column


def categories_that(categories: pa.Array | pa.ChunkedArray, say: str, but_not: str) -> pa.Array | pa.ChunkedArray:
    """Which match the one pattern and not the other, in lower case and with one space between their words."""
    names = categories.cast(pa.string())
    words = {name: " ".join(re.findall(r"[^\W_]+", name.lower())) for name in names.unique().drop_null().to_pylist()}
    found = [name for name, own in words.items() if re.search(say, own) and not re.search(but_not, own)]
    return pc.is_in(names, pa.array(found, pa.string()))


def is_summary(categories: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Which categories name the summary of a whole stay: in full, in short or by its code.

    >>> names = ["DISCHARGE_SUMMARY addendum", "D/C Summ", "Death Summary", "CDC summary", None]
    >>> is_summary(pa.array(names)).to_pylist()
    [True, True, True, False, False]
    """
    return categories_that(categories, _SUMMARY, _NOT_OF_THIS_STAY)


def oldest_first(notes: pa.Table, in_order: bool = False) -> pa.Table:
    """By admission and time, unknown last. Ties go by id, with 9 before 10, unless they are `in_order` already."""
    keys = {name: notes[name] for name in ("admission_id", "time")}
    if not in_order:
        keys |= {"digits": pc.binary_length(notes["note_id"]), "note_id": notes["note_id"]}
    return notes.take(pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys]))


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """`table` with exactly the schema's columns, those that it lacks being null."""
    columns = [table[f.name] if f.name in table.column_names else pa.nulls(len(table), f.type) for f in schema]
    return pa.table(columns, names=schema.names).cast(schema)


def end_of_day(midnights: pa.ChunkedArray) -> pa.ChunkedArray:
    """Something dated but not timed can be read from the last second of that day."""
    return pc.add(midnights, pa.scalar(END_OF_DAY, pa.duration("us")))


def midnight_as_date(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """For sources that store an unknown time of day as midnight."""
    return pc.if_else(pc.equal(times, pc.floor_temporal(times, unit="day")), end_of_day(times), times)


def hours_between(start: pa.ChunkedArray | pa.Scalar, end: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.divide(pc.microseconds_between(start, end).cast(pa.float64(), safe=False), HOUR)
