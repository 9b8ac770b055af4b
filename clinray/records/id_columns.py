"""Columns that a user has not mapped, and that may tell patients or admissions apart."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_NAMES_A_PATIENT = r"(pat|patient|pt|subject|person|member)_?(id|key|no|num|number|mrn|mrn_id)?|mrn|uniquepid"
_NAMES_AN_ADMISSION = r"(hadm|enc|encounter|encntr|visit|visit_occurrence|icustay)_?(id|key|no|num|number)|.*csn(_id)?"


def named_like_an_owner(columns: list[str]) -> list[str]:
    """Those named like a patient's id, and then those like an admission's."""
    return [name for kind in (_NAMES_A_PATIENT, _NAMES_AN_ADMISSION) for name in columns if re.fullmatch(kind, name)]


def holds_ids(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether the values are whole numbers, or codes with a digit and no space, and not all the same.

    >>> [holds_ids(pa.array(cells)) for cells in ([100234, 100871], ["A-17", "A-23"], ["East", "West"], [0.5, 1.5])]
    [True, True, False, False]
    """
    if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
        return False
    distinct = cells.cast(pa.string()).drop_null().unique()
    coded = pc.match_substring_regex(distinct, r"^[\w-]*\d[\w-]*$")
    dated = pc.match_substring_regex(distinct, r"^\d{4}-\d\d-\d\d$")
    return len(distinct) > 1 and pc.all(pc.and_not(coded, dated)).as_py()
