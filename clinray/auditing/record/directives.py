"""Allergies and code status: few words, of which every one matters."""

from typing import NamedTuple

import numpy as np

from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.concepts import DRUG, DRUG_CLASS
from clinray.text.clinical.context import COURSE, CUE, DENIED, OTHER, PLANNED, STARTED, perhaps
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.quantities import FREQUENCY, MASS
from clinray.text.segment.layout import BRACKET, BULLET, COMMA, SLASH
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sections import ALLERGIES, CODE_STATUS
from clinray.text.segment.signs import ARROW
from clinray.text.word_lists import among

FULL = "full"
_QUALIFIED = frozenset(("other", "new", "food", "reaction", "contrast", "seasonal", "environmental"))
_BECAUSE = ("given", "to", "of")  # "atovaquone given allergy" is to another drug
_LONGEST_LIST = 8  # lines
_NEAR = 5  # words between "allergy" and its drug


class Status(NamedTuple):
    name: str
    start: int  # tokens
    end: int


def names_allergy(passage: Passage) -> bool:
    """Whether it is a line of the list of allergies. Notes often go on from there without another heading."""
    prose, first = passage.reading.prose, passage.sentence
    if passage.section != ALLERGIES:
        return False
    while (
        first
        and passage.sentence - first <= _LONGEST_LIST
        and prose.sections[first - 1] == ALLERGIES
        and prose.notes[first - 1] == passage.note
    ):
        first -= 1
    if first == passage.sentence:
        return True
    if passage.words[0].states & CUE or any(drug.states & COURSE for drug in passage.of_kind(DRUG)):
        return False  # "Stopped: ..."
    dosed = np.isin(passage.reading.quantities["dimension"][passage.quantities], (MASS, FREQUENCY)).any()
    bulleted = (prose.layout[prose.bounds[first + 1 : passage.sentence + 1] - 1] & BULLET).all()
    reacted = passage.has(passage.reading.lexicon.words("audit", "reactions")) or len(passage.words) == 1
    return passage.sentence - first <= _LONGEST_LIST and not dosed and bool(bulleted or reacted)


def denies_allergy(passage: Passage) -> bool:
    """As "no known drug allergies" does, but not "no latex allergy" or "no other allergies"."""
    lexicon = passage.reading.lexicon
    denied = any(word.text in lexicon.words("audit", "allergy") and word.states & DENIED for word in passage.words)
    bare = names_allergy(passage) and passage.words[0].text in lexicon.words("context", "answers_no")
    return (denied or bare) and not passage.has(_QUALIFIED) and not passage.of_kind(DRUG, DRUG_CLASS)


def allergens_in(passage: Passage) -> list[Mention]:
    drugs = [drug for drug in passage.of_kind(DRUG, DRUG_CLASS) if not drug.states & (DENIED | OTHER)]
    drugs = [
        drug
        for drug in drugs
        if not any(
            other.end == drug.start and not passage[drug.start - 1].layout & (COMMA | SLASH | BRACKET)
            for other in drugs
        )
    ]  # "sulfa antibiotics"
    if names_allergy(passage):
        return [
            drug
            for drug in drugs
            if not any(word.text.startswith("tolerat") for word in passage.between(0, drug.start))
        ]
    cues = passage.reading.lexicon.words("audit", "allergy")
    said = [word.token for word in passage.words if word.text in cues and not word.states & (perhaps(DENIED) | OTHER)]
    nearest = (min(drugs, key=lambda drug: abs(drug.start - token), default=None) for token in said)
    return [
        drug
        for drug, token in zip(nearest, said, strict=True)
        if drug and (drug.start - _NEAR <= token <= drug.end + _NEAR or (len(drugs) == 1 and token + 1 == passage.end))
        if token < drug.start or passage[token - 1].text not in _BECAUSE
    ]


def allergies(history: History) -> list[tuple[Passage, Mention]]:
    """Each allergen where the chart first gives it."""
    found: dict[str, tuple[Passage, Mention]] = {}
    for passage in [*_listed(history), *history.passages(history.lexicon.stems("audit", "allergy"))]:
        for allergen in allergens_in(passage):
            found.setdefault(allergen.concept.id, (passage, allergen))
        if (
            _adds_to_the_list(passage)
            and (before := history.record.sentence(passage.sentence - 1)).note == passage.note
        ):
            found |= {
                each.concept.id: (before, each) for each in before.of_kind(DRUG)[-1:] if each.concept.id not in found
            }
    return list(found.values())


def _adds_to_the_list(passage: Passage) -> bool:
    """As "Added to allergy list" does, of the drug before it."""
    cues = passage.reading.lexicon.words("audit", "allergy")
    added = any(word.text in cues and word.states & STARTED for word in passage.words)
    return added and passage.sentence > 0 and not passage.of_kind(DRUG, DRUG_CLASS)


def other_allergies(history: History) -> list[Passage]:
    """Lines of the list that name no drug but do give a reaction, as "contrast (hives)" does."""
    reactions = history.lexicon.words("audit", "reactions") | history.lexicon.words("audit", "allergy")
    return [
        passage
        for passage in _listed(history)
        if names_allergy(passage)
        and passage.has(reactions)
        and not passage.of_kind(DRUG, DRUG_CLASS)
        and not any(word.states & perhaps(DENIED) for word in passage.words)
    ]


def _listed(history: History) -> list[Passage]:
    record = history.record
    listed = np.flatnonzero(history.readable & (record.prose.sections[: record.sources] == ALLERGIES))
    distinct = listed[np.sort(np.unique(record.digests[listed], return_index=True)[1])]
    return list(map(record.sentence, distinct.tolist()))


def _phrases(lexicon: Lexicon) -> Phrases:
    listed = lexicon.lists("audit")["code_status"]
    return Phrases({phrase: label for label, phrases in enumerate(listed.values(), 1) for phrase in phrases})


def code_statuses(record: Record) -> list[Status]:
    """Every statement of a code status, the summaries' too, but not one that is denied, unticked or "changed from"."""
    reading, names = record.reading, list(record.lexicon.lists("audit")["code_status"])
    labels, lengths = record.lexicon.compiled(_phrases).find(record.prose)
    firsts = record.prose.bounds[:-1][record.prose.sections == CODE_STATUS]  # There, "Full" is enough.
    bare = firsts[
        among(record.prose.tokens.words, frozenset([FULL]))[record.prose.tokens.ids[firsts]] & (labels[firsts] == 0)
    ]
    labels[bare], lengths[bare], found = names.index(FULL) + 1, 1, []
    for start in record.in_time_order(np.flatnonzero(labels)).tolist():
        end, name = start + int(lengths[start]), names[labels[start] - 1]
        apart = (reading.prose.layout[max(start - 2, 0) : start] & COMMA).any()  # "would not want CPR, now DNR"
        refused = OTHER | (0 if apart else DENIED) | (0 if name == FULL else PLANNED)
        left = (
            reading.words(max(start - 1, 0), start) in (["from"], ["previously"])
            or (reading.signs[end : end + 1] & ARROW).any()
        )
        if not left and not reading.context[start] & refused:
            found.append(Status(name, start, end))
    return found


def code_status(history: History) -> list[Status]:
    """The chart's statements of it, oldest first."""
    return [
        status
        for status in history.record.remembered(code_statuses)
        if history.visible[history.record.note_of[status.start]]
    ]


def stated_in(history: History, start: int, end: int) -> list[Status]:
    return [status for status in history.record.remembered(code_statuses) if start <= status.start < end]
