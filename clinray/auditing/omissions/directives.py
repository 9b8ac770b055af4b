"""An allergy, or a limit on treatment, that the draft does not give."""

from collections.abc import Iterator

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.directives import FULL, allergies, code_status, stated_in
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage
from clinray.text.segment.sections import ALLERGIES


def missing_allergies(history: History, draft: Draft) -> Iterator[Passage]:
    """The drug must be named as an allergen. To say only that it was stopped is not enough."""
    words = history.lexicon.words("audit", "allergy") | history.lexicon.words("audit", "reactions")
    warnings = [each for each in draft.sentences if each.section == ALLERGIES or each.has(words)]
    for passage, allergen in history.remembered(allergies):
        aliases = {
            allergen.concept.id,
            *(other.concept.id for other in passage.mentions if 0 <= other.start - allergen.end < 1),
        }
        if not any(each in warnings for each in draft.naming(allergen.concept)) and all(
            each.keys.isdisjoint(aliases) for each in warnings
        ):
            yield passage


def missing_code_status(history: History, draft: Draft) -> Iterator[Passage]:
    """Full code is what a reader assumes, so it is missed only where it replaced a limit."""
    charted, said = code_status(history), stated_in(history, *draft.tokens)
    if all(status.name == FULL for status in charted):
        return
    is_full = charted[-1].name == FULL
    if not any((status.name == FULL) == is_full for status in said):
        since = max((at + 1 for at, status in enumerate(charted) if (status.name == FULL) != is_full), default=0)
        passages = [history.record.around(status.start) for status in charted[since:]]
        yield max((each for each in passages if each.note == passages[0].note), key=lambda each: len(each.words))
