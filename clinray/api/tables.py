"""Tables as a caller in Python has them: Arrow, pandas, or lists of dicts."""

import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, look_up, with_column
from clinray.records.files import values
from clinray.records.files.options import column_key
from clinray.records.files.storage import Location
from clinray.records.files.tables import Columns, Convert, Reader
from clinray.records.files.times import BadValue
from clinray.records.id_columns import holds_ids, named_like_an_owner
from clinray.records.limits import check_admissions, check_notes
from clinray.records.markup.plain_text import with_plain_text
from clinray.records.midnights import midnight_balance, unstamped, with_dates_restored
from clinray.records.placeholders import without_placeholders
from clinray.records.schema import STAYS, UNCATEGORISED

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def read_notes(notes: Any, reader: Reader, called: str = "notes") -> pa.Table:
    """A `notes` table, from one note or several, each a text or a row. Notes without ids are numbered from 0."""
    if isinstance(notes, str) or (isinstance(notes, Mapping) and isinstance(notes.get("text"), str)):
        notes = [notes]
    if hasattr(notes, "to_frame") and hasattr(notes, "iloc") and not any(isinstance(n, Mapping) for n in notes):
        notes = notes.to_frame("text")  # A pandas series keeps its index.
    if isinstance(notes, list | tuple) or getattr(notes, "ndim", 0) == 1:
        notes = [note if isinstance(note, Mapping) else {"text": note} for note in notes]
    columns: dict[str, Convert] = dict.fromkeys(["note_id", "admission_id", "stay_id", "patient_id"], values.ids)
    columns |= {"category": values.strings, "time": reader.stamp, "text": values.texts}
    given = _columns(notes, called, reader)
    table = unstamped(_read(given, called, "text", columns))
    owner = next((name for name in ("admission_id", "stay_id", "patient_id") if has_any(table, name)), None)
    if owner and table[owner].null_count:
        raise InputError(f"{table[owner].null_count} of the notes have no {owner}; give it for all, or leave them out")
    if not owner:
        mapped = [theirs for _, theirs in reader.options.columns]
        _refuse_unread_ids({name: cells for name, cells in given.items() if name not in (*columns, *mapped)})
    numbers = pa.array(np.arange(len(table))).cast(pa.string())
    defaults = {"note_id": numbers, "admission_id": table[owner] if owner else "stay", "category": UNCATEGORISED}
    for name, default in defaults.items():
        table = with_column(table, name, pc.coalesce(table[name], default))
    table = with_column(table, "category", reader.our_categories(table["category"].combine_chunks()))
    table = with_plain_text(table)[0]
    check_admissions(check_notes(table, "the notes", np.arange(len(table)) + 1))
    return with_dates_restored(table.drop_columns("stay_id"), +Counter(midnight_balance(table)))


def _refuse_unread_ids(unread: dict[str, Any]) -> None:
    """Notes that name no admission are taken for one patient's, which a column of unknown ids may belie."""
    for name in dict.fromkeys([*named_like_an_owner(list(unread)), *unread]):
        cells = _as_written(unread[name])
        if holds_ids(cells) or (named_like_an_owner([name]) and pc.count_distinct(cells).as_py() > 1):
            raise InputError(
                f"the notes have no admission_id, and {name} may tell several admissions apart; rename it to "
                "admission_id, or if they are all of one, give them the same admission_id"
            )


def _as_written(cells: Any) -> pa.Array:
    """Values of any kind as strings, for a column that is only looked at."""
    cells = [cell / timedelta(days=1) if isinstance(cell, timedelta) else cell for cell in cells]
    written = [_SURROGATE.sub("?", str(cell)).removesuffix(".0") for cell in cells]
    return values.strings(pa.array([None if cell == "None" else cell for cell in written], pa.string()))


def read_stays(stays: Any, reader: Reader, *, mapped: bool) -> pa.Table:
    """A `stays` table's ids and times, and its further columns as strings. `mapped`: they have the user's names."""
    columns: dict[str, Convert] = dict.fromkeys(["stay_id", "admission_id", "patient_id"], values.ids)
    columns |= dict.fromkeys(["start", "prediction_time", "death_time"], reader.time) | {"end": reader.ending_time}
    given = _columns(stays, "stays", reader if mapped else Reader())
    table = without_placeholders(_read(given, "stays", "stay_id", columns), Counter())
    for name in given:
        if name == "age" or name not in (*STAYS.names, "label", *(theirs for _, theirs in reader.options.columns)):
            table = table.append_column(name, _as_written(given[name]))
    return table


def stays_in(rows: Any, notes: pa.Table, reader: Reader, covariates: Collection[str]) -> pa.Table:
    """A stay for each admission of the `notes` that were read from `rows`, with its columns among those."""
    given = _columns(rows, "notes", reader) if _is_table(rows) else {}
    names = [
        name for name in dict.fromkeys(["start", "end", "prediction_time", "death_time", *covariates]) if name in given
    ]
    columns = {"stay_id": notes["admission_id"], "patient_id": notes["patient_id"]} | {
        name: _as_written(given[name]) for name in names
    }
    kinds = [("patient_id", "min"), *((name, how) for name in names for how in ("min", "count_distinct"))]
    stays = pa.table(columns).group_by("stay_id").aggregate(kinds)
    stays = look_up(notes["admission_id"].unique(), stays, "stay_id")  # in the order of the notes
    for name in names:
        if pc.max(stays[f"{name}_count_distinct"]).as_py() > 1:
            raise InputError(f"the notes give one admission several values of {name}; its rows must agree")
    return pa.table({"stay_id": stays["stay_id"]} | {name: stays[f"{name}_min"] for name in ("patient_id", *names)})


def _is_table(rows: Any) -> bool:
    return (
        isinstance(rows, pa.Table)
        or hasattr(rows, "columns")
        or (isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows))
        or (isinstance(rows, Mapping) and not isinstance(rows.get("text"), str))
    )


@contextmanager
def in_memory(tables: Mapping[str, Any]) -> Iterator[Location]:
    """A folder that no disk holds, with each table as a Parquet file, so that the jobs' own readers can read them."""
    from fsspec.implementations.memory import MemoryFileSystem
    from pyarrow import fs, parquet

    folder = Location(
        fs.PyFileSystem(fs.FSSpecHandler(MemoryFileSystem())), f"/clinray-{secrets.token_hex(8)}", "memory:/"
    )
    try:
        for name, rows in tables.items():
            with (folder / f"{name}.parquet").writer() as stream:
                parquet.write_table(_as_arrow(rows, name), stream, compression="none")
        yield folder
    finally:
        folder.remove()


def _as_arrow(rows: Any, name: str) -> pa.Table:
    columns = {}
    for key, cells in _columns(rows, name, Reader()).items():
        try:
            columns[key] = cells if isinstance(cells, pa.ChunkedArray) else pa.array(cells, from_pandas=True)
        except UnicodeError:
            raise InputError(
                f"{name}, {key}: not valid Unicode, as when a file is decoded wrongly; read it in its own encoding"
            ) from None
        except (pa.ArrowException, TypeError):  # A column of mixed types, as a file would hold it.
            columns[key] = _as_written(cells)
    if len({len(cells) for cells in columns.values()}) != 1:
        raise InputError(f"{name} needs at least one column, and all of one length")
    return pa.table(columns)


def read_rows(rows: Any, name: str, required: str, columns: Columns, reader: Reader | None = None) -> pa.Table:
    """Exactly `columns`, read as those of a file are. Those that `rows` lacks are null."""
    return _read(_columns(rows, name, reader or Reader()), name, required, columns)


def _columns(rows: Any, name: str, reader: Reader) -> dict[str, Any]:
    """By our names."""
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        rows = {key: [row.get(key) for row in rows] for key in {key: None for row in rows for key in row}}
    elif isinstance(rows, pa.Table):
        rows = dict(zip(rows.column_names, rows.columns, strict=True))
    if not hasattr(rows, "items"):
        raise InputError(f"{name} should be an Arrow or pandas table, or a list of dicts")
    given = {column_key(str(key)): cells for key, cells in [*_index_of(rows).items(), *rows.items()]}
    for ours, theirs in reader.options.columns:
        if theirs in given:
            given[ours] = given[theirs]
    return given


def _index_of(rows: Any) -> dict[str, Any]:
    """The levels of a pandas index, as columns. Numbers without a name are only the places of the rows."""
    index: Any = getattr(rows, "index", None)
    levels = [index.get_level_values(level) for level in range(index.nlevels)] if hasattr(index, "nlevels") else []
    return {
        level.name or "the index": level.to_series()
        for level in levels
        if level.name is not None or level.dtype.kind not in "iu"
    }


def _read(given: dict[str, Any], name: str, required: str, columns: Columns) -> pa.Table:
    if given and required not in given:
        raise InputError(f"{name} has no column {required}; rename yours")
    if not len(given.get(required, ())):
        raise InputError(f"{name} needs at least one row, with a {required}")
    read, absent = {}, pa.nulls(len(given[required]), pa.string())
    for key, convert in columns.items():
        try:
            cells = given.get(key, absent)
            cells = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, from_pandas=True)
            read[key] = convert(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
        except BadValue as bad:
            remedy = "; give datetimes, as pandas.to_datetime makes" if bad.option else ""
            raise InputError(f"{name}[{bad.index}], {key}: {bad.problem}{remedy}") from None
        except UnicodeError:
            row = next((n for n, cell in enumerate(given[key]) if _SURROGATE.search(str(cell))), None)
            raise InputError(
                f"{name if row is None else f'{name}[{row}]'}, {key}: not valid Unicode, as when a file is decoded "
                "wrongly or an emoji is cut in two; read it again in its own encoding"
            ) from None
        except (pa.ArrowException, TypeError):  # Arrow's own message would quote the value.
            raise InputError(f"{key} of {name} should hold single values, all of one type") from None
    return pa.table(read)
