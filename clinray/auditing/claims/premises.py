"""The evidence that a checker is given for a claim."""

import calendar
from collections.abc import Iterable

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.claims.rewrites import carried_out, in_the_claims_words
from clinray.auditing.claims.values import bearing, still_to_give, values_of
from clinray.auditing.claims.wording import as_sentence, introduction, plain
from clinray.auditing.record.passages import Passage
from clinray.text.segment.layout import QUESTION

_CLOSE, _WIDE = 70, 160  # words of evidence; the model's time grows with them
_LEAST_SHARE = 0.15  # of the claim's weight
_SLIGHT = 8  # words; a shorter sentence leans on the one before it


def close_premise(evidence: Evidence) -> str:
    """The few sentences that between them hold most of the claim."""
    return _premise(evidence, [*evidence.cover[:3], *_dated(evidence), *_beside(evidence, evidence.cover[:1])], _CLOSE)


def wide_premise(evidence: Evidence) -> str:
    """All that bears on the claim, for it or against it."""
    cover, record = evidence.cover, evidence.record
    others = [passage for passage in evidence.candidates if evidence.share(passage) >= _LEAST_SHARE]
    wanted = [
        *cover,
        *_dated(evidence),
        *_beside(evidence, cover[:1]),
        *evidence.against,
        *others[:3],
        *_beside(evidence, cover[1:]),
    ]
    wanted += [
        record.sentence(at)
        for passage in cover[:2]
        for at in (passage.sentence - 1, passage.sentence + 1)
        if at in record.prose.sentences_in(passage.note)
    ]
    return _premise(evidence, wanted + others[3:6], _WIDE)


def _dated(evidence: Evidence) -> list[Passage]:
    return sorted(evidence.dated, key=evidence.share)[-1:]


def _beside(evidence: Evidence, passages: list[Passage]) -> Iterable[Passage]:
    """A question's answer, and what a short sentence or one that begins with a pronoun leans on."""
    record = evidence.record
    for passage in passages:
        leans = len(passage.words) < _SLIGHT or not passage.words[0].terms
        for step in (1, 2) if passage.words[-1].layout & QUESTION else (-1,) if leans else ():
            if 0 <= (at := passage.sentence + step) < record.sources and record.prose.notes[at] == passage.note:
                yield record.sentence(at)


def _premise(evidence: Evidence, wanted: list[Passage], room: int) -> str:
    """As many of the sentences as there is room for, in time order, and then the values that the claim names."""
    chosen, record, values = dict[Passage, list[range]](), evidence.record, list(values_of(evidence))
    agreed = {value.subject for value in values if value.agrees}
    for passage in dict.fromkeys(wanted):
        spans = bearing(evidence, passage, agreed)
        if spans and ((words := sum(map(len, spans))) <= room or not chosen):
            chosen[passage], room = spans, room - words
    lines, note = [], -1
    for passage in sorted(chosen, key=lambda passage: (record.times[passage.note], passage.start)):
        days = evidence.history.days_of(passage.note, 0) if evidence.clause.dates and passage.note != note else ()
        dated, note = "".join(f"{calendar.month_name[month]} {day}: " for month, day in days), passage.note
        rewrites = carried_out(passage) | in_the_claims_words(evidence, passage)
        said = ", ".join(plain(record.reading, span.start, span.stop, rewrites) for span in chosen[passage])
        lines.append(as_sentence(dated + introduction(passage) + said))
    shown = (" ".join(record.reading.words(mention.start, mention.end)) for mention in evidence.shown)
    lines += still_to_give(record, values, [span for spans in chosen.values() for span in spans])
    return " ".join([*lines, *(f"The values show {condition}." for condition in shown)])
