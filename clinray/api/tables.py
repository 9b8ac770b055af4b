"""Tables as a caller in Python has them: Arrow, pandas, or lists of dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records import values
from clinray.records.schema import UNCATEGORISED
from clinray.records.tables import Columns, Reader
from clinray.records.times import BadValue


def read_notes(notes: Any, reader: Reader) -> pa.Table:
    """A `notes` table, from one note or several, each a text or a row. Notes without ids are numbered from 0."""
    if isinstance(notes, str) or (isinstance(notes, Mapping) and isinstance(notes.get("text"), str)):
        notes = [notes]
    if isinstance(notes, list | tuple):
        notes = [{"text": note} if isinstance(note, str) else note for note in notes]
    columns = dict.fromkeys(["note_id", "admission_id", "patient_id"], values.ids)
    columns |= {"category": values.strings, "time": reader.readable_time, "text": values.texts}
    table = read_rows(notes, "notes", "text", columns)
    numbers = pa.array(np.arange(len(table))).cast(pa.string())
    for name, default in {"note_id": numbers, "admission_id": "stay", "category": UNCATEGORISED}.items():
        table = table.set_column(table.column_names.index(name), name, pc.coalesce(table[name], default))
    return table


def read_rows(rows: Any, name: str, required: str, columns: Columns) -> pa.Table:
    """Exactly `columns`, read as those of a file are. Those that `rows` lacks are null."""
    try:
        if isinstance(rows, list | tuple):
            rows = {key: [row.get(key) for row in rows] for key in columns if any(key in row for row in rows)}
        table = rows if isinstance(rows, pa.Table) else pa.table(rows)
    except (TypeError, ValueError, AttributeError):  # Arrow's own message would quote the value.
        raise InputError(
            f"{name} should be a table or a list of dicts, with one type of value in each column"
        ) from None
    if required not in table.column_names or not len(table):
        raise InputError(f"{name} needs at least one row, with a {required}")
    read, absent = {}, pa.nulls(len(table), pa.string())
    for key, convert in columns.items():
        try:
            read[key] = convert(table[key].combine_chunks() if key in table.column_names else absent)
        except BadValue as bad:
            raise InputError(f"{name}[{bad.index}], {key}: {bad.problem}") from None
    return pa.table(read)
