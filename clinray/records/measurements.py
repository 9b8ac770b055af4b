"""Labs and vital signs as a source offers them to a model, and their values as numbers."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import with_column
from clinray.records.files import values
from clinray.records.files.answers import is_no_answer
from clinray.records.files.storage import Location
from clinray.records.files.tables import Reader, Table
from clinray.records.id_columns import KEYS
from clinray.records.midnights import unstamped

_WIDE_FIGURES = str.maketrans("０１２３４５６７８９．－", "0123456789.-")
_PRESSURE = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3})( ?mm ?hg)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_OF_BLOOD = ("serum", "plasma", "blood", "in", "or", "mass", "moles", "volume")  # as labs and LOINC name a test
_LONGEST_WORDS = 40  # characters; a longer value is a comment, and may name somebody
RESULT = pa.struct(
    {
        "number": pa.float64(),
        "second": pa.float64(),
        "unit": pa.string(),
        "words": pa.string(),
        "may_be_decimal": pa.bool_(),
    }
)


@dataclass(frozen=True)
class Measured:
    """One table. Its blocks have the column `key`, and `time`, `variable`, `value` and perhaps `unit`.

    A `value` is a number or as it was written. `midnight`, if it is there, marks the times that may stand for dates.
    """

    files: list[Location]
    key: str  # stay_id, admission_id or patient_id
    blocks: Callable[[], Iterator[pa.Table]]


def plain_measurements(reader: Reader, where: Location, prepared: bool = False) -> Measured:
    """An `events` table. Labs are often of no one stay, so of several ids it goes by the admission's."""
    ids = {name: values.ids for names in KEYS.values() for name in names}
    required = {"variable": values.strings, "value": _cells}
    table = reader.open(where, required, ids | {"time": reader.stamp, "unit": values.strings}, is_users=True)
    order = ["stay_id"] if prepared else ["admission_id", "stay_id", "patient_id"]
    if not (keys := [(key, name) for key in order for name in KEYS[key] if table.has(name)]):
        raise InputError(f"{where.name} needs one of the columns {', '.join(order)}; map yours with --column")
    table = table.only(keys[0][1], "time", "variable", "value", "unit")
    return Measured([where], keys[0][0], partial(_plain_blocks, table, keys[0][0], prepared))


def _cells(cells: pa.Array) -> pa.Array:
    is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
    return cells.cast(pa.float64(), safe=False) if is_number else values.strings(cells)


def _plain_blocks(table: Table, key: str, prepared: bool) -> Iterator[pa.Table]:
    for block in table.blocks():
        block = unstamped(block.rename_columns([key, *block.column_names[1:]]))
        yield block.drop_columns("midnight") if prepared else block


def results(cells: pa.Array) -> pa.StructArray:
    """Values as a laboratory or a flowsheet writes them: a number, perhaps with a unit or a second one, or else words.

    >>> for cell in results(pa.array(["2.4 H", "1,250 mL", "120/80", "POSITIVE", "１．５", "n/a"])).to_pylist():
    ...     print({name: value for name, value in cell.items() if value})
    {'number': 2.4}
    {'number': 1250.0, 'unit': 'mL', 'may_be_decimal': True}
    {'number': 120.0, 'second': 80.0}
    {'words': 'positive'}
    {'number': 1.5}
    {}
    """
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return values.map_distinct(cells, _result, RESULT)
    others = (pa.nulls(len(cells), field.type) for field in list(RESULT)[1:])
    return pa.StructArray.from_arrays([pc.if_else(pc.is_finite(numbers), numbers, None), *others], fields=list(RESULT))


def _result(cell: str) -> dict[str, float | str | bool | None]:
    cell = cell.translate(_WIDE_FIGURES)
    if pressures := _PRESSURE.fullmatch(cell):
        return {"number": float(pressures[1]), "second": float(pressures[2])}
    if found := values.measurement(cell):
        figures, grouped = found[0], _THOUSANDS.fullmatch(found[0])
        plain = (
            figures.replace(",", "")
            if grouped
            else figures.replace(".", "").replace(",", ".")
            if "," in figures
            else figures
        )
        if (number := values.number(plain)) is not None:
            either = bool(grouped) and figures.count(",") == 1 and "." not in figures
            return {"number": number, "unit": found[1] or None, "may_be_decimal": either}
    words = " ".join(cell.casefold().split())
    says_nothing = len(words) > _LONGEST_WORDS or words.startswith("#") or is_no_answer(words)  # as #DIV/0! does
    return {"words": None if says_nothing else words}


def of_variables(events: pa.Table, variables: Collection[str], reader: Reader) -> pa.Table:
    """The events of these variables, under their names."""
    spelled = {_plain_name(variable): variable for variable in variables}
    names = values.map_distinct(
        events["variable"].combine_chunks(), lambda name: spelled.get(_plain_name(name)), pa.string()
    )
    reader.left_out["Events of a variable that is not asked for"] += names.null_count
    return with_column(events, "variable", names).filter(names.is_valid())


def _plain_name(variable: str) -> str:
    """
    >>> _plain_name("Creatinine [Mass/volume] in Serum"), _plain_name("Creatinine (urine)")
    ('creatinine', 'creatinine urine')
    """
    return " ".join(word for word in re.findall(r"\w+", variable.casefold()) if word not in _OF_BLOOD)
