"""A finding that the chart wants followed, or a scan or scope that it asks for after the stay."""

from collections.abc import Iterator
from typing import NamedTuple

from clinray.auditing.findings import Span
from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.days import is_for_later
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage, Word, held
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import CONDITION, DRUG, PROCEDURE, STUDY, Concept
from clinray.text.clinical.context import DENIED, PAST, PLANNED, perhaps
from clinray.text.clinical.quantities import LENGTH
from clinray.text.segment.layout import COMMA

_AHEAD = "Discharge instructions"  # a section
_PARTICULARS = 2
_LAST_NOTES = 4
_MENTIONED = 0.3  # of an arrangement's words
_NEARBY = 3  # sentences after a finding in which its advice may stand


class _Finding(NamedTuple):
    words: range  # where it is first reported, with any advice that follows there
    name: Word
    advice: set[int]  # every sentence that asks for it to be followed


def missing(history: History, draft: Draft) -> Iterator[Span]:
    ahead = [each for each in draft.sentences if _looks_ahead(each)]
    findings = history.remembered(_findings)
    for finding in findings:
        if not _is_named(history, finding, draft):
            yield finding.words
    advice = set[int]().union(*(finding.advice for finding in findings))
    for passage, test in history.remembered(_requests):
        if passage.sentence not in advice and not any(test.concept.id in each.keys for each in ahead):
            yield _with_its_reason(history, passage)
    cited = advice | {passage.sentence for passage, _ in history.remembered(_requests)}
    for passage in history.remembered(_arrangements):
        words = [word for word in passage.words if word.telling]
        if passage.sentence not in cited and all(held(passage, words, each) < _MENTIONED for each in draft.sentences):
            yield passage


def _with_its_reason(history: History, request: Passage) -> Span:
    """From the sentence before, if that has the finding and this has none."""
    before = history.record.sentence(max(request.sentence - 1, 0))
    explains = before.note == request.note and before.of_kind(CONDITION) and not request.of_kind(CONDITION)
    return range(before.start, request.end) if explains and before.section == request.section else request


def _arrangements(history: History) -> list[Passage]:
    """What the last notes arrange for after the stay, without naming a test that a vocabulary has."""
    lexicon, late = history.lexicon, history.visible.nonzero()[0][-_LAST_NOTES:]
    return [
        passage
        for passage in history.passages(lexicon.stems("audit", "arranging"))
        if passage.note in late and is_for_later(history, passage) and not passage.of_kind(DRUG)
        if not passage.of_kind(STUDY, PROCEDURE) and sum(word.telling for word in passage.words) > 1
    ]


def _looks_ahead(sentence: Passage) -> bool:
    return (
        sentence.section == _AHEAD
        or sentence.has(sentence.reading.lexicon.words("audit", "follow_up"))
        or any(word.states & perhaps(PLANNED) for word in sentence.words)
        or not any(word.roles & VERB for word in sentence.words)
    )


def _is_named(history: History, finding: _Finding, draft: Draft) -> bool:
    """By its own word if the chart has no other of its kind; or by any such word, with its size or its site."""
    term, source = finding.name.terms[-1], history.record.around(finding.name.token)
    if term in draft.keys and term not in history.remembered(_ambiguous):
        return True
    kinds = history.lexicon.stems("audit", "to_be_followed") | {term}
    particulars, size = {word.terms[-1] for word in source.words if word.telling} - kinds, _size(source)
    return any(
        size == _size(each) if size and _size(each) else len(particulars & each.keys) >= _PARTICULARS
        for each in draft.sentences
        if not kinds.isdisjoint(each.keys)
    )


def _ambiguous(history: History) -> set[str]:
    """The words that stand for several things in the chart, as their different sizes show."""
    kinds = history.lexicon.stems("audit", "to_be_followed")
    return {kind for kind in kinds if len({_size(each) for each in history.passages([kind])} - {None}) > 1}


def _size(passage: Passage) -> float | None:
    quantities = passage.reading.quantities[passage.quantities]
    lengths = quantities[quantities["dimension"] == LENGTH]
    return round(float(lengths["value"][0] * lengths["size"][0])) if len(lengths) else None


def _findings(history: History) -> list[_Finding]:
    """Nodules and the like, and whatever is called incidental, if some sentence advises on them."""
    record, lexicon, found = history.record, history.lexicon, dict[tuple[str, float | None], _Finding]()
    kinds, incidental = lexicon.stems("audit", "to_be_followed"), lexicon.stems("audit", "incidental")
    for passage in history.passages(kinds | incidental):
        studies = {each.start for each in passage.of_kind(STUDY)}  # not the "mass" of "renal mass protocol MRI"
        names = [
            word
            for word in passage.words
            if word.terms
            and word.terms[-1] in kinds
            and (word.layout & COMMA or not studies & {word.token + 1, word.token + 2})
        ]
        if not names and not incidental.isdisjoint(passage.keys):
            names = [passage[each.end - 1] for each in passage.of_kind(CONDITION)]
        name = next((word for word in names if word.terms and not word.states & perhaps(DENIED)), None)
        if name is None:
            continue
        own = record.prose.sentences_in(passage.note)
        near = map(record.sentence, range(passage.sentence, min(passage.sentence + _NEARBY, own.stop)))
        advice = [each for each in near if _advises(history, each)][:1]
        same = [key for key in found if key[0] == name.terms[-1] and _size(passage) in (None, key[1])]
        key = same[-1] if same else (name.terms[-1], _size(passage))
        first = found.setdefault(key, _Finding(range(passage.start, passage.end), name, set()))
        if advice and not first.advice and record.note_of[first.name.token] == passage.note:
            first = first._replace(words=range(first.words.start, advice[0].end))
        found[key] = first._replace(advice=first.advice | {each.sentence for each in advice})
    return [finding for finding in found.values() if finding.advice]


def _advises(history: History, passage: Passage) -> bool:
    cues = history.lexicon.words("audit", "advice")
    advised = any(word.text in cues and not word.states & DENIED for word in passage.words)
    return advised or (bool(passage.of_kind(STUDY, PROCEDURE)) and is_for_later(history, passage))


def _requests(history: History) -> list[tuple[Passage, Mention]]:
    """Each scan or scope that is asked for, where it first was. Blood tests and visits are routine."""
    lexicon, found = history.lexicon, dict[Concept, tuple[Passage, Mention]]()
    routine, cues = lexicon.words("audit", "routine"), lexicon.words("audit", "follow_up")
    tests = (each.id for each in history.record.reading.mentions.concepts if each.kind in (STUDY, PROCEDURE))
    for passage in history.passages(tests):
        if (passage.has(cues) or passage.section == _AHEAD) and is_for_later(history, passage):
            for test in passage.of_kind(STUDY, PROCEDURE)[-1:]:
                if (
                    not test.states & (DENIED | PAST)
                    and routine.isdisjoint(passage.reading.words(test.start, test.end))
                    and not _goes_with_a_visit(passage, test)
                ):
                    found.setdefault(test.concept, (passage, test))
    return list(found.values())


def _goes_with_a_visit(passage: Passage, test: Mention) -> bool:
    """As in "clinic in 2 weeks with x-ray"."""
    return any(word.text == "with" for word in passage.between(test.start - 2, test.start))
