"""The paper's two subgroups, from ICD codes. Codes are assigned after discharge, so they are never inputs."""

import pyarrow as pa
import pyarrow.compute as pc

# ICD-9 and ICD-10 are told apart because ICD-9 has E codes too, for external causes.
_CODES = {
    "hypertension": {9: "^40[1-5]", 10: "^I1[0-6]"},
    "diabetes": {9: "^250", 10: "^E(0[89]|1[0-3])"},
}
CONDITIONS = tuple(_CODES)


def chronic_conditions(
    admissions: pa.ChunkedArray, coded: pa.ChunkedArray, codes: pa.ChunkedArray, is_icd10: pa.ChunkedArray | bool
) -> dict[str, pa.ChunkedArray]:
    """Whether each of `admissions` has each condition, given one row of `coded` admission, code and version each."""
    conditions = {}
    for name, patterns in _CODES.items():
        has = pc.if_else(is_icd10, *(pc.match_substring_regex(codes, patterns[version]) for version in (10, 9)))
        conditions[name] = pc.is_in(admissions, coded.filter(has).combine_chunks())
    return conditions
