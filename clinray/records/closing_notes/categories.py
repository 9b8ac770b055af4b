"""Categories that name a record of a discharge or a death."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.schema import DEATH, DISCHARGE, categories_that, is_summary

_CLOSING = (
    rf"{DISCHARGE} ?(?:note|letter|ltr|report|doc|instr|notif)"
    rf"|{DEATH}(?:$| ?(?:patient |pt )?(?:note|letter|report|doc|cert|record|review|form|checklist|notif|verif|exam))"
    r"|(?:of|after) death|autopsy|necropsy|post ?mortem|pronounce|decedent|mortuary|morgue|coroner|last offices"
)
_OF_WHAT_MAY_COME = r"risk|predict|probab|score"


def has_closing_category(categories: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which categories name a summary, or any other record of a discharge or a death."""
    return pc.or_(categories_that(categories, _CLOSING, _OF_WHAT_MAY_COME), is_summary(categories))
