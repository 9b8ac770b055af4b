"""Tables as a caller in Python has them: Arrow, pandas, or lists of dicts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records import values
from clinray.records.schema import UNCATEGORISED
from clinray.records.tables import Reader
from clinray.records.times import BadValue


def read_notes(notes: Any, reader: Reader) -> pa.Table:
    if isinstance(notes, str | Mapping) and not isinstance(
        notes.get("text") if isinstance(notes, Mapping) else "", list
    ):
        notes = [notes]
    if isinstance(notes, list | tuple):
        notes = [{"text": note} if isinstance(note, str) else note for note in notes]
    columns = dict.fromkeys(["note_id", "admission_id", "patient_id"], values.ids)
    notes = read_rows(
        notes,
        "notes",
        "text",
        columns | {"category": values.strings, "time": reader.readable_time, "text": values.texts},
    )
    defaults = {
        "note_id": pa.array(np.arange(len(notes))).cast(pa.string()),
        "admission_id": "stay",
        "category": UNCATEGORISED,
    }
    for name, default in defaults.items():
        notes = notes.set_column(notes.column_names.index(name), name, pc.coalesce(notes[name], default))
    return notes


def read_rows(rows: Any, name: str, required: str, columns: Mapping[str, Any]) -> pa.Table:
    if isinstance(rows, list | tuple):
        rows = {key: [row.get(key) for row in rows] for key in columns if any(key in row for row in rows)}
    table = rows if isinstance(rows, pa.Table) else pa.table(rows)
    if required not in table.column_names or not len(table):
        raise InputError(f"{name} needs at least one row, with a {required}")
    read = {}
    for key, convert in columns.items():
        try:
            read[key] = convert(
                table[key].combine_chunks() if key in table.column_names else pa.nulls(len(table), pa.string())
            )
        except BadValue as bad:
            raise InputError(f"{name}[{bad.index}], {key}: {bad.problem}") from None
    return pa.table(read)
