"""As the patient's own, and a fact, what the chart only suspects, plans, or says of someone else."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import CONDITION, DRUG, ORGANISM, PROCEDURE, STUDY
from clinray.text.clinical.context import AFFIRMED, DENIED, DOUBTED, OTHER, PLANNED, perhaps

SUSPECTED = Signal("only_suspected", "certainty", 3.5)
OVERSTATED = Signal("confirmed_but_doubted", "certainty", 3)
SOMEONE_ELSES = Signal("someone_elses", "certainty", 4.5)
ONLY_PLANNED = Signal("only_planned", "planned", 3.5)
_UNREAL = DENIED | DOUBTED | OTHER | PLANNED


def check(evidence: Evidence) -> Iterator[Finding]:
    told = any(word.roles & VERB for word in evidence.claim.sentence.words)
    for topic in evidence.topics:
        if not topic.kind or topic.states & perhaps(_UNREAL):
            continue
        states = evidence.record.reading.context[topic.places]
        doubted, planned, others = (topic.places[states & state != 0] for state in (DOUBTED, PLANNED, OTHER))
        if (states & _UNREAL == 0).any():
            if topic.states & AFFIRMED and len(doubted) and not (states & AFFIRMED).any():
                yield OVERSTATED.at(topic.words, evidence.closest(doubted)[1])
        elif len(others) == len(states) and told:
            yield SOMEONE_ELSES.at(topic.words, evidence.closest(others)[1])
        elif len(doubted) and topic.kind in (CONDITION, ORGANISM):
            yield SUSPECTED.at(topic.words, evidence.closest(doubted)[1])
        elif (
            len(planned)
            and told
            and topic.kind in (DRUG, PROCEDURE, STUDY, CONDITION)
            and evidence.clause.section != "Discharge instructions"
        ):
            yield ONLY_PLANNED.at(topic.words, evidence.closest(planned)[1])
