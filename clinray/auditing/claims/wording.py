"""Text as a checker reads it: in plain words, and each claim as a sentence of its own."""

import re

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.record.directives import names_allergy
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.context import DENIED, OTHER
from clinray.text.clinical.reading import Reading
from clinray.text.segment.layout import COLON
from clinray.text.segment.sections import AT_HOME, FAMILY_HISTORY
from clinray.text.segment.signs import QUERIED, UNTICKED

_LONGEST_LABEL = 6
_A_WORD = 10  # letters, from which a form such as "uncomplicated" needs no spelling out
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
    text, pieces, token = prose.readable[prose.note_of(start)], list[str](), start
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
    return as_sentence(introduction(claim.sentence) + said)


def _after_label(passage: Passage, start: int) -> int:
    after = next(
        (word.token + 1 for word in passage.between(start, start + _LONGEST_LABEL) if word.layout & COLON), start
    )
    return after if any(word.roles & VERB for word in passage.between(after + 1, passage.end)) else start


def introduction(passage: Passage) -> str:
    """What its heading says of it."""
    if names_allergy(passage):
        return "Allergies: "
    speaks_for_itself = any(word.roles & VERB or word.states & (DENIED | OTHER) for word in passage.words)
    return "" if speaks_for_itself and passage.section == _HISTORY else _INTRODUCTIONS.get(passage.section, "")


def as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.rstrip("\"”')").endswith((".", "?", "!")) else ".")
