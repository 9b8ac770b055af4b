"""A drug that is new, changed, held or stopped at discharge, and that the draft does not say so of."""

from collections.abc import Iterator

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.history import History
from clinray.auditing.record.medications import AT_DISCHARGE, STOPPED, Course, Order, course_of, drugs_of, orders_in
from clinray.auditing.record.passages import Passage
from clinray.records.schema import HOUR
from clinray.text.clinical.concepts import Concept
from clinray.text.clinical.context import CHANGED, CONTINUED, DENIED, STARTED, perhaps
from clinray.text.clinical.quantities import compare

_LAST_DAYS = 36 * HOUR  # A drug that no note this near the end names was for the hospital only.


def missing(history: History, draft: Draft) -> Iterator[Passage]:
    listed = [each for each in draft.sentences if each.section == AT_DISCHARGE]
    for drug, course in history.remembered(_changes):
        said = draft.naming(drug)
        if course.stopped:
            told = any(mention.states & perhaps(STOPPED | DENIED) for each in said for mention in each.mentions) or any(
                order.action & STOPPED for each in said for order in orders_in(each)
            )
            told = told or any(each in listed for each in said)  # Then it is an error, and is flagged as one.
        else:
            told = any(each in listed or not listed or _is_dosed(each, drug) for each in said)
        if not told and course.last:
            yield course.last.passage


def _is_dosed(sentence: Passage, drug: Concept) -> bool:
    return any(order.mention.concept == drug and order.doses and order.frequencies for order in orders_in(sentence))


def _changes(history: History) -> list[tuple[Concept, Course]]:
    courses = ((drug, course_of(history, drug)) for drug in drugs_of(history))
    return [(drug, course) for drug, course in courses if course.last and _is_change(history, course, course.last)]


def _is_change(history: History, course: Course, last: Order) -> bool:
    if course.stopped:
        return (
            course.home is not None
            or not any(order.doses or order.action & STARTED for order in course.orders)
            and _is_late(history, course)
        )
    if course.home:
        latest, quantities = course.latest("doses"), history.record.reading.quantities
        if latest and course.home.doses:
            return not compare(quantities[latest.doses[-1:]], quantities[course.home.doses])[0].any()
        return bool(last.action & CHANGED)
    if "intravenous" in last.routes or not _is_late(history, course):
        return False
    started = any(order.action & (STARTED | CHANGED) and order.real for order in course.orders)
    regular = any(order.frequencies for order in course.orders)
    return (last.passage.section == AT_DISCHARGE and last.action != CONTINUED) or (
        started and (regular or bool(last.doses))
    )


def _is_late(history: History, course: Course) -> bool:
    times = history.record.times
    return times[course.orders[-1].passage.note] >= max(
        int(times[history.visible].max()) - _LAST_DAYS, int(times.min())
    )
