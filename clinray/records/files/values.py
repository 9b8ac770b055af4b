"""Cells as they were saved, turned into the values that the plain tables hold."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import commonest_first, counts_of
from clinray.records.files.answers import HAS_DIED, TRUTHS, answers_among
from clinray.records.files.times import BadValue, refuse_any

# How R, pandas, SQL clients and spreadsheets write an empty cell.
_MISSING = pa.array(["", "NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N"])
_ABNORMAL = r"(?:[\s*!↑↓()\[\]]|(?<![^\W\d])(?i:hh?|ll?|a|c|hi|lo|high|low|abnormal|crit\w*)(?![\w/]))*"
_RESULT = re.compile(
    rf"{_ABNORMAL}[<>≤≥=~]*\s*(?P<figures>[+-]?(?:\d+(?:[.,]\d+)*|[.,]\d+)(?:[eE][+-]?\d\d?)?){_ABNORMAL}"
    rf"(?P<unit>[^\W\d]+ ?/ ?[^\W\d]+|[^\W\d]+|%)?{_ABNORMAL}"
)
OTHER_SPLIT = "other"
_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "tuning"], "val"),
    **dict.fromkeys(["test", "testing", "held_out"], "test"),
}


def map_distinct(cells: pa.Array, convert: Callable[[str], Any], kind: pa.DataType) -> pa.Array:
    """Apply a Python function once per distinct string."""
    coded = pc.dictionary_encode(cells)
    return pa.array([convert(cell) for cell in coded.dictionary.to_pylist()], kind).take(coded.indices)


def texts(cells: pa.Array) -> pa.Array:
    """Exactly what was written, since offsets count its characters."""
    return cells.cast(pa.large_string()).fill_null("")


def as_saved(cells: pa.Array) -> pa.Array:
    """For a column of labels, where an empty cell may mean something else than NA."""
    return strings(cells) if pa.types.is_duration(cells.type) else cells.cast(pa.string())


def timestamps_or_strings(cells: pa.Array) -> pa.Array:
    return cells if pa.types.is_timestamp(cells.type) else strings(cells)


def strings(cells: pa.Array) -> pa.Array:
    if cells.null_count == len(cells):  # as is every column that a table lacks
        return pa.nulls(len(cells), pa.string())
    if pa.types.is_duration(cells.type):  # in days
        cells = pc.divide(cells.cast(pa.duration("ms"), safe=False).cast(pa.int64()), 86_400_000.0)
    trimmed = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.if_else(pc.is_in(trimmed, _MISSING), None, trimmed)


def ids(cells: pa.Array) -> pa.Array:
    """Leading zeros stay. The `.0` that pandas gives an integer column with gaps goes, so that tables still join.

    >>> ids(pa.array(["007", "12.0", " a1 ", ""])).to_pylist()
    ['007', '12', 'a1', None]
    """
    if pa.types.is_floating(cells.type):
        exact = 2.0 ** (np.finfo(cells.type.to_pandas_dtype()).nmant + 1)
        refuse_any(pc.greater(pc.abs(cells), exact).fill_null(False), "stored as a float, which has rounded it")
        with suppress(pa.ArrowInvalid):
            cells = pc.if_else(pc.is_nan(cells), None, cells).cast(pa.int64())
    found = strings(cells)
    if pc.any(pc.ends_with(found, ".0")).as_py():
        found = pc.replace_substring_regex(found, r"^(\d+)\.0$", r"\1")
    if pc.any(pc.match_substring(found, "+")).as_py():
        rounded = pc.match_substring_regex(found, r"^-?\d([.,]\d+)?[Ee]\+\d+$").fill_null(False)
        refuse_any(rounded, "a spreadsheet has rounded this id to scientific notation; export the column as text")
    return found


def _codes(cells: pa.Array) -> pa.Array:
    """Strings, in which a small whole number is the same however a program printed it: 1.0, 1,00 or 1E+00."""

    def plain(cell: str) -> str:
        if re.fullmatch(r"-?\d+\.0", cell):
            return cell.removesuffix(".0")
        printed = re.fullmatch(r"-?\d([.,]0+|([.,]\d+)?[Ee]\+\d+)|-?\d\d\.0+", cell)
        value = float(cell.replace(",", ".")) if printed else 0.5
        return str(int(value)) if value.is_integer() and abs(value) < 1e6 else cell

    return map_distinct(strings(cells), plain, pa.string())


def number(cell: str) -> float | None:
    """eICU writes its oldest patients' age as `> 89`. A comma is a decimal mark unless it could group thousands."""
    found = re.fullmatch(r"(>?)\s*([+-]?\d*(?:\.\d*|,\d\d?)?(?:[eE][+-]?\d+)?)\+?", cell)
    with suppress(ValueError):
        return float(found[2].replace(",", ".")) + bool(found[1]) if found else None
    return None


def measurement(cell: str) -> tuple[str, str] | None:
    """The figures of a result as a laboratory writes it, and the unit if one follows them. A limit counts as reached.

    >>> [measurement(cell) for cell in ("2.4 H", "> 15 mg/dL (HH)", "0,215", "haemolysed", "120/80")]
    [('2.4', ''), ('15', 'mg/dL'), ('0,215', ''), None, None]
    """
    found = _RESULT.fullmatch(cell.strip())
    return (found["figures"], found["unit"] or "") if found else None


def numbers(cells: pa.Array) -> pa.Array:
    found = strings(cells)
    with suppress(pa.ArrowInvalid):
        return found.cast(pa.float64())
    return _refuse_unread(found, map_distinct(found, number, pa.float64()), "not a number")


def integers(cells: pa.Array) -> pa.Array:
    found = numbers(cells)
    refuse_any(pc.invert(pc.and_(pc.is_finite(found), pc.equal(found, pc.floor(found)))).fill_null(False), "not whole")
    refuse_any(pc.greater_equal(pc.abs(found), 2.0**63).fill_null(False), "too large")
    return found.cast(pa.int64())


def look_up(cells: pa.Array, meanings: Mapping[str, Any], kind: pa.DataType, problem: str) -> pa.Array:
    found = _codes(cells)
    return _refuse_unread(found, map_distinct(found, lambda cell: meanings.get(cell.casefold()), kind), problem)


def _refuse_unread(cells: pa.Array, values: pa.Array, problem: str) -> pa.Array:
    refuse_any(pc.and_(cells.is_valid(), values.is_null()), problem)
    return values


def truths(cells: pa.Array) -> pa.Array:
    return look_up(cells, TRUTHS, pa.bool_(), "neither true nor false; write 1/0, yes/no or true/false")


def any_splits(cells: pa.Array) -> pa.Array:
    """Where a source allows further splits, of its users' own naming."""
    return map_distinct(_codes(cells), lambda cell: _SPLITS.get(cell.casefold(), OTHER_SPLIT), pa.string())


def splits(cells: pa.Array) -> pa.Array:
    return look_up(cells, _SPLITS, pa.string(), "not a split; write train, val or test")


def names(cells: pa.Array) -> pa.Array:
    """Names that differ only in case, spacing or Unicode form are one name, in its commonest spelling.

    >>> names(pa.array(["Sepsis", "sepsis ", "Sepsis", "Stroke"])).to_pylist()
    ['Sepsis', 'Sepsis', 'Sepsis', 'Stroke']
    """
    found = map_distinct(_codes(cells), lambda cell: " ".join(unicodedata.normalize("NFC", cell).split()), pa.string())
    spellings: dict[str, str] = {}
    for name in commonest_first(found):
        spellings.setdefault(name.casefold(), name)
    return map_distinct(found, lambda cell: spellings[cell.casefold()], pa.string())


def labels(cells: pa.Array) -> pa.Array:
    """A whole column of labels: 0 and 1 if they are yes and no in any spelling, else integers, else names.

    A placeholder is no label; see `answers.py`.

    >>> labels(pa.array(["Yes", "no", "", "TRUE", "?", "None"])).to_pylist()
    [1, 0, None, 1, None, None]
    """
    cells = _codes(cells)
    answers = answers_among(counts_of(cells.drop_null()))
    cells = pc.if_else(pc.is_in(cells, pa.array(list(answers), pa.string())), cells, None)
    for read in (truths, integers):
        with suppress(BadValue):
            return read(cells).cast(pa.int64())
    if not all(answer.casefold() in HAS_DIED for answer in answers):
        return names(cells)
    spellings = {HAS_DIED[name.casefold()]: name for name in reversed(commonest_first(names(cells)))}
    return map_distinct(cells, lambda cell: spellings[HAS_DIED[cell.casefold()]], pa.string())


def subgroups(cells: pa.Array) -> pa.Array:
    """A whole column of which clinray knows nothing: numbers or truths if they all are, else names."""
    for read in (integers, numbers, truths):
        with suppress(BadValue):
            return read(cells)
    return names(cells)
