"""The plain tables, into which every source is read. Ids are strings; offsets count characters, end-exclusive."""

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

SUMMARY = "Discharge summary"
DISCHARGE = r"(discharge|disch|(^|[\W_])d/?c)"  # as a category may spell it
UNCATEGORISED = "Note"


def is_summary(categories: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Which categories say `Discharge summary`, in any case or spacing, in full or in short.

    >>> is_summary(pa.array(["DISCHARGE_SUMMARY addendum", "D/C Summ", "CDC summary", None])).to_pylist()
    [True, True, False, False]
    """
    return pc.match_substring_regex(categories, rf"(?i){DISCHARGE}[\W_]*summ").fill_null(False)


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
