"""Present for absent, or the reverse."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from clinray.auditing.claims.evidence import Evidence, Topic
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.directives import stated_in
from clinray.auditing.record.shown import shown_by
from clinray.text.clinical.clauses import VERB
from clinray.text.clinical.concepts import CONDITION, DRUG, ORGANISM, PROCEDURE, RESULT, STUDY
from clinray.text.clinical.context import AFFIRMED, DENIED, DOUBTED, ENDED, HELD, OTHER, PLANNED, perhaps
from clinray.text.segment.layout import COMMA

ALWAYS_OTHERWISE = Signal("always_otherwise", "negation", 4.5)
OTHERWISE_ELSEWHERE = Signal("otherwise_elsewhere", "negation", 2.5)
OTHERWISE_LAST = Signal("otherwise_last", "negation", 1.5)
REVERSED = Signal("reversed_in_closest", "negation", 4)
_ABSENT = DENIED | ENDED | HELD
_RELATED, _CLOSE, _MARGIN = 0.25, 0.55, 0.15  # of the claim's weight


def check(evidence: Evidence) -> Iterator[Finding]:
    if stated_in(evidence.history, evidence.clause.start, evidence.clause.end):
        return  # A code status is all denials, and has a rule of its own.
    for topic in evidence.topics:
        states = evidence.record.reading.context[topic.places]
        if topic.states & DENIED:
            agreeing, opposed = states & perhaps(_ABSENT) != 0, states & perhaps(_ABSENT | PLANNED | OTHER) == 0
            opposed &= _qualified_alike(evidence, topic)
        elif (
            topic.states & (perhaps(_ABSENT | PLANNED | OTHER) | DOUBTED)
            or _is_shown(evidence, topic)
            or (_was_done(evidence, topic) and not topic.states & AFFIRMED)
        ):
            continue
        else:
            unreal = perhaps(DENIED) | PLANNED | OTHER | (0 if topic.states & perhaps(DOUBTED) else DOUBTED)
            agreeing, opposed = states & unreal == 0, states & DENIED != 0
        if opposed.any():
            yield from _opposed(evidence, topic, agreeing, opposed)


def _is_shown(evidence: Evidence, topic: Topic) -> bool:
    """A fever that a temperature shows is not undone by a later "afebrile"."""
    own = (each for each in evidence.clause.mentions if each.start == topic.words.start)
    return any(shown_by(evidence.history, mention.concept) for mention in own)


def _was_done(evidence: Evidence, topic: Topic) -> bool:
    """Whether it is a study that the chart denies only by its result: a negative culture was still taken."""
    if topic.kind != STUDY:
        return topic.kind == RESULT or (not topic.kind and _names_a_study(evidence, topic))
    results, record = evidence.lexicon.words("audit", "no_finding"), evidence.record
    denied = topic.places[record.reading.context[topic.places] & DENIED != 0]
    return any(record.around(token).has(results) for token in denied[-10:].tolist())


def _qualified_alike(evidence: Evidence, topic: Topic) -> np.ndarray:
    """Which places have the word that narrows the claim's: "no ear infection" is not against a urinary one."""
    before = evidence.clause.between(topic.words.start - 1, topic.words.start)
    if not (topic.kind and before and before[0].telling and before[0].states & DENIED) or before[0].layout & COMMA:
        return np.ones(len(topic.places), bool)
    return np.isin(evidence.record.prose.sentence_of[topic.places], evidence.history.sentences(before[0].terms[-1]))


def _names_a_study(evidence: Evidence, topic: Topic) -> bool:
    """As "head" does in "CT of the head"."""
    return any(
        -1 <= topic.words.start - study.start <= 3
        and not any(word.roles & VERB for word in evidence.clause.between(study.end, topic.words.start))
        for study in evidence.clause.of_kind(STUDY)
    )


def _opposed(evidence: Evidence, topic: Topic, agreeing: np.ndarray, opposed: np.ndarray) -> Iterator[Finding]:
    against, rival = evidence.closest(topic.places[opposed])
    if topic.kind and not agreeing.any():
        related = against >= _RELATED and not (topic.kind == DRUG and topic.states & DENIED and against < _CLOSE)
        asked = (
            evidence.record.reading.context[rival.start] & DOUBTED
            and evidence.record.note_of[rival.start] < evidence.history.visible.sum() - 1
        )
        yield (ALWAYS_OTHERWISE if related and not asked else OTHERWISE_ELSEWHERE).at(topic.words, rival)
        return
    last = range(topic.places[-1], topic.places[-1] + 1)
    if opposed[-1] and topic.kind in (CONDITION, ORGANISM, PROCEDURE) and against >= _RELATED:
        yield OTHERWISE_LAST.at(topic.words, last, strength=float(opposed.mean()))
    answered = topic.kind and topic.states & DENIED and agreeing[-1]  # The chart asked, and then said no.
    closer = against >= _CLOSE and evidence.closest(topic.places[agreeing])[0] < against - _MARGIN
    if closer and not answered and _same_phrase(evidence, topic, rival):
        yield REVERSED.at(topic.words, rival, strength=against)


def _same_phrase(evidence: Evidence, topic: Topic, rival: range) -> bool:
    """Whether no more is denied with the word than the other text says: "no wall motion abnormality" denies no wall."""
    theirs = evidence.record.around(rival.start)
    denying, token, other = (
        (evidence.clause, topic.words[-1], theirs) if topic.states & DENIED else (theirs, rival.start, evidence.clause)
    )
    following = takewhile(lambda word: word.states & DENIED and word.terms, denying.between(token + 1, token + 4))
    return bool(denying[token].layout & COMMA) or all(
        word.terms[-1] in other.keys for word in following if word.telling
    )
