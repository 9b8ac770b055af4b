"""Whole columns of outcomes that are not classes: lists of labels, numbers, and times to an event."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column
from clinray.records.files import values
from clinray.records.files.answers import HAS_DIED, TRUTHS, is_no_answer
from clinray.records.files.times import refuse_any

_EVENTS = TRUTHS | HAS_DIED | {"event": True, "censored": False, "censor": False}
_NINES = pa.array([10.0**digits - 1 for digits in range(3, 9)])
_BRACKETED = re.compile(r"(?s)\[(.*)\]|\{(.*)\}|c?\((\s*['\"].*)\)")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,\s'"][^,]*)""")


def lists(cells: pa.Array) -> pa.Array:
    """Names joined by `;`, `|` or commas, or lists as Python, NumPy, JSON, R and SQL print them. An empty cell has no
    label, unless all are empty; a placeholder such as NA is an unknown outcome. Names that differ only in case are one.

    >>> lists(pa.array(["I10; e11", "['E11' 'J45']", '["E11"]', "", "NA"])).to_pylist()
    [['E11', 'I10'], ['E11', 'J45'], ['E11'], [], None]
    """
    cells = cells.cast(pa.string())
    between = "," if _commas_join(cells.drop_null().unique().to_pylist()) else "[;|]"
    found = values.map_distinct(cells, lambda cell: _names(cell, between), pa.list_(pa.string()))
    if not len(found.flatten()):
        return pa.nulls(len(cells), found.type)
    if set(found.flatten().unique().to_pylist()) <= {"0", "1", "0.0", "1.0", "0.", "1.", "True", "False"}:
        refuse_any(
            pc.greater(pc.list_value_length(found), 2).fill_null(False), "ones and zeros; list the labels' names"
        )
    return _merged(found, np.arange(len(found)))


def gathered(rows: pa.Table, keys: pa.Array | pa.ChunkedArray) -> pa.Table:
    """The first of the rows with each key, with the lists in `label` of them all."""
    owners = pc.index_in(keys, keys.unique()).to_numpy()
    firsts = rows.take(np.unique(owners, return_index=True)[1])
    return with_column(firsts, "label", _merged(rows["label"].combine_chunks(), owners))


def _merged(lists: pa.Array, owners: np.ndarray) -> pa.Array:
    """For each owner, numbered from 0, the distinct names of its lists in order; null if all of those are."""
    written = lists.flatten()
    # Codes are never numbers, so 250.0 is not 250.
    names = pc.utf8_slice_codeunits(values.names(pc.binary_join_element_wise(":", written, "")), 1)
    pairs = pa.table({"owner": owners[lists.value_parent_indices()], "name": names})
    pairs = pairs.group_by(["owner", "name"]).aggregate([]).sort_by([("owner", "ascending"), ("name", "ascending")])
    known = np.bincount(owners, np.asarray(lists.is_valid()))
    offsets = np.searchsorted(pairs["owner"].to_numpy(), np.arange(len(known) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pairs["name"].combine_chunks(), mask=pa.array(known == 0))


def _commas_join(cells: list[str]) -> bool:
    """They do not in "Diabetes, type 2". They do between codes, and between names that are also found apart.

    >>> _commas_join(["I10, E11"]), _commas_join(["Gout, Sepsis", "Gout", "Sepsis"]), _commas_join(["Diabetes, type 2"])
    (True, True, False)
    """
    parts = {part.strip() for cell in cells if "," in cell for part in cell.split(",")}
    if not parts or any(re.search(r"[;|\[{]", cell) for cell in cells):
        return False
    return all(re.fullmatch(r"\S*\d\S*", part) for part in parts) or len(parts & set(cells)) > len(parts) / 2


def _names(cell: str, between: str) -> list[str] | None:
    if bracketed := _BRACKETED.fullmatch(cell := cell.strip()):
        inside = next(part for part in bracketed.groups() if part is not None)
        inside = inside if re.search("[,'\"]", inside) else ",".join(inside.split())  # NumPy's numbers
        names = [re.sub(r"\\(.)", r"\1", "".join(parts)) for parts in _QUOTED.findall(inside)]
    elif is_no_answer(cell):
        return None
    else:
        names = [] if cell.casefold() == "none" else re.split(between, cell)
    return [name.strip() for name in names if name.strip()]


def numbers(cells: pa.Array) -> pa.Array:
    """A placeholder such as `?` or `unknown` is an unknown outcome. So is 999, or the like, far from every other value.

    >>> numbers(pa.array(["3,5", "unknown", "12", "-999"])).to_pylist()
    [3.5, None, 12.0, None]
    """
    found = values.numbers(_answers(cells, keeping=()))
    refuse_any(pc.invert(pc.is_finite(found)).fill_null(False), "not a finite number")
    if len(others := found.filter(pc.invert(is_code := pc.is_in(pc.abs(found), _NINES))).drop_null()):
        low, high = (end.as_py() for end in pc.min_max(others).values())
        is_far = pc.or_(pc.less(found, 5 * min(low, 0)), pc.greater(found, 5 * max(high, 0)))
        found = pc.if_else(pc.and_(is_code, is_far), None, found)
    return found


def durations(cells: pa.Array) -> pa.Array:
    found = numbers(cells)
    refuse_any(pc.less(found, 0).fill_null(False), "below 0; leave out the stays whose event came before their start")
    return found


def events(cells: pa.Array) -> pa.Array:
    """
    >>> events(pa.array(["Dead", "censored", "1.0", "?"])).to_pylist()
    [1, 0, 1, None]
    """
    problem = "write 1 for an event and 0 for a censored stay; other codes, such as 1 and 2, could mean either"
    return values.look_up(_answers(cells, keeping=_EVENTS), _EVENTS, pa.bool_(), problem).cast(pa.int64())


def _answers(cells: pa.Array, keeping: dict[str, bool] | tuple[()]) -> pa.Array:
    def answer(cell: str) -> str | None:
        return None if cell.casefold() not in keeping and (is_no_answer(cell) or cell.casefold() == "none") else cell

    return values.map_distinct(values.strings(cells), answer, pa.string())
