"""A result that was still awaited when the chart last spoke of it."""

from collections.abc import Iterator

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record import pending
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage, held
from clinray.text.clinical.concepts import STUDY
from clinray.text.segment.sections import PENDING

_FEW = 3  # telling words, in a sentence such as "Histology is pending", which need not say of what


def missing(history: History, draft: Draft) -> Iterator[Passage]:
    words = history.lexicon.words("audit", "pending") | history.lexicon.words("audit", "awaiting")
    awaited = [each for each in draft.sentences if each.section == PENDING or each.has(words)]
    for passage, name in history.remembered(pending.awaited):
        studies = {each.concept.id for each in passage.of_kind(STUDY) if name[0].token < each.end <= name[-1].token + 1}
        bare = [each for each in awaited if studies & each.keys and sum(word.telling for word in each.words) <= _FEW]
        if not bare and not any(held(passage, name, each) >= 0.5 for each in awaited):
            yield passage
