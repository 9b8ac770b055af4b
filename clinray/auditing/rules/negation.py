"""Present for absent, or the reverse."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence, Topic
from clinray.auditing.findings import Finding, Signal
from clinray.text.clinical.concepts import CONDITION, ORGANISM, RESULT, STUDY
from clinray.text.clinical.context import AFFIRMED, DENIED, DOUBTED, ENDED, HELD, OTHER, PLANNED, perhaps

ALWAYS_DENIED = Signal("always_denied", "negation", 4.5)
NEVER_DENIED = Signal("never_denied", "negation", 4.5)
PERHAPS_DENIED = Signal("perhaps_denied", "negation", 1.5)
DENIED_LAST = Signal("denied_last", "negation", 1.5)
REVERSED = Signal("reversed_in_closest", "negation", 4)
_ABSENT = DENIED | ENDED | HELD
_CLOSE = 0.55  # of the claim's weight


def check(evidence: Evidence) -> Iterator[Finding]:
    for topic in evidence.topics:
        states = evidence.record.reading.context[topic.places]
        if topic.states & DENIED:
            agreeing, opposed = states & perhaps(_ABSENT) != 0, states & perhaps(_ABSENT | PLANNED | OTHER) == 0
        elif topic.states & perhaps(_ABSENT | PLANNED | OTHER):
            continue
        elif topic.kind in (STUDY, RESULT) and not topic.states & AFFIRMED:
            continue  # A negative culture was still taken.
        else:
            agreeing, opposed = states & (perhaps(DENIED) | DOUBTED | PLANNED | OTHER) == 0, states & DENIED != 0
            if topic.states & perhaps(DOUBTED):
                agreeing |= states & DOUBTED != 0
            yield from _weakly_denied(topic, states, agreeing, opposed)
        if not opposed.any():
            continue
        if topic.kind and not agreeing.any():
            signal = NEVER_DENIED if topic.states & DENIED else ALWAYS_DENIED
            yield signal.at(topic.words, evidence.closest(topic.places[opposed])[1])
            continue
        against, rival = evidence.closest(topic.places[opposed])
        if against >= _CLOSE and evidence.closest(topic.places[agreeing])[0] < against - 0.15:
            yield REVERSED.at(topic.words, rival, strength=against)


def _weakly_denied(topic: Topic, states: np.ndarray, agreeing: np.ndarray, opposed: np.ndarray) -> Iterator[Finding]:
    last = range(topic.places[-1], topic.places[-1] + 1)
    if topic.kind and not opposed.any() and (states & perhaps(DENIED)).all():
        yield PERHAPS_DENIED.at(topic.words, last)
    elif topic.kind in (CONDITION, ORGANISM) and agreeing.any() and opposed[-1]:
        yield DENIED_LAST.at(topic.words, last, strength=float(opposed.mean()))
