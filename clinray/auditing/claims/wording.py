"""A claim and its evidence as a checker reads them: in plain words, and where they mean the same, in the same words."""

import calendar
from collections.abc import Iterable

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.record.directives import names_allergy
from clinray.auditing.record.medications import AT_HOME
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.quantities import FREQUENCY, HINTED, TIME, equal
from clinray.text.clinical.reading import Reading
from clinray.text.segment.layout import COLON, QUESTION
from clinray.text.segment.sections import FAMILY_HISTORY
from clinray.text.segment.signs import QUERIED, UNTICKED

_BUDGET = 120  # words of evidence; the model's time grows with them, and its accuracy does not
_SLIGHT = 8  # words; a shorter sentence leans on the one before it
_LONGEST_LABEL = 6
_INTRODUCTIONS = {
    AT_HOME: "Home medications: ",
    FAMILY_HISTORY: "Family history: ",
    "Past medical history": "History of ",
}

Rewrites = dict[int, tuple[int, str]]  # by first token: the token after the last, and what to write for them


def plain(reading: Reading, start: int, end: int, rewrites: Rewrites | None = None) -> str:
    """The tokens `start:end` with their punctuation, and with shorthand spelled out."""
    prose, tokens, rewrites = reading.prose, reading.prose.tokens, rewrites or {}
    text, pieces, token = prose.readable[prose.note_of(start)], [], start
    at = tokens.starts[start]
    while token < end:
        after, said = rewrites.get(token, (token + 1, reading.meanings.get(token)))
        while after < end and tokens.starts[after] == tokens.starts[after - 1]:
            after += 1
        mark = " possible " if reading.signs[token] & QUERIED else "Not " if reading.signs[token] & UNTICKED else ""
        gap = text[at : tokens.starts[token]]
        gap = gap.replace("?", "") + mark if mark else gap or " " * bool(pieces)
        at = tokens.ends[min(after, end) - 1]
        pieces += [
            gap.removeprefix("/") if said == "with" or pieces[-1:] == ["with"] else gap,
            said or text[tokens.starts[token] : at],
        ]
        token = after
    sentence = prose.sentence_of[start]
    closing = prose.ends[sentence] if end == prose.bounds[sentence + 1] else at
    ending = text[at:closing] if closing > at else "%" * (text[at : at + 1] == "%")
    return " ".join("".join([*pieces, ending]).split())


def statement(evidence: Evidence) -> str:
    """The claim as a sentence of its own, without a label such as "Hyponatremia:" before it."""
    claim, reading = evidence.claim, evidence.record.reading
    start = _after_label(claim.clause, claim.start)
    said = plain(reading, start, claim.clause.end)
    if claim.subject and (first := _after_label(claim.sentence, claim.subject.start)) < claim.subject.stop:
        said = f"{plain(reading, first, claim.subject.stop)} {said}"
    return _sentence(_introduction(claim.sentence) + said)


def _after_label(passage: Passage, start: int) -> int:
    after = next(
        (word.token + 1 for word in passage.between(start, start + _LONGEST_LABEL) if word.layout & COLON), start
    )
    return after if any(word.roles & VERB for word in passage.between(after + 1, passage.end)) else start


def premises(evidence: Evidence) -> tuple[str, str]:
    """The few sentences that hold most of the claim, and all that bear on it. Each is in time order."""
    close = evidence.cover[:2]
    wanted = [*evidence.cover, *_beside(evidence, close[:1]), *evidence.against, *evidence.candidates[:4]]
    wanted += [*_beside(evidence, close[1:]), *evidence.candidates[4:]]
    return _premise(evidence, close), _premise(evidence, wanted)


def _beside(evidence: Evidence, passages: list[Passage]) -> Iterable[Passage]:
    """A question's answer, and what a short sentence or one that begins with a pronoun leans on."""
    record = evidence.record
    for passage in passages:
        leans = len(passage.words) < _SLIGHT or not passage.words[0].terms
        for step in (1, 2) if passage.words[-1].layout & QUESTION else (-1,) if leans else ():
            if 0 <= (at := passage.sentence + step) < record.sources and record.prose.notes[at] == passage.note:
                yield record.sentence(at)


def _premise(evidence: Evidence, wanted: list[Passage]) -> str:
    chosen, room, record = list[Passage](), _BUDGET, evidence.record
    for passage in dict.fromkeys(wanted):
        if len(passage.words) <= room or not chosen:
            chosen.append(passage)
            room -= len(passage.words)
    chosen.sort(key=lambda passage: (record.times[passage.note], passage.start))
    lines, note = [], -1
    for passage in chosen:
        days = evidence.history.days_of(passage.note, 0) if evidence.clause.dates and passage.note != note else ()
        dated, note = "".join(f"{calendar.month_name[month]} {day}: " for month, day in days), passage.note
        said = plain(record.reading, passage.start, passage.end, _in_the_claims_words(evidence, passage))
        lines.append(_sentence(dated + _introduction(passage) + said))
    return " ".join([*lines, *_events(evidence)])


def _events(evidence: Evidence) -> list[str]:
    """The latest event that has each of the claim's values, or else the latest of the same name."""
    record, rows = evidence.record, set()
    for index in evidence.clause.quantities if record.events else ():
        if (subject := record.measurements.subjects[index]) >= 0:
            readings = evidence.history.readings(subject)
            listed = readings.events >= 0
            same = listed & (readings.quantities["value"] == record.reading.quantities["value"][index])
            rows.update(readings.events[same if same.any() else listed][-1:].tolist())
    return [_sentence(record.events.text(row)) for row in sorted(rows)] if record.events else []


def _in_the_claims_words(evidence: Evidence, passage: Passage) -> Rewrites:
    """Lasix as furosemide, 3/12 as three months, and 10/2 as February 10, where that is how the claim has them."""
    clause, reading, rewrites = evidence.clause, evidence.record.reading, Rewrites()
    short_forms = dict(evidence.short_forms.values())
    for word in passage.words:
        if word.terms and (full := short_forms.get(word.terms[-1])):
            rewrites[word.token] = word.token + 1, " ".join(reading.words(full.start, full.stop))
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
            if reworded and ours["dimension"] == theirs["dimension"] and equal(ours, theirs):
                rewrites[int(theirs["start"])] = (
                    int(theirs["end"]),
                    plain(reading, ours["start"], ours["end"]).rstrip("."),
                )
    text, starts = reading.prose.readable[clause.note], reading.prose.tokens.starts[passage.start : passage.end]
    for ours in clause.dates:
        for theirs in passage.dates:
            start, end = (passage.start + starts.searchsorted((theirs.start, theirs.end))).tolist()
            if ours.days & theirs.days and start < end:
                rewrites[start] = end, text[ours.start : ours.end]
    return rewrites


def _introduction(passage: Passage) -> str:
    """What its heading says of it."""
    return "Allergies: " if names_allergy(passage) else _INTRODUCTIONS.get(passage.section, "")


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.rstrip("\"”')").endswith((".", "?", "!")) else ".")
