"""A main diagnosis or procedure that the draft never names."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage, held
from clinray.text.clinical.concepts import CONDITION, PROCEDURE, Concepts
from clinray.text.clinical.context import DENIED, DOUBTED, OTHER, PAST, PLANNED, perhaps

_SECTIONS = {CONDITION: ("Diagnosis", "Discharge diagnosis"), PROCEDURE: ("Major surgical or invasive procedure",)}
_BACKGROUND = ("Past medical history", "Review of systems", "Physical examination", "Social history")
_NOTES, _SHARE = 3, 0.35  # What this many of the notes speak of is what the admission was about.


def missing_diagnoses(history: History, draft: Draft) -> Iterator[Passage]:
    return _missing(history, draft, CONDITION)


def missing_procedures(history: History, draft: Draft) -> Iterator[Passage]:
    return _missing(history, draft, PROCEDURE)


def _missing(history: History, draft: Draft, kind: int) -> Iterator[Passage]:
    implied = history.lexicon.compiled(Concepts).implied
    named = {mention.concept.id for sentence in draft.sentences for mention in sentence.mentions}
    for passage, mention in history.remembered(_main, kind):
        words = [word for word in passage.between(mention.start, mention.end) if word.terms]
        if (
            named.isdisjoint(implied(mention.concept))
            and not draft.naming(mention.concept)
            and all(held(passage, words, each) < 1 for each in draft.sentences)
        ):
            yield passage


def _main(history: History, kind: int) -> list[tuple[Passage, Mention]]:
    """Those that head a list of diagnoses or procedures, or that many notes affirm."""
    record, mentions, found = history.record, history.record.reading.mentions, []
    prose, heads = record.prose, mentions.ends - 1
    sections = prose.sections[prose.sentence_of[heads]]
    real = (
        record.reading.context[heads] & (perhaps(DENIED | OTHER) | DOUBTED | PLANNED | PAST * (kind == CONDITION)) == 0
    )
    real &= history.visible[record.note_of[heads]] & ~np.isin(sections, _BACKGROUND)
    firsts = np.diff(prose.headings[prose.sentence_of[heads]], prepend=-1) != 0
    listed = real & firsts & np.isin(sections, _SECTIONS[kind])
    for number in np.unique(mentions.numbers[real]).tolist():
        if mentions.concepts[number].kind == kind:
            own = real & (mentions.numbers == number)
            notes = len(np.unique(record.note_of[heads[own]]))
            if (own & listed).any() or notes >= max(_NOTES, _SHARE * history.visible.sum()):
                head = heads[own & listed if (own & listed).any() else own][0]
                passage = record.around(head)
                found += [(passage, mention) for mention in passage.mentions if mention.end == head + 1]
    return found
