"""The groups of stays that are scored apart: by any column of `stays`, and by the length of their notes."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import commonest_first
from clinray.records.id_columns import names_things
from clinray.records.schema import AT_HOURS, STAYS

_NOT_SUBGROUPS = {"label", "split", "fold", "digest", "comfort_care", "seen_in_training", "notes", "words", AT_HOURS}
_AGES = (45, 65, 80)
_SHORT, _LONG = 600, 1600  # words a stay, as in the TM-HGNN paper
_MOST_VALUES = 20  # Of a column with more, numbers are cut into thirds, and of names the commonest are scored.
_FEWEST_PATIENTS = 10  # A smaller group has no useful score, and its name could point to a patient.


def subgroups(stays: pa.Table) -> dict[str, dict[str, np.ndarray]]:
    """A mask over the stays for each group of each column that divides them.

    >>> {name: int(mask.sum()) for name, mask in subgroups(pa.table({"age": [30.0] * 12 + [70.0] * 10}))["age"].items()}
    {'under 45': 12, '65 to under 80': 10}
    """
    columns = {}
    for name in dividing_columns(stays):
        groups = {group: mask for group, mask in _divide(name, stays[name]).items() if not mask.all()}
        if groups := _large_enough(stays, groups):
            columns[name] = groups
    return columns


def every_value(stays: pa.Table, name: str) -> dict[str, np.ndarray]:
    """A mask for each value of a column that enough patients have, however many there are."""
    return _large_enough(
        stays,
        {
            f"{value:g}" if isinstance(value, float) else str(value): _equal(stays[name], value)
            for value in sorted(stays[name].unique().drop_null().to_pylist())
        },
    )


def _large_enough(stays: pa.Table, groups: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    owners = stays["patient_id"] if "patient_id" in stays.column_names else pa.chunked_array([np.arange(len(stays))])
    return {name: mask for name, mask in groups.items() if len(owners.filter(mask).unique()) >= _FEWEST_PATIENTS}


def dividing_columns(stays: pa.Table) -> list[str]:
    """Those that may hold subgroups."""
    fixed = set(STAYS.names) - {"age", "transferred"}
    return [name for name in stays.column_names if name not in _NOT_SUBGROUPS | fixed]


def length_groups(stays: pa.Table) -> dict[str, np.ndarray]:
    """The paper's short, medium and long stays, where there are enough."""
    if "words" not in stays.column_names:
        return {}
    words = stays["words"].to_numpy()
    groups = {"short": words < _SHORT, "medium": (words >= _SHORT) & (words <= _LONG), "long": words > _LONG}
    return {name: mask for name, mask in groups.items() if mask.sum() >= _FEWEST_PATIENTS}


def _divide(name: str, column: pa.ChunkedArray) -> dict[str, np.ndarray]:
    kind = column.type
    if pa.types.is_boolean(kind):
        return {"yes": _equal(column, True), "no": _equal(column, False)}
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if not (numeric or pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind)):
        return {}
    values = column.unique().drop_null().to_pylist()
    if not names_things(name, column) and (name == "age" or len(values) > _MOST_VALUES):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        if not np.isfinite(numbers).any():
            return {}
        thirds = np.quantile(numbers[np.isfinite(numbers)], [1 / 3, 2 / 3])
        cuts = _AGES if name == "age" else sorted({float(f"{cut:.3g}") for cut in thirds})
        middle = {f"{low:g} to under {high:g}": (numbers >= low) & (numbers < high) for low, high in pairwise(cuts)}
        return {f"under {cuts[0]:g}": numbers < cuts[0], **middle, f"{cuts[-1]:g} and over": numbers >= cuts[-1]}
    return {str(value): _equal(column, value) for value in sorted(commonest_first(column)[:_MOST_VALUES])}


def _equal(column: pa.ChunkedArray, value: object) -> np.ndarray:
    return pc.equal(column, value).fill_null(False).to_numpy()
