"""A drug that is new, changed, held or stopped at discharge, and that the draft does not say so of."""

from collections.abc import Iterator
from itertools import takewhile

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.history import History
from clinray.auditing.record.medications import STOPPED, Course, Order, course_of, discharge_list, drugs_of, orders_in
from clinray.auditing.record.passages import Passage
from clinray.records.schema import HOUR
from clinray.text.clinical.concepts import Concept, Concepts
from clinray.text.clinical.context import CHANGED, CONTINUED, DENIED, ENDED, HELD, STARTED, perhaps
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.quantities import compare
from clinray.text.segment.sections import AT_DISCHARGE

_LAST_DAYS = 36 * HOUR  # A drug that no note this near the end names was for the hospital only.
_SECOND = HOUR // 3600
_AS_NEEDED = frozenset(("needed", "required"))


def missing(history: History, draft: Draft) -> Iterator[Passage]:
    listed = [each for each in draft.sentences if each.section == AT_DISCHARGE]
    for drug, course in history.remembered(changes):
        said = draft.naming(drug)
        if course.stopped:  # If it is listed all the same, that is an error, and is flagged as one.
            told = any(each in listed or _is_stopped(each, drug) for each in said)
        else:
            told = any(each in listed or not listed or _is_dosed(each, drug) for each in said)
        if not told:
            yield history.original(_decision(course).passage)


def _decision(course: Course) -> Order:
    """Where it was decided, which is where the reason is, and not the list that repeats it."""
    decisions = [order for order in course.orders if order.decisive]
    standing = list(takewhile(lambda order: bool(order.action & STOPPED) == course.stopped, reversed(decisions)))[::-1]
    ends = (order for order in standing if order.action & ENDED)
    if course.stopped:
        return next(ends, decisions[-1])
    changes = [order for order in standing if order.action & CHANGED and course.home]
    starts = (order for order in standing if order.action & STARTED)
    return changes[0] if changes else next(starts, standing[0] if standing else decisions[-1])


def _is_stopped(sentence: Passage, drug: Concept) -> bool:
    own = (order for order in orders_in(sentence) if order.mention.concept == drug)
    swapped = sentence.has(sentence.reading.lexicon.words("audit", "swaps"))
    return swapped or any(
        order.action & STOPPED or order.mention.states & perhaps(ENDED | DENIED | HELD) for order in own
    )


def _is_dosed(sentence: Passage, drug: Concept) -> bool:
    return any(order.mention.concept == drug and order.doses and order.frequencies for order in orders_in(sentence))


def changes(history: History) -> list[tuple[Concept, Course]]:
    """The drugs that the patient takes otherwise than before the admission."""
    courses = ((drug, course_of(history, drug)) for drug in drugs_of(history))
    return [(drug, course) for drug, course in courses if course.last and _is_change(history, course, course.last)]


def _is_change(history: History, course: Course, last: Order) -> bool:
    if course.stopped:
        return course.home is not None
    if course.home:
        latest, quantities = course.latest("doses"), history.record.reading.quantities
        if latest and course.home.doses:
            return not compare(quantities[latest.doses[-1:]], quantities[course.home.doses])[0].any()
        return bool(last.action & CHANGED)
    return "intravenous" not in last.routes and _goes_on(history, course, last)


def _goes_on(history: History, course: Course, last: Order) -> bool:
    """Whether a drug that is new in hospital is one that the patient leaves on."""
    if listed := history.remembered(discharge_list):
        on_it = any(order.mention.concept == last.mention.concept for order in listed)
        if on_it or last.passage.note <= listed[0].passage.note:
            return on_it and (last.action != CONTINUED or _was_started(course))
    times, quantities = history.record.times, history.record.reading.quantities
    start, end = int(times[history.visible].min()), int(times[history.visible].max())
    ago = end - int(times[course.orders[-1].passage.note])
    if lengths := [quantities[at]["value"] * quantities[at]["size"] for at in last.durations]:
        return bool(max(lengths) * _SECOND > ago + _LAST_DAYS)
    regular = bool(last.doses) or any(order.frequencies for order in course.orders)
    if ago <= _LAST_DAYS and _was_started(course):
        return regular
    brief = history.lexicon.compiled(Concepts).implied(last.mention.concept) & history.lexicon.compiled(_for_the_ward)
    scheduled = any(order.doses and order.frequencies for order in course.orders) and not last.passage.has(_AS_NEEDED)
    new = _was_started(course) or history.remembered(_knows_home_drugs)
    return scheduled and new and not brief and ago <= max(_LAST_DAYS, (end - start) // 2)


def _was_started(course: Course) -> bool:
    return any(order.action & (STARTED | CHANGED) and order.real for order in course.orders)


def _knows_home_drugs(history: History) -> bool:
    return any(order.at_home for drug in drugs_of(history) for order in course_of(history, drug).orders)


def _for_the_ward(lexicon: Lexicon) -> set[str]:
    named = map(lexicon.compiled(Concepts).named, lexicon.lists("audit")["for_the_ward"])
    return {concept.id for concept in named if concept}
