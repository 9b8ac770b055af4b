"""A code status or an allergy that differs from the chart's."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.directives import FULL, allergens_in, allergies, code_status, denies_allergy, stated_in
from clinray.auditing.record.medications import STOPPED, course_of, orders_in
from clinray.text.clinical.context import PAST, perhaps
from clinray.text.segment.sections import AT_DISCHARGE

OLD_STATUS = Signal("code_status_replaced", "superseded", 5)
STATUS = Signal("code_status_differs", "term", 5)
NEW_STATUS = Signal("code_status_new", UNSUPPORTED, 2.5)
ALLERGY_DENIED = Signal("allergy_denied", "negation", 5)
ALLERGEN = Signal("allergen_differs", "term", 3.5)
ALLERGEN_LISTED = Signal("allergen_prescribed", "medication", 4)


def check(evidence: Evidence) -> Iterator[Finding]:
    yield from _code_status(evidence)
    yield from _allergies(evidence)


def _code_status(evidence: Evidence) -> Iterator[Finding]:
    clause, history = evidence.clause, evidence.history
    said = stated_in(history, clause.start, clause.end)
    if not said or not (charted := code_status(history)):
        return
    last, sentence = charted[-1], evidence.claim.sentence
    final = stated_in(history, sentence.start, sentence.end)[-1]
    for ours in said:
        words, theirs = range(ours.start, ours.end), range(last.start, last.end)
        known = any(status.name == ours.name for status in charted)
        if (final.name == FULL) != (last.name == FULL) and not clause[ours.start].states & perhaps(PAST):
            yield (OLD_STATUS if known else STATUS).at(words, theirs)
        elif not known and ours.name != FULL:
            yield NEW_STATUS.at(words, theirs)


def _allergies(evidence: Evidence) -> Iterator[Finding]:
    clause, history = evidence.clause, evidence.history
    said, denied = allergens_in(clause), denies_allergy(clause)
    listed = orders_in(clause) if clause.section == AT_DISCHARGE else []
    if not (said or denied or listed) or not (charted := history.remembered(allergies)):
        return
    allergens = {allergen.concept: allergen for _, allergen in charted}
    if denied and not said:
        yield ALLERGY_DENIED.at(clause, charted[-1][1])
    for ours in said:
        if not any(
            ours.concept.id in passage.keys or allergen.concept.id in clause.keys for passage, allergen in charted
        ):
            yield ALLERGEN.at(ours, charted[-1][1])
    for order in listed:
        concept = order.mention.concept
        if concept in allergens and order.doses and not order.action & STOPPED:
            last = course_of(history, concept).latest("doses")
            if last is None or last.mention.start < allergens[concept].start:
                yield ALLERGEN_LISTED.at(order.mention, allergens[concept])
