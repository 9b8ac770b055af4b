"""A drug's status, dose, frequency or route, against its course through the chart."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.medications import STOPPED, Course, Order, course_of, discharge_list, orders_in
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import DRUG, drug
from clinray.text.clinical.context import CHANGED, CONTINUED, CUE, DENIED, ENDED, HELD, PAST, PLANNED, STARTED, perhaps
from clinray.text.clinical.quantities import compare
from clinray.text.segment.sections import AT_DISCHARGE, AT_HOME, HELD_DRUGS, STOPPED_DRUGS

STILL_LISTED = Signal("drug_was_stopped", "superseded", 5)
NOT_STOPPED = Signal("drug_was_not_stopped", "medication", 3.5)
NOT_NEW = Signal("drug_is_not_new", "medication", 2)
DOSE = Signal("dose_differs", "number", 5)
OLD_DOSE = Signal("dose_replaced", "superseded", 4.5)
NEW_DOSE = Signal("dose_new", UNSUPPORTED, 2.5)
FREQUENCY = Signal("frequency_differs", "number", 4.5)
DURATION = Signal("course_differs", "number", 3.5)
UNLISTED = Signal("drug_not_on_the_list", "medication", 3)
ROUTE = Signal("route_differs", "medication", 4)
AS_NEEDED = Signal("as_needed_differs", "medication", 3)
BACKWARDS = Signal("change_reversed", "medication", 4.5)
INGREDIENT = Signal("ingredient_missing", "term", 4)
_ALIKE = 10  # times
_TOLD = ("was", "were")


def check(evidence: Evidence) -> Iterator[Finding]:
    for ours in orders_in(evidence.clause):
        course, current = course_of(evidence.history, ours.mention.concept), _is_current(evidence, ours)
        if ours.real and (current or not evidence.copied):
            yield from _status(ours, course, current)
            yield from _doses(evidence, ours, course, current)
            yield from _frequencies(evidence, ours, course, current)
            yield from _durations(evidence, ours, course)
            yield from _routes(ours, course)
            yield from _reversed(evidence, ours, course)
            for rule in (_unlisted, _as_needed, _ingredients) if current else ():
                yield from rule(evidence, ours, course)


def _is_current(evidence: Evidence, ours: Order) -> bool:
    """Whether it is given as a drug that the patient leaves on, and is not only named in passing."""
    clause = evidence.clause
    leading = not any(word.telling and not word.states & CUE for word in clause.between(0, ours.mention.start - 1))
    if ours.at_home or clause.section == AT_HOME or not (ours.doses or ours.frequencies or ours.action or leading):
        return False
    if (
        not ours.doses
        and not ours.action
        and any(word.states & perhaps(STOPPED) or word.text in _TOLD for word in evidence.claim.sentence.words)
    ):
        return False
    if clause.section in (AT_DISCHARGE, STOPPED_DRUGS, HELD_DRUGS) or _is_advised(ours):
        return True
    if clause.has(evidence.lexicon.words("audit", "leaving")):
        return not any(word.text in evidence.lexicon.words("audit", "formerly") for word in clause.words)
    told = any(word.roles & VERB for word in evidence.claim.sentence.words) or ours.mention.states & perhaps(PAST)
    return not told and bool(ours.doses or ours.action & CONTINUED)


def _is_advised(ours: Order) -> bool:
    """As in "he should resume warfarin", with no condition."""
    conditions = ours.passage.reading.lexicon.words("audit", "conditions")
    return bool(ours.action == CONTINUED and ours.mention.states & PLANNED) and not ours.passage.has(conditions)


def _status(ours: Order, course: Course, current: bool) -> Iterator[Finding]:
    if course.last is None:
        return
    later = 0 if _is_advised(ours) and course.last.action == ENDED else PLANNED
    stopping = ours.action & STOPPED or ours.mention.states & perhaps(STOPPED | later)
    resumed_later = course.last.action == HELD and ours.action & CONTINUED and ours.passage.dates
    if current and course.stopped and not stopping and not resumed_later:
        yield STILL_LISTED.at(ours.mention, course.last.mention)
    elif ours.action and not ours.action & ~STOPPED and not course.stopped:
        goes_on = course.last.action & (STARTED | CONTINUED | CHANGED) or course.last.passage.section == AT_DISCHARGE
        if goes_on and (current or (course.home and not course.ever(STOPPED))):
            yield NOT_STOPPED.at(ours.mention, course.last.mention)
    elif current and ours.action == STARTED and course.home and not course.ever(STARTED | STOPPED):
        yield NOT_NEW.at(ours.mention, course.home.mention)


def _doses(evidence: Evidence, ours: Order, course: Course, current: bool) -> Iterator[Finding]:
    record, latest = evidence.record, course.latest("doses")
    listed = evidence.history.readings(record.measurements.subject_of(ours.mention.concept))
    agreeing = latest and any(_matches(evidence, dose, latest.doses)[0] for dose in ours.doses)
    for dose in ours.doses:
        words, quantity = evidence.words_of(dose), record.reading.quantities[dose : dose + 1]
        same, rivals = compare(quantity, listed.quantities)
        if any(_same_in_all(evidence, ours, dose, order) for order in course.orders):
            continue
        if same.any() or any(_matches(evidence, dose, order.doses)[0] for order in course.orders):
            if current and latest and not agreeing and dose == ours.doses[0]:
                ordered = (listed.times[same & (listed.events >= 0)] >= record.times[latest.passage.note]).any()
                if not ordered and (others := _matches(evidence, dose, latest.doses)[1]):
                    theirs = record.reading.quantities[others[-1]]  # The 4 of "ASA 4" is no dose of aspirin.
                    if theirs["dimension"] or _ALIKE > theirs["value"] / max(quantity[0]["value"], 1e-9) > 1 / _ALIKE:
                        yield OLD_DOSE.at(words, evidence.words_of(others[-1]))
        elif latest and (others := _matches(evidence, dose, latest.doses)[1]):
            yield DOSE.at(words, evidence.words_of(others[-1]))
        elif rivals.any():
            yield DOSE.at(words, **listed.cite(np.flatnonzero(rivals)[-1]))
        elif not any(_matches(evidence, dose, list(passage.quantities))[0] for passage in evidence.candidates):
            yield NEW_DOSE.at(words)


def _same_in_all(evidence: Evidence, ours: Order, dose: int, theirs: Order) -> bool:
    """Whether the doses agree only once the tablets are counted: two of 500 mg are 1,000 mg."""
    if ours.tablets == theirs.tablets:
        return False
    our_total, their_totals = (evidence.record.reading.quantities[doses] for doses in ([dose], theirs.doses))
    our_total["value"] *= ours.tablets
    their_totals["value"] *= theirs.tablets
    return bool(compare(our_total, their_totals)[0].any())


def _reversed(evidence: Evidence, ours: Order, course: Course) -> Iterator[Finding]:
    """From the new dose to the old, or to the drug that was given up."""
    latest = course.latest("doses")
    if ours.former and latest and _matches(evidence, ours.former[0], latest.doses)[0]:
        if not any(_matches(evidence, dose, latest.doses)[0] for dose in ours.doses):
            yield BACKWARDS.at(evidence.words_of(ours.former[0]), evidence.words_of(latest.doses[0]))
    elif ours.action == STARTED and course.last and course.stopped and course.home and not course.ever(STARTED):
        given_up = (other for other in orders_in(ours.passage) if other.action == ENDED)
        if any(other.mention.concept.id in course.last.passage.keys for other in given_up):
            yield BACKWARDS.at(ours.mention, course.last.mention)


def _as_needed(evidence: Evidence, ours: Order, course: Course) -> Iterator[Finding]:
    if ours.frequencies and (latest := course.latest("frequencies")) and latest.as_needed != ours.as_needed:
        said = ours.as_needed or not evidence.claim.sentence.has(evidence.lexicon.words("audit", "as_needed"))
        if said and not any(order.as_needed == ours.as_needed for order in course.orders if order.frequencies):
            yield AS_NEEDED.at(evidence.words_of(ours.frequencies[0]), latest.passage)


def _ingredients(evidence: Evidence, ours: Order, course: Course) -> Iterator[Finding]:
    """Amoxicillin, where the chart has it only with clavulanate."""
    for place in (
        () if course.orders or not ours.doses else evidence.history.places(ours.mention.concept.id)[-1:].tolist()
    ):
        for theirs in evidence.record.around(place).of_kind(DRUG):
            parts = {drug(part).id for part in theirs.concept.name.split("+")}
            if ours.mention.concept.id in parts and not parts <= evidence.claim.sentence.keys:
                yield INGREDIENT.at(ours.mention, theirs)


def _frequencies(evidence: Evidence, ours: Order, course: Course, current: bool) -> Iterator[Finding]:
    """A frequency goes with its dose: 80 mg twice daily and 40 mg daily are no source for 80 mg daily."""
    dosed = [order for order in course.orders if any(_matches(evidence, dose, order.doses)[0] for dose in ours.doses)]
    orders = [order for order in dosed or course.orders if order.frequencies]
    doses = ours.doses[:1]
    if not orders or (dosed and not current and not dosed[-1].frequencies):
        return
    if current and not (dosed and not dosed[-1].frequencies and len(dosed) < len(course.orders)):
        orders = [order for order in orders if order.passage.note == orders[-1].passage.note]
    elif current:
        orders = [order for order in course.orders if order.frequencies]
    for frequency in ours.frequencies[:1]:
        if not any(_matches(evidence, frequency, _paired(evidence, order, doses))[0] for order in orders):
            yield FREQUENCY.at(evidence.words_of(frequency), evidence.words_of(orders[-1].frequencies[0]))


def _paired(evidence: Evidence, order: Order, doses: list[int]) -> list[int]:
    """In "50 mg weekly, then 5 mg daily", only the frequency that follows the same dose."""
    same = [theirs for theirs in order.doses if any(_matches(evidence, dose, [theirs])[0] for dose in doses)]
    following = [next((each for each in order.frequencies if each > dose), None) for dose in same]
    return (
        [each for each in following if each is not None]
        if len(order.doses) > 1 and any(following)
        else order.frequencies
    )


def _durations(evidence: Evidence, ours: Order, course: Course) -> Iterator[Finding]:
    """A course with a last day in the chart may fairly be given as a length of time."""
    for duration in ours.durations:
        passages = [*evidence.cover, *(order.passage for order in course.orders)]
        if course.last and not any(_matches(evidence, duration, list(each.quantities))[0] for each in passages):
            dated = any(order.passage.dates for order in course.orders[-3:]) and not course.latest("durations")
            yield DURATION.at(evidence.words_of(duration), course.last.mention, strength=0.4 if dated else 1)


def _unlisted(evidence: Evidence, ours: Order, course: Course) -> Iterator[Finding]:
    """A drug of the ward, which the chart's last word on it denies, or which its own discharge list lacks."""
    if not course.orders or course.home or ours.action & STOPPED or ours.mention.states & perhaps(STOPPED | PLANNED):
        return
    listed, last = evidence.history.remembered(discharge_list), course.orders[-1]
    if last.mention.states & DENIED:
        yield UNLISTED.at(ours.mention, last.mention)
    elif len(listed) > 1 and last.passage.note < listed[0].passage.note and not course.stopped:
        yield UNLISTED.at(ours.mention, listed[0].mention)


def _routes(ours: Order, course: Course) -> Iterator[Finding]:
    """Notes seldom say that a drug is oral, so an order with a dose and no route could be for that."""
    if not ours.routes or (latest := course.latest("routes")) is None:
        return
    unsaid = any(order.doses and not order.routes for order in course.orders)
    given = {route for order in course.orders for route in order.routes}
    for route, token in ours.routes.items():
        if route not in given and not (unsaid and (route != "intravenous" or "oral" not in given)):
            theirs = max(latest.routes.values())
            yield ROUTE.at(range(token, token + 1), range(theirs, theirs + 1))


def _matches(evidence: Evidence, ours: int, theirs: list[int]) -> tuple[bool, list[int]]:
    """Whether one of their quantities is ours, and which others could be held against it."""
    quantities = evidence.record.reading.quantities
    same, rivals = compare(quantities[ours : ours + 1], quantities[theirs])
    return bool(same.any()), [index for index, rival in zip(theirs, rivals.tolist(), strict=True) if rival]
