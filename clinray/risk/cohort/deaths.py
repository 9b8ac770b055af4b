"""Records of death that contradict one another, or that cannot be held against a window."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import has_any, look_up, with_column
from clinray.records.schema import CONTRADICTED, DIED_AT_AN_UNKNOWN_TIME, LEFT_OUT, reasons
from clinray.risk.outcomes.classes import has_died


def with_doubts(stays: pa.Table, of_labels: bool) -> pa.Table:
    """With `LEFT_OUT` for each such stay, where the source has given it no reason. `of_labels`: they are deaths."""
    deaths = stays.select(["patient_id", "death_time"]).drop_null().sort_by("death_time")
    elsewhere = look_up(stays["patient_id"], deaths, "patient_id")["death_time"]
    why = {CONTRADICTED: pc.and_(stays["death_time"].is_null(), pc.greater_equal(stays["start"], elsewhere))}
    if of_labels and has_any(stays, "label") and (has_any(stays, "end") or has_any(stays, "death_time")):
        died = has_died(stays["label"])
        survivor_died = pc.and_not(pc.less_equal(stays["death_time"], stays["end"]), died)
        why[CONTRADICTED] = pc.or_kleene(why[CONTRADICTED], survivor_died)
        why[DIED_AT_AN_UNKNOWN_TIME] = pc.and_(died, pc.and_(stays["end"].is_null(), stays["death_time"].is_null()))
    of_source = [stays[LEFT_OUT]] if LEFT_OUT in stays.column_names else []
    return with_column(stays, LEFT_OUT, pc.coalesce(*of_source, reasons(len(stays), why)))
