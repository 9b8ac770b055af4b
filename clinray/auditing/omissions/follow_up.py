"""A finding for which the chart asks for a later scan, scope or test."""

from collections.abc import Iterator

from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import CONDITION, PROCEDURE, STUDY
from clinray.text.clinical.context import DENIED, PLANNED, perhaps
from clinray.text.clinical.quantities import TIME

_WEEK = 604800  # seconds; what is due sooner is for the ward
_AHEAD = "Discharge instructions"  # a section


def missing(history: History, draft: Draft) -> Iterator[Passage]:
    ahead = [each for each in draft.sentences if _looks_ahead(each)]
    for passage, test, finding in history.remembered(_requests):
        planned = [each for each in ahead if test.concept.id in each.keys or _is_vague(each, finding)]
        if not planned or (finding and not _is_named(draft, finding)):
            yield passage


def _looks_ahead(sentence: Passage) -> bool:
    cued = sentence.has(sentence.reading.lexicon.words("audit", "follow_up"))
    return (
        sentence.section == _AHEAD
        or cued
        or any(word.states & perhaps(PLANNED) for word in sentence.words)
        or not any(word.roles & VERB for word in sentence.words)
    )


def _is_vague(sentence: Passage, finding: Mention | None) -> bool:
    """Whether it asks for the finding to be followed, without saying how."""
    return (
        finding is not None
        and finding.concept.id in sentence.keys
        and sentence.has(sentence.reading.lexicon.words("audit", "follow_up"))
    )


def _is_named(draft: Draft, finding: Mention) -> bool:
    return bool(draft.naming(finding.concept)) or any(word in draft.keys for word in finding.concept.name.split())


def _requests(history: History) -> list[tuple[Passage, Mention, Mention | None]]:
    """Each test that is asked for, where it first was, and the finding that it is for."""
    record, found = history.record, {}
    tests = (concept.id for concept in record.reading.mentions.concepts if concept.kind in (STUDY, PROCEDURE))
    cued = {passage.sentence for passage in history.passages(history.lexicon.stems("audit", "follow_up"))}
    for passage in history.passages(tests):
        if (passage.sentence in cued or passage.section == _AHEAD) and _is_for_later(passage):
            for test in passage.of_kind(STUDY, PROCEDURE)[-1:]:
                if not test.states & DENIED:
                    found.setdefault(test.concept, (passage, test, _finding(history, passage)))
    return list(found.values())


def _is_for_later(passage: Passage) -> bool:
    quantities = passage.reading.quantities[passage.quantities]
    distant = ((quantities["dimension"] == TIME) & (quantities["value"] * quantities["size"] >= _WEEK)).any()
    return (
        bool(distant) or passage.has(passage.reading.lexicon.words("audit", "after_discharge"))
    ) and not passage.has(frozenset(("ago", "old")))


def _finding(history: History, passage: Passage) -> Mention | None:
    """An incidental one in the same sentence or the one before."""
    incidental = history.lexicon.words("audit", "incidental")
    for each in (passage, history.record.sentence(max(passage.sentence - 1, 0))):
        if each.note == passage.note and each.has(incidental):
            return next((mention for mention in each.of_kind(CONDITION) if not mention.states & DENIED), None)
    return None
