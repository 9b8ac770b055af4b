"""pandas and databases store a date as its midnight, which would make a note readable up to a day before it was.

Where over a third of a category's notes are at midnight, which no ward's routine explains, those count as having only a
date. That takes the whole table to tell, so notes carry a column `midnight` until all of them have been counted.
"""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import counts_of, with_column
from clinray.records.schema import end_of_day


def unstamped(notes: pa.Table) -> pa.Table:
    """With `time` and `midnight` in place of a `time` that `Reader.stamp` read."""
    stamps = notes["time"]
    return with_column(notes, "time", pc.struct_field(stamps, "time")).append_column(
        "midnight", pc.struct_field(stamps, "midnight")
    )


def midnight_balance(notes: pa.Table) -> dict[str, int]:
    """For each category, a sum over its notes that is above 0 if they are dated. Those of several blocks add up."""
    timed = counts_of(notes["category"].filter(notes["time"].is_valid()))
    at_midnight: Counter[str] = counts_of(notes["category"].filter(notes["midnight"]))
    return {category: 3 * at_midnight[category] - count for category, count in timed.items()}


def with_dates_restored(notes: pa.Table, dated: Collection[str]) -> pa.Table:
    """Without `midnight`, and with the midnights of the `dated` categories moved to the end of their day."""
    if dated:
        moved = pc.and_(notes["midnight"].fill_null(False), pc.is_in(notes["category"], pa.array(list(dated))))
        notes = with_column(notes, "time", pc.if_else(moved, end_of_day(notes["time"]), notes["time"]))
    return notes.drop_columns("midnight")
