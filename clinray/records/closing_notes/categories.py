"""Categories that name a record of a discharge or a death."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.schema import DEATH, DISCHARGE, category_words, is_summary

_CLOSING = (
    rf"{DISCHARGE} ?(?:note|letter|ltr|report|doc|instr|notif)"
    rf"|{DEATH}(?:$| ?(?:patient |pt )?(?:note|letter|report|doc|cert|record|review|form|checklist|notif|verif|exam))"
    r"|(?:of|after) death|autopsy|necropsy|post ?mortem|pronounce|decedent|mortuary|morgue|coroner|last offices"
)
_OF_WHAT_MAY_COME = r"risk|predict|probab|score"


def has_closing_category(categories: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which categories name a summary, or any other record of a discharge or a death."""
    words = category_words(distinct := categories.unique())
    closing = pc.and_not(pc.match_substring_regex(words, _CLOSING), pc.match_substring_regex(words, _OF_WHAT_MAY_COME))
    return pc.or_(pc.is_in(categories, distinct.filter(closing)), is_summary(categories))
