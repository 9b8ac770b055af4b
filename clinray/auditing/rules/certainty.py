"""As the patient's own, and a fact, what the chart only suspects, plans, or says of someone else."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence, Topic
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.days import is_for_later
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import CONDITION, DRUG, ORGANISM, PROCEDURE, STUDY
from clinray.text.clinical.context import AFFIRMED, DENIED, DOUBTED, OTHER, PAST, PLANNED, perhaps

SUSPECTED = Signal("only_suspected", "certainty", 3.5)
OVERSTATED = Signal("confirmed_but_doubted", "certainty", 3)
SOMEONE_ELSES = Signal("someone_elses", "certainty", 4.5)
ONLY_PLANNED = Signal("only_planned", "planned", 3.5)
NEVER_PLAIN = Signal("never_plainly_said", "certainty", 2.5)
WORD_NEVER_PLAIN = Signal("word_never_plainly_said", "certainty", 1.5)
_AHEAD = ("Assessment and plan", "Discharge instructions")  # sections, in which a test that is only named is planned
_UNREAL = DENIED | DOUBTED | OTHER | PLANNED


def check(evidence: Evidence) -> Iterator[Finding]:
    told = any(word.roles & VERB for word in evidence.claim.sentence.words)
    for topic in evidence.topics:
        denies_it = topic.states & perhaps(DENIED) and topic.kind != STUDY
        if denies_it or topic.states & (perhaps(OTHER | PLANNED) | DOUBTED | DENIED):
            continue
        states = evidence.record.reading.context[topic.places]
        if not topic.kind:
            if (
                told
                and (states & _UNREAL).all()
                and not topic.states & perhaps(DOUBTED)
                and _is_a_name(evidence, topic)
            ):
                yield WORD_NEVER_PLAIN.at(topic.words, evidence.closest(topic.places)[1])
            continue
        doubted, planned, others = (topic.places[states & state != 0] for state in (DOUBTED, PLANNED, OTHER))
        done = told and evidence.clause.section != _AHEAD[-1] and not is_for_later(evidence.history, evidence.clause)
        hedged = topic.states & perhaps(DOUBTED)
        if (states & _UNREAL == 0).any():
            if topic.states & AFFIRMED and len(doubted) and not hedged and not (states & AFFIRMED).any():
                yield OVERSTATED.at(topic.words, evidence.closest(doubted)[1])
            elif done and not hedged:
                yield from _never_plain(evidence, topic, states)
        elif len(others) and (told or evidence.clause.section == "Past medical history"):
            yield SOMEONE_ELSES.at(topic.words, evidence.closest(others)[1])
        elif len(doubted) and topic.kind in (CONDITION, ORGANISM) and not hedged:
            yield SUSPECTED.at(topic.words, evidence.closest(doubted)[1])
        elif len(planned) and done and topic.kind in (DRUG, PROCEDURE, STUDY, CONDITION):
            yield ONLY_PLANNED.at(topic.words, evidence.closest(planned)[1])


def _is_a_name(evidence: Evidence, topic: Topic) -> bool:
    return not evidence.clause[topic.words.start].roles & VERB and evidence.clause.section != _AHEAD[-1]


def _never_plain(evidence: Evidence, topic: Topic, states: np.ndarray) -> Iterator[Finding]:
    """No mention is surely a fact, though not all are surely anything else."""
    prose, unsure = evidence.record.prose, states & perhaps(_UNREAL) != 0
    if topic.kind in (STUDY, PROCEDURE):
        unsure |= np.isin(prose.sections[prose.sentence_of[topic.places]], _AHEAD) & (states & PAST == 0)
        unsure |= (
            [is_for_later(evidence.history, evidence.record.around(at)) for at in topic.places.tolist()]
            if len(topic.places) < 9
            else False
        )
    if unsure.all():
        yield NEVER_PLAIN.at(
            topic.words, evidence.closest(topic.places)[1], strength=0.3 + float((states & _UNREAL != 0).mean())
        )
