"""Notes that a source stores in several rows. They are put together once an admission's rows are in one shard."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column
from clinray.records.schema import NOTES, REPLACES

_DIGITS = 9


def join_lines(rows: pa.Table) -> pa.Table:
    """One note from all the rows that have its id, which have no order of their own."""
    return _joined(rows.sort_by("text"), "\n")


def _joined(rows: pa.Table, between: str) -> pa.Table:
    """In the order of the rows. A note can be read when the last of them can."""
    merged = {"patient_id": "first", "category": "first", "time": "max", "text": "list", REPLACES: "first"}
    notes = rows.group_by(["note_id", "admission_id"], use_threads=False).aggregate(list(merged.items()))
    notes = notes.rename_columns({f"{name}_{how}": name for name, how in merged.items()})
    text = pc.binary_join(notes["text"], pa.scalar(between, pa.large_string()))
    return with_column(notes, "text", text).select([*NOTES.names, REPLACES]).sort_by("note_id")


def numbered(rows: pa.Table) -> pa.Table:
    """The rows with their `piece` at the end of their id, so that each has its own and they sort in order."""
    numbers = pc.utf8_lpad(rows["piece"].cast(pa.string()), _DIGITS, "0")
    return with_column(rows, "note_id", pc.binary_join_element_wise(rows["note_id"], numbers, ""))


def join_numbered(rows: pa.Table) -> pa.Table:
    """The inverse of `numbered`. A database cuts long text anywhere, so nothing is put between the pieces."""
    rows = rows.sort_by("note_id")
    return _joined(with_column(rows, "note_id", pc.utf8_slice_codeunits(rows["note_id"], 0, -_DIGITS)), "")
