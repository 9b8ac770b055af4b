"""The results that the chart awaits, and those that have come back."""

import numpy as np

from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage, Word, held
from clinray.text.clinical.clauses import AND
from clinray.text.clinical.context import DENIED
from clinray.text.segment.layout import BRACKET, BULLET, COLON, COMMA, SEMICOLON
from clinray.text.segment.sections import PENDING

_LONGEST_NAME = 6  # telling words


def awaited(history: History) -> list[tuple[Passage, list[Word]]]:
    """Each result's name, where it was last called pending."""
    record, cues = history.record, history.lexicon.words("audit", "pending")
    listed = np.flatnonzero(history.readable & (record.prose.sections[: record.sources] == PENDING)).tolist()
    passages = {*history.passages(history.lexicon.stems("audit", "pending")), *map(record.sentence, listed[-8:])}
    found: list[tuple[Passage, list[Word]]] = []
    for passage in sorted(passages, key=lambda each: (record.times[each.note], each.start), reverse=True):
        for name in names_in(passage, cues):
            repeated = any(held(passage, name, later) >= 0.5 for later, _ in found if later is not passage)
            is_result = history.lexicon.words("audit", "no_result").isdisjoint(word.text for word in name)
            if is_result and not repeated and not came_back(history, passage, name):
                found.append((passage, name))
    return found[::-1]


def names_in(passage: Passage, cues: frozenset[str]) -> list[list[Word]]:
    """The items before "pending", or after it where it leads. In "held pending review" it is a preposition."""
    cue = next((word for word in passage.words if word.text in cues), None)
    if cue is None:
        prose, at = passage.reading.prose, passage.sentence
        listed = at == 0 or prose.sections[at - 1] != PENDING or prose.layout[passage.start - 1] & BULLET
        return _items(passage.words, cues) if passage.section == PENDING and listed else []
    before, after = passage.between(0, cue.token), passage.between(cue.token + 1, passage.end)
    if cue.states & DENIED or (before and before[-1].text == "not"):
        return []
    if not any(word.telling for word in before):
        colon = next((word.token + 1 for word in [cue, *after] if word.layout & COLON), cue.token + 1)
        return _items(passage.between(colon, passage.end), cues)
    if after and after[0].terms and not cue.layout & (BRACKET | COMMA | COLON | SEMICOLON):
        return []
    start = max((word.token + 1 for word in before[:-1] if word.layout & (COMMA | COLON)), default=0)
    clause = passage.reading.clauses[passage.reading.clause_of[cue.token]]
    return _items(passage.between(max(start, clause), cue.token), cues) or _items(before, cues)[:1]


def _items(words: list[Word], cues: frozenset[str]) -> list[list[Word]]:
    items: list[list[Word]] = [[]]
    for word in words:
        if word.telling and word.text not in cues and not word.states & DENIED:
            items[-1].append(word)
        if word.roles & AND or word.layout & COMMA:
            items.append([])
    return [item[-_LONGEST_NAME:] for item in items if item]


def came_back(history: History, passage: Passage, name: list[Word]) -> bool:
    """Whether a later note speaks of it, or a later event has it, and so has its result."""
    record, cues = (
        history.record,
        history.lexicon.words("audit", "pending") | history.lexicon.words("audit", "awaiting"),
    )
    rarest = max(name, key=lambda word: history.weight(word.terms[-1]))
    for later in map(record.sentence, history.sentences(rarest.terms[-1])[-10:].tolist()):
        after = (record.times[later.note], later.note) > (record.times[passage.note], passage.note)
        if after and not later.has(cues) and held(passage, name, later) >= 0.5:
            return True
    readings = history.readings(record.measurements.subjects_at(np.array([name[-1].token]))[0])
    return bool((readings.times > record.times[passage.note]).any())
