"""The groups of stays that are scored apart: by any column of `stays`, and by the length of their notes."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_NOT_SUBGROUPS = {"label", "split", "fold", "digest", "comfort_care", "notes", "words"}
_AGES = (45, 65, 80)
_SHORT, _LONG = 600, 1600  # words a stay, as in the TM-HGNN paper
_MOST_VALUES = 20  # A column with more is free text or an id.
_FEWEST_STAYS = 10  # A smaller group has no useful score, and its name could point to a patient.


def subgroups(stays: pa.Table) -> dict[str, dict[str, np.ndarray]]:
    """A mask over the stays for each group of each column that divides them.

    >>> {name: int(mask.sum()) for name, mask in subgroups(pa.table({"age": [30.0] * 12 + [70.0] * 10}))["age"].items()}
    {'under 45': 12, '65 to under 80': 10}
    """
    columns = {}
    for name in stays.column_names:
        if name not in _NOT_SUBGROUPS and name not in {"stay_id", "patient_id", "admission_id"}:
            groups = _divide(name, stays[name])
            if groups := {group: mask for group, mask in groups.items() if _FEWEST_STAYS <= mask.sum() < len(mask)}:
                columns[name] = groups
    return columns


def length_groups(stays: pa.Table) -> dict[str, np.ndarray]:
    """The paper's short, medium and long stays, where there are enough."""
    if "words" not in stays.column_names:
        return {}
    words = stays["words"].to_numpy()
    groups = {"short": words < _SHORT, "medium": (words >= _SHORT) & (words <= _LONG), "long": words > _LONG}
    return {name: mask for name, mask in groups.items() if mask.sum() >= _FEWEST_STAYS}


def _divide(name: str, column: pa.ChunkedArray) -> dict[str, np.ndarray]:
    kind = column.type
    if pa.types.is_boolean(kind):
        return {"yes": _equal(column, True), "no": _equal(column, False)}
    numeric = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    if not (numeric or pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind)):
        return {}
    values = column.unique().drop_null().to_pylist()
    if numeric and (name == "age" or len(values) > _MOST_VALUES):
        numbers = column.cast(pa.float64(), safe=False).to_numpy()
        if name.endswith("_id") or not np.isfinite(numbers).any():
            return {}
        thirds = np.quantile(numbers[np.isfinite(numbers)], [1 / 3, 2 / 3])
        cuts = _AGES if name == "age" else sorted({float(f"{cut:.3g}") for cut in thirds})
        middle = {f"{low:g} to under {high:g}": (numbers >= low) & (numbers < high) for low, high in pairwise(cuts)}
        return {f"under {cuts[0]:g}": numbers < cuts[0], **middle, f"{cuts[-1]:g} and over": numbers >= cuts[-1]}
    return {str(value): _equal(column, value) for value in sorted(values)} if len(values) <= _MOST_VALUES else {}


def _equal(column: pa.ChunkedArray, value: object) -> np.ndarray:
    return pc.equal(column, value).fill_null(False).to_numpy()
