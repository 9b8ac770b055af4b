"""A drug, diagnosis, organism or procedure that the chart never has, where its evidence has another."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.passages import Mention, Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.concepts import CONDITION, DRUG, ORGANISM, PROCEDURE, Concepts
from clinray.text.clinical.context import DENIED, PLANNED, perhaps
from clinray.text.segment.layout import NUMBER
from clinray.text.segment.sections import AT_DISCHARGE

SWAPPED = Signal("concept_swapped", "term", 3.5)
NEW_NAME = Signal("drug_or_organism_new", UNSUPPORTED, 3.5)
NEW = Signal("concept_new", UNSUPPORTED, 2)
NEW_ASIDE = Signal("concept_new_aside", UNSUPPORTED, 1)
_CLOSE = 0.5  # of what else the claim says, in the sentence that has the other concept


def check(evidence: Evidence) -> Iterator[Finding]:
    implied = evidence.lexicon.compiled(Concepts).implied
    for ours in evidence.clause.mentions:
        if evidence.history.has(ours.concept.id) or ours.start in evidence.short_forms:
            continue
        if twin := _twin(evidence, ours):
            yield SWAPPED.at(ours, twin)
        elif not evidence.is_charted(ours):
            kind = ours.concept.kind
            broader = implied(ours.concept) if kind != DRUG else frozenset()
            vaguer = any(theirs.concept.id in broader for passage in evidence.candidates for theirs in passage.mentions)
            if kind in (DRUG, ORGANISM):
                yield NEW_NAME.at(ours)
            elif kind in (CONDITION, PROCEDURE) and not (vaguer or _is_aside(evidence, ours)):
                yield NEW.at(ours)
            else:
                yield NEW_ASIDE.at(ours)
            if not vaguer and (rival := _rival(evidence, ours)):
                yield SWAPPED.at(ours, rival, strength=1 if _in_its_place(evidence, ours, rival) else 0.3)


def _is_aside(evidence: Evidence, ours: Mention) -> bool:
    """Whether it is not asserted, is only a drug's purpose, or has a word that the evidence has too."""
    parts = [part for part in evidence.parts if ours.start <= part.word.token < ours.end and part.word.telling]
    echoed = any(not passage.keys.isdisjoint(part.keys) for passage in evidence.cover for part in parts)
    return echoed or evidence.clause.section == AT_DISCHARGE or bool(ours.states & perhaps(DENIED | PLANNED))


def _twin(evidence: Evidence, ours: Mention) -> Mention | None:
    """A concept whose name holds all the words of this one's, but is not it: NSTEMI for STEMI."""
    for line in evidence.lexicon.lists("audit")["confusable"]:
        if ours.concept.name.casefold() in (names := line.casefold().split(" = ")):
            found = (theirs for passage in evidence.candidates for theirs in passage.mentions)
            return next((theirs for theirs in found if theirs.concept.name.casefold() in names), None)
    return None


def _rival(evidence: Evidence, ours: Mention) -> Mention | None:
    """One of the same kind, which the summary lacks, in a sentence that says the rest of what the claim does."""
    rest = [part for part in evidence.parts if not ours.start <= part.word.token < ours.end]
    said = evidence.record.remembered(_concepts_of, evidence.clause.note)
    for passage in evidence.candidates[:3]:
        held = sum(part.weight for part in rest if not passage.keys.isdisjoint(part.keys))
        if held >= _CLOSE * sum(part.weight for part in rest):
            for theirs in passage.of_kind(ours.concept.kind):
                if theirs.concept.id not in said and not (theirs.states ^ ours.states) & DENIED:
                    return theirs
    return None


def _in_its_place(evidence: Evidence, ours: Mention, rival: Mention) -> bool:
    """Whether the two stand beside the same word or number, or are all that their sentences say."""

    def beside(passage: Passage, mention: Mention) -> set[str]:
        sides = passage.between(0, mention.start)[::-1], passage.between(mention.end, passage.end)
        said = ([word for word in side if word.telling or word.layout & NUMBER] for side in sides)
        return {word.terms[-1] for side in said for word in side[:2]}

    around = beside(evidence.clause, ours)
    return not around or bool(around & beside(evidence.record.around(rival.start), rival))


def _concepts_of(record: Record, note: int) -> set[str]:
    mentions, implied = record.reading.mentions, record.lexicon.compiled(Concepts).implied
    own = mentions.numbers[slice(*mentions.starts.searchsorted(record.prose.tokens.offsets[note : note + 2]))]
    return {key for number in set(own.tolist()) for key in implied(mentions.concepts[number])}
