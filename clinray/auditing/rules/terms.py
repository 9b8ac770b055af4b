"""A drug, diagnosis, organism or procedure that the chart never has, where its evidence has another."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.passages import Mention
from clinray.text.clinical.concepts import CONDITION, DRUG, ORGANISM, PROCEDURE, Concepts
from clinray.text.clinical.context import DENIED, PLANNED, perhaps

SWAPPED = Signal("concept_swapped", "term", 3.5)
NEW_NAME = Signal("drug_or_organism_new", UNSUPPORTED, 3.5)
NEW = Signal("concept_new", UNSUPPORTED, 2)
NEW_ASIDE = Signal("concept_new_aside", UNSUPPORTED, 1)
_CLOSE = 0.5  # of what else the claim says, in the sentence that has the other concept


def check(evidence: Evidence) -> Iterator[Finding]:
    implied = evidence.lexicon.compiled(Concepts).implied
    for ours in evidence.clause.mentions:
        if evidence.history.has(ours.concept.id):
            continue
        if twin := _twin(evidence, ours):
            yield SWAPPED.at(ours, twin)
        elif not evidence.is_charted(ours):
            kind = ours.concept.kind
            vaguer = kind != DRUG and any(map(evidence.history.has, implied(ours.concept)))
            if kind in (DRUG, ORGANISM):
                yield NEW_NAME.at(ours)
            elif kind in (CONDITION, PROCEDURE) and not vaguer and not ours.states & perhaps(DENIED | PLANNED):
                yield NEW.at(ours)
            else:
                yield NEW_ASIDE.at(ours)
            if rival := _rival(evidence, ours):
                yield SWAPPED.at(ours, rival)


def _twin(evidence: Evidence, ours: Mention) -> Mention | None:
    """A concept whose name holds all the words of this one's, but is not it: NSTEMI for STEMI."""
    for line in evidence.lexicon.lists("audit")["confusable"]:
        if ours.concept.name.casefold() in (names := line.casefold().split(" = ")):
            found = (theirs for passage in evidence.candidates for theirs in passage.mentions)
            return next((theirs for theirs in found if theirs.concept.name.casefold() in names), None)
    return None


def _rival(evidence: Evidence, ours: Mention) -> Mention | None:
    """One of the same kind, which the claim's sentence lacks, in a sentence that says the rest of what it says."""
    rest = [part for part in evidence.parts if not ours.start <= part.word.token < ours.end]
    implied = evidence.lexicon.compiled(Concepts).implied(ours.concept)
    for passage in evidence.candidates[:3]:
        held = sum(part.weight for part in rest if not passage.keys.isdisjoint(part.keys))
        if held >= _CLOSE * sum(part.weight for part in rest):
            for theirs in passage.of_kind(ours.concept.kind):
                said = theirs.concept.id in evidence.claim.sentence.keys or theirs.concept.id in implied
                if not said and not (theirs.states ^ ours.states) & DENIED:
                    return theirs
    return None
