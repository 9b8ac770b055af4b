"""An allergy, or a limit on treatment, that the draft does not give."""

from collections.abc import Iterator

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.directives import FULL, allergies, code_status, other_allergies, stated_in
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.concepts import DRUG
from clinray.text.segment.layout import BRACKET, COMMA
from clinray.text.segment.sections import ALLERGIES


def missing_allergies(history: History, draft: Draft) -> Iterator[Passage]:
    """The drug must be named as an allergen. To say only that it was stopped is not enough."""
    words = history.lexicon.words("audit", "allergy") | history.lexicon.words("audit", "reactions")
    warnings = [each for each in draft.sentences if each.section == ALLERGIES or each.has(words)]
    for passage, allergen in history.remembered(allergies):
        aliases = {
            allergen.concept.id,
            *(other.concept.id for other in passage.of_kind(DRUG) if 0 <= other.start - allergen.end < 1),
        }
        if not any(each in warnings for each in draft.naming(allergen.concept)) and all(
            each.keys.isdisjoint(aliases) for each in warnings
        ):
            yield passage
    for passage in history.remembered(other_allergies):
        if all(each.keys.isdisjoint(word.terms) for each in warnings for word in _allergen(passage)):
            yield passage


def _allergen(passage: Passage) -> list[Word]:
    """The words before the reaction."""
    end = next((word.token + 1 for word in passage.words if word.layout & (BRACKET | COMMA)), passage.end)
    reactions = passage.reading.lexicon.words("audit", "reactions")
    return [word for word in passage.between(passage.start, end) if word.terms and word.text not in reactions]


def missing_code_status(history: History, draft: Draft) -> Iterator[Passage]:
    """Full code is what a reader assumes, so it is missed only where it replaced a limit."""
    charted, said = code_status(history), stated_in(history, *draft.tokens)
    if all(status.name == FULL for status in charted):
        return
    is_full = charted[-1].name == FULL
    if not any((status.name == FULL) == is_full for status in said):
        since = max((at + 1 for at, status in enumerate(charted) if (status.name == FULL) != is_full), default=0)
        passages = [history.record.around(status.start) for status in charted[since:]]
        yield [each for each in passages if each.note == passages[0].note][-1]
