"""Small operations on Arrow tables that Arrow itself lacks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def with_column(table: pa.Table, name: str, column: Any) -> pa.Table:
    """`table` with this column: in its place if there is one of that name, and otherwise last."""
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, column)
    return table.append_column(name, column)


def has_any(table: pa.Table, column: str) -> bool:
    return column in table.column_names and table[column].null_count < len(table)


def counts_of(column: pa.Array | pa.ChunkedArray) -> Counter[Any]:
    return Counter({entry["values"]: entry["counts"] for entry in pc.value_counts(column).to_pylist()})


def commonest_first(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """The distinct values. Ties are in their own order, so that the order of the rows never matters."""
    counts = counts_of(column.drop_null())
    return sorted(counts, key=lambda value: (-counts[value], value))


def without(table: pa.Table, unfit: Any) -> pa.Table:
    """The rows where `unfit` is false or unknown. The table itself, uncopied, if that is all of them."""
    return table.filter(pc.invert(unfit).fill_null(True)) if pc.any(unfit).as_py() else table


def look_up(keys: pa.ChunkedArray, table: pa.Table, key: str) -> pa.Table:
    """The row of `table` for each key, in order; null where it has none."""
    return table.take(pc.index_in(keys, table[key], skip_nulls=True))


def positions_in(values: pa.ChunkedArray, listed: Sequence[object]) -> np.ndarray:
    """Where each value stands in `listed`, int64; -1 if it is null or not there."""
    positions = pc.index_in(values.cast(pa.string()), pa.array(listed).cast(pa.string()))
    return positions.fill_null(-1).to_numpy().astype(np.int64)
