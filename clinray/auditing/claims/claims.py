"""A sentence's claims: its clauses, with any that is too slight to be checked joined to the one before."""

from dataclasses import dataclass
from itertools import pairwise

from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.clauses import LINK, SUBJECT, TURN, VERB

_FEWEST = 2  # telling words
_LONGEST_SUBJECT = 8  # words
_RELATIVE = ("which", "who")


@dataclass(frozen=True)
class Claim:
    clause: Passage
    sentence: Passage
    subject: range  # the tokens of an earlier clause that this one is about, as in "She ... and was discharged"
    start: int  # its first token that is no conjunction


def claims_in(record: Record, index: int) -> list[Claim]:
    sentence, reading = record.sentence(index), record.reading
    starts = reading.clauses[reading.clause_of[sentence.start] : reading.clause_of[sentence.end - 1] + 2].tolist()
    cuts = [sentence.start]
    for start, end in pairwise(starts[1:]):
        if min(_telling(sentence, cuts[-1], start), _telling(sentence, start, end)) >= _FEWEST:
            cuts.append(start)
    if len(cuts) == 1:
        return [Claim(sentence, sentence, range(0), sentence.start)]
    claims, subject = list[Claim](), range(0)
    for start, end in pairwise([*cuts, sentence.end]):
        clause = Passage(reading, start, end)
        first = next((word for word in clause.words if not claims or not word.roles & (LINK | TURN)), clause.words[0])
        if not claims or not first.roles & VERB:
            verb = next((word.token for word in clause.between(first.token + 1, end) if word.roles & VERB), first.token)
            subject, carried = range(first.token, min(verb, first.token + _LONGEST_SUBJECT)), range(0)
        else:
            carried = _antecedent(claims[-1].clause) if clause.words[0].text in _RELATIVE else subject
        claims.append(Claim(clause, sentence, carried, first.token))
    return claims


def _telling(sentence: Passage, start: int, end: int) -> int:
    return sum(word.telling or word.text[0].isdecimal() for word in sentence.between(start, end))


def _antecedent(clause: Passage) -> range:
    """The noun phrase with which a clause ends."""
    edges = [
        word.token + 1
        for word in clause.words[:-1]
        if (not word.terms or word.roles & VERB) and not word.roles & SUBJECT
    ]
    return range(max([clause.start, clause.end - _LONGEST_SUBJECT, *edges]), clause.end)
