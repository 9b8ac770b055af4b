"""Columns that a user has not mapped, and that may tell patients or admissions apart."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.spellings import unpadded

# What a row may be about, most specific first, with the names that MIMIC, eICU, OMOP and MEDS use.
KEYS = {
    "stay_id": ["stay_id", "icustay_id", "patientunitstayid"],
    "admission_id": ["admission_id", "hadm_id", "visit_occurrence_id"],
    "patient_id": ["patient_id", "subject_id", "person_id", "uniquepid"],
}
_NAMES_A_PATIENT = r"(pat|patient|pt|subject|person|member)_?(id|key|no|num|number|name|mrn|mrn_id)?|mrn|uniquepid"
_NAMES_AN_ADMISSION = r"(hadm|enc|encounter|encntr|visit|visit_occurrence|icustay)_?(id|key|no|num|number)|.*csn(_id)?"
_NAMES_AN_ID = r"(.*[\W_])?(id|identifier|key|no\.?|nr|nbr|num|number|#)"
_PLACE = "hospital|hosp|site|ward|unit|cent(re|er)|clinic|facility|practice|department|zip|drg|provider"
_NAMES_A_THING = rf"(.*_)?(({_PLACE})_?(id|key|no|nr|num|number)?|id|key|code)"
_YEAR_OR_DAY = r"^(19|2[01])\d\d(-?[01]\d(-?[0-3]\d)?)?$"
_MOST_GROUPS, _ROWS_OF_A_PATIENT = 20, 5  # Fewer values, each with more rows, are wards or classes.


def named_like_a_patient(columns: Iterable[str]) -> list[str]:
    return [name for name in columns if re.fullmatch(_NAMES_A_PATIENT, name)]


def named_like_an_owner(columns: list[str]) -> list[str]:
    """Those named like a patient's id, and then those like an admission's."""
    return named_like_a_patient(columns) + [name for name in columns if re.fullmatch(_NAMES_AN_ADMISSION, name)]


def names_things(name: str, column: pa.ChunkedArray) -> bool:
    """Whether a column's values are names, even if they are written in digits, and so no quantity.

    >>> [names_things(name, pa.chunked_array([[59, 73]])) for name in ("hospitalid", "ward_no", "beds")]
    [True, True, False]
    """
    return not pa.types.is_floating(column.type) and (
        not pa.types.is_integer(column.type) or bool(re.fullmatch(_NAMES_A_THING, name))
    )


def holds_ids(cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether the values are whole numbers, even in groups of digits, or codes with a digit, and not all the same.

    >>> [holds_ids(pa.array(cells)) for cells in ([100234, 100871], ["A-17", "A-23"], ["East", "West"], [0.5, 1.5])]
    [True, True, False, False]
    """
    if pa.types.is_temporal(cells.type) or pa.types.is_nested(cells.type) or pa.types.is_null(cells.type):
        return False
    distinct = cells.cast(pa.string()).drop_null().unique()
    coded = pc.match_substring_regex(distinct, r"^([\w/#-]*\d[\w/#-]*|[A-Z]*( ?\d{2,})+)$")
    dated = pc.match_substring_regex(distinct, r"^(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/]\w{1,3}[-/]\d{2,4})$")
    return len(distinct) > 1 and pc.mean(pc.and_not(coded, dated)).as_py() >= 0.9


def may_name_patients(name: str, cells: pa.Array | pa.ChunkedArray) -> bool:
    """Whether a column of strings holds ids of people or visits, rather than measurements or a few groups.

    >>> serials, pulses = ["70412", "70388", "70412", "71950"], ["88", "104", "88", "71"]
    >>> may_name_patients("fin", pa.array(serials)), may_name_patients("pulse", pa.array(pulses))
    (True, False)
    """
    if named_like_an_owner([name]):
        return True
    cells = cells.drop_null()
    distinct = cells.unique()
    if not holds_ids(distinct) or len(distinct) <= min(_MOST_GROUPS, len(cells) / _ROWS_OF_A_PATIENT - 1):
        return False
    if re.fullmatch(_NAMES_AN_ID, name):
        return True
    if pc.all(pc.match_substring_regex(distinct, _YEAR_OR_DAY)).as_py():
        return False
    # An id is long, or has its issuer's letters in front; and an export keeps a patient's rows together.
    is_long = pc.mean(pc.match_substring_regex(distinct, r"(\d\D*){4}|^0\d\d|\w{12}")).as_py() >= 0.9
    prefixes = pc.replace_substring_regex(distinct, r"\d+$", "").unique().to_pylist()
    runs = 1 + pc.sum(pc.not_equal(cells[1:], cells[:-1])).as_py()
    return is_long or (len(prefixes) == 1 and (prefixes != [""] or runs == len(distinct) > _MOST_GROUPS))


def repeats(cells: pa.Array | pa.ChunkedArray) -> bool:
    return len((ids := unpadded(cells.drop_null())).unique()) < len(ids)
