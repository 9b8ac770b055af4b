"""A claim and its evidence as a checker reads them: in plain words, and where they mean the same, in the same words."""

import calendar
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.record.directives import names_allergy
from clinray.auditing.record.measurements import NO_SUBJECT
from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.context import DENIED, OTHER, PLANNED, perhaps
from clinray.text.clinical.quantities import FREQUENCY, HINTED, TIME, compare, equal
from clinray.text.clinical.reading import Reading
from clinray.text.segment.layout import COLON, COMMA, QUESTION, SEMICOLON
from clinray.text.segment.sections import AT_HOME, FAMILY_HISTORY
from clinray.text.segment.signs import DASH, QUERIED, UNTICKED

_CLOSE, _WIDE = 70, 160  # words of evidence; the model's time grows with them
_LEAST_SHARE = 0.15  # of the claim's weight
_SLIGHT = 8  # words; a shorter sentence leans on the one before it
_LONGEST_LABEL = 6
_A_WORD = 10  # letters, from which a form such as "uncomplicated" needs no spelling out
_PANEL = 3  # results in one sentence, from which only those that bear on the claim are given
_GLOSS = re.compile(r"\b([^()]{4,80}) \(\1\)", re.IGNORECASE)  # what "atrial fibrillation (AF)" is spelled out to
_HISTORY = "Past medical history"
_INTRODUCTIONS = {
    AT_HOME: "Home medications: ",
    FAMILY_HISTORY: "Family history: ",
    _HISTORY: "History of ",
}

Rewrites = dict[int, tuple[int, str]]  # by first token: the token after the last, and what to write for them


def plain(reading: Reading, start: int, end: int, rewrites: Rewrites | None = None) -> str:
    """The tokens `start:end` with their punctuation, and with shorthand spelled out."""
    prose, tokens, rewrites = reading.prose, reading.prose.tokens, rewrites or {}
    text, pieces, token = prose.readable[prose.note_of(start)], [], start
    at, shouted = tokens.starts[start], _is_shouted(text[tokens.starts[start] : tokens.ends[end - 1]])
    while token < end:
        after, said = rewrites.get(token, (token + 1, reading.meanings.get(token)))
        written = text[tokens.starts[token] : tokens.ends[token]]
        if token not in rewrites and len(written) >= _A_WORD and written.isalpha():
            said = None
        while after < end and tokens.starts[after] == tokens.starts[after - 1]:
            after += 1
        mark = " possible " if reading.signs[token] & QUERIED else "Not " if reading.signs[token] & UNTICKED else ""
        gap = text[at : tokens.starts[token]].replace("*", "")
        gap = gap.removeprefix(".") if text[at - 2 : at - 1] == "." else gap  # that of "y.o."
        gap = gap.replace("?", "") + mark if mark else gap or " " * bool(pieces)
        at = tokens.ends[min(after, end) - 1]
        pieces += [
            gap.removeprefix("/") if said == "with" or pieces[-1:] == ["with"] else gap,
            said or (written.lower() if shouted and len(written) > 2 else text[tokens.starts[token] : at]),
        ]
        token = after
    sentence = prose.sentence_of[start]
    closing = prose.ends[sentence] if end == prose.bounds[sentence + 1] else at
    ending = text[at:closing] if closing > at else "%" * (text[at : at + 1] == "%")
    return _GLOSS.sub(r"\1", " ".join("".join([*pieces, ending]).split()))


def _is_shouted(text: str) -> bool:
    return len(text) > _A_WORD and text.isupper()


def statement(evidence: Evidence) -> str:
    """The claim as a sentence of its own, without a label such as "Hyponatremia:" before it."""
    claim, reading = evidence.claim, evidence.record.reading
    start = _after_label(claim.clause, claim.start)
    said = plain(reading, start, claim.clause.end)
    if claim.subject and (first := _after_label(claim.sentence, claim.subject.start)) < claim.subject.stop:
        people = evidence.lexicon.words("audit", "the_patient")
        described = not people.isdisjoint(reading.words(first, claim.subject.stop))  # and so a claim of its own
        said = f"{'the patient' if described else plain(reading, first, claim.subject.stop)} {said}"
    return _sentence(_introduction(claim.sentence) + said)


def _after_label(passage: Passage, start: int) -> int:
    after = next(
        (word.token + 1 for word in passage.between(start, start + _LONGEST_LABEL) if word.layout & COLON), start
    )
    return after if any(word.roles & VERB for word in passage.between(after + 1, passage.end)) else start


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
    chosen, record, values = dict[Passage, list[range]](), evidence.record, list(_values(evidence))
    agreed = {value.subject for value in values if value.agrees}
    for passage in dict.fromkeys(wanted):
        spans = _bearing(evidence, passage, agreed)
        if spans and ((words := sum(map(len, spans))) <= room or not chosen):
            chosen[passage], room = spans, room - words
    lines, note = [], -1
    for passage in sorted(chosen, key=lambda passage: (record.times[passage.note], passage.start)):
        days = evidence.history.days_of(passage.note, 0) if evidence.clause.dates and passage.note != note else ()
        dated, note = "".join(f"{calendar.month_name[month]} {day}: " for month, day in days), passage.note
        rewrites = _carried_out(passage) | _in_the_claims_words(evidence, passage)
        said = ", ".join(plain(record.reading, span.start, span.stop, rewrites) for span in chosen[passage])
        lines.append(_sentence(dated + _introduction(passage) + said))
    shown = (" ".join(record.reading.words(mention.start, mention.end)) for mention in evidence.shown)
    given = [index for spans in chosen.values() for span in spans for index in _quantities_in(record, span)]
    lines += dict.fromkeys(value.text for value in values if not _has(record, given, value.ours))
    return " ".join([*lines, *(f"The values show {condition}." for condition in shown)])


class _Value(NamedTuple):
    ours: int  # a quantity of the claim
    subject: int
    agrees: bool
    text: str


def _values(evidence: Evidence) -> Iterator[_Value]:
    """For each result in the claim, the chart's same value, or else its latest."""
    record = evidence.record
    for index in evidence.clause.quantities:
        subject = record.measurements.subject_in(evidence.claim.sentence, index)
        if subject == NO_SUBJECT:
            continue
        readings, tracked = evidence.history.readings(subject), record.measurements.is_tracked(subject)
        same, rivals = compare(record.reading.quantities[index : index + 1], readings.quantities)
        given = (same if same.any() else rivals & readings.measured) & (tracked | (readings.events >= 0))
        for at in np.flatnonzero(given)[-1:].tolist():
            if record.events and readings.events[at] >= 0:
                text = record.events.text(readings.events[at])
            else:
                span = _result(
                    record, int(record.reading.quantity_starts.searchsorted(readings.quantities["start"][at]))
                )
                text = plain(record.reading, span.start, span.stop)
            yield _Value(index, subject, bool(same.any()), _sentence(text))


def _quantities_in(record: Record, span: range) -> range:
    return range(*record.reading.quantity_starts.searchsorted((span.start, span.stop)).tolist())


def _has(record: Record, quantities: Sequence[int], wanted: int) -> bool:
    every = record.reading.quantities
    return bool(compare(every[wanted : wanted + 1], every[list(quantities)])[0].any())


def _result(record: Record, quantity: int) -> range:
    """The tokens from the name of what is measured to the end of its value."""
    head, end = int(record.measurements.heads[quantity]), int(record.reading.quantities["end"][quantity])
    names = (mention.start for mention in record.around(head).mentions if mention.start <= head < mention.end)
    return range(next(names, head), end)


def _bearing(evidence: Evidence, passage: Passage, agreed: set[int]) -> list[range]:
    """The sentence's tokens. Of a panel of results, not those that the claim doesn't name or has found elsewhere."""
    record, subjects = evidence.record, evidence.record.measurements.subjects
    results = [index for index in passage.quantities if record.measurements.is_tracked(subjects[index])]
    if len({subjects[index] for index in results}) < _PANEL:
        return [range(passage.start, passage.end)]
    kept = np.ones(passage.end - passage.start, bool)
    for index in results:
        span = _result(record, index)
        named = subjects[index] not in agreed and not evidence.clause.keys.isdisjoint(passage[span.start].terms)
        if not (named or (subjects[index] in agreed and _has(record, evidence.clause.quantities, index))):
            kept[span.start - passage.start : span.stop - passage.start] = False
    edges = (passage.start + np.flatnonzero(np.diff(kept, prepend=False, append=False))).tolist()
    return [
        range(start, end)
        for start, end in zip(edges[::2], edges[1::2], strict=True)
        if any(not evidence.clause.keys.isdisjoint(word.terms) for word in passage.between(start, end) if word.telling)
        or any(_has(record, evidence.clause.quantities, index) for index in _quantities_in(record, range(start, end)))
    ]


def _carried_out(passage: Passage) -> Rewrites:
    """A model takes "Stop warfarin" to mean that it has not been stopped."""
    done, words = passage.reading.lexicon.lists("audit")["carried_out"], passage.words
    return {
        word.token: (word.token + 1, done[word.text])
        for before, word in zip([None, *words], words, strict=False)
        if word.text in done and not word.states & perhaps(PLANNED)
        if before is None or before.layout & (COMMA | COLON | SEMICOLON) or passage.reading.signs[before.token] & DASH
    }


def _in_the_claims_words(evidence: Evidence, passage: Passage) -> Rewrites:
    """Lasix as furosemide, 3/12 as three months, and 10/2 as February 10, where that is how the claim has them."""
    clause, reading, rewrites = evidence.clause, evidence.record.reading, Rewrites()
    text, starts = reading.prose.readable[clause.note], reading.prose.tokens.starts[passage.start : passage.end]
    for full, places in evidence.short_forms.values():
        for token in places[(passage.start <= places) & (places < passage.end)].tolist():
            rewrites[token] = token + 1, " ".join(reading.words(full.start, full.stop))
    for theirs in reading.quantities[passage.quantities]:
        if theirs["dimension"] == TIME and reading.words(theirs["end"] - 1, theirs["end"]) == ["52"]:
            rewrites[int(theirs["start"])] = int(theirs["end"]), f"{theirs['value']:g} weeks"
    for ours in clause.mentions:
        for theirs in passage.mentions:
            said = reading.words(ours.start, ours.end)
            whole = (
                len(set(reading.prose.tokens.starts[theirs.start - 1 : theirs.end + 1].tolist()))
                == theirs.end - theirs.start + 2
            )
            if ours.concept == theirs.concept and whole and said != reading.words(theirs.start, theirs.end):
                rewrites[theirs.start] = theirs.end, " ".join(said)
    for ours in reading.quantities[clause.quantities]:
        for theirs in reading.quantities[passage.quantities] if ours["dimension"] and ours["form"] != HINTED else ():
            reworded = ours["dimension"] == FREQUENCY or ours["size"] != theirs["size"] or ours["dimension"] == TIME
            alone = reading.prose.tokens.starts[theirs["end"] - 1] not in starts[theirs["end"] - passage.start :]
            if reworded and alone and ours["dimension"] == theirs["dimension"] and equal(ours, theirs):
                rewrites[int(theirs["start"])] = (
                    int(theirs["end"]),
                    plain(reading, ours["start"], ours["end"]).rstrip("."),
                )
    for ours in clause.dates:
        for theirs in passage.dates:
            start, end = (passage.start + starts.searchsorted((theirs.start, theirs.end))).tolist()
            if ours.days & theirs.days and start < end:
                rewrites[start] = end, text[ours.start : ours.end]
    return rewrites


def _introduction(passage: Passage) -> str:
    """What its heading says of it."""
    if names_allergy(passage):
        return "Allergies: "
    speaks_for_itself = any(word.roles & VERB or word.states & (DENIED | OTHER) for word in passage.words)
    return "" if speaks_for_itself and passage.section == _HISTORY else _INTRODUCTIONS.get(passage.section, "")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.rstrip("\"”')").endswith((".", "?", "!")) else ".")
