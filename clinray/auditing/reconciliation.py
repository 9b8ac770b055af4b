"""`medications.parquet`: each drug as the chart last has it, beside what a summary says of it."""

import pyarrow as pa

from clinray.auditing.findings import tokens_of
from clinray.auditing.flags import cite
from clinray.auditing.omissions.draft import Draft
from clinray.auditing.omissions.medications import changes
from clinray.auditing.record.history import History
from clinray.auditing.record.medications import Course, course_of, drugs_of, orders_in
from clinray.records.schema import MATCHES
from clinray.text.segment.sections import AT_DISCHARGE

MEDICATIONS = pa.schema([*list(MATCHES)[:2], ("drug", pa.string()), ("in_chart", pa.string()), *list(MATCHES)[2:]])


def medication_rows(history: History, summary: int) -> list[dict]:
    """The drugs that the summary names, that were taken at home, or that are new at discharge."""
    record, rows = history.record, []
    sentences = sorted(Draft(record, summary).sentences, key=lambda sentence: sentence.section == AT_DISCHARGE)
    said = {order.mention.concept: sentence for sentence in sentences for order in orders_in(sentence)}
    at_home = [drug for drug in drugs_of(history) if course_of(history, drug).home]
    ids = {"admission_id": record.chart.admission_id, "summary_note_id": record.chart.note_ids[summary]}
    for drug in sorted({*said, *at_home, *dict(history.remembered(changes))}, key=lambda drug: drug.name):
        course = course_of(history, drug)
        row = ids | {"drug": drug.name, "in_chart": _state(course)}
        dosed = None if course.stopped else course.latest("doses")
        if order := dosed or course.last or next(reversed(course.orders), None):
            row |= cite(record, "source", tokens_of(order.passage))
        rows.append(row | (cite(record, "summary", tokens_of(said[drug])) if drug in said else {}))
    return rows


def _state(course: Course) -> str:
    if course.last:
        return "stopped or held" if course.stopped else "given"
    return "at home" if course.home else "only mentioned" if course.orders else "not found"
