"""Every claim of every summary, put to the rules, and then to the checker if they leave it open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from clinray.auditing.checkers import Checker, Pair
from clinray.auditing.claims.claims import claims_in
from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.claims.premises import close_premise, wide_premise
from clinray.auditing.claims.verdicts import verdict_findings
from clinray.auditing.claims.wording import statement
from clinray.auditing.findings import Finding
from clinray.auditing.record.history import History
from clinray.auditing.rules import apply_rules
from clinray.auditing.scores import CHECKED, RULES_ALONE, Scorer, scorer

Linked = Mapping[int, tuple[int, ...]]  # for a summary's sentence, the source sentences that an encoder links it to
_SETTLED = 4.5  # A finding with this prior needs no second opinion.
_BORNE_OUT = 0.9  # Nor does a claim that its closest evidence supports with this chance, if nothing speaks against it.


@dataclass
class Judged:
    evidence: Evidence
    findings: list[Finding]
    verdicts: list[Finding] = field(default_factory=list)  # the checker's, if it was asked

    @property
    def scorer(self) -> Scorer:
        return scorer(CHECKED if self.verdicts else RULES_ALONE)

    @property
    def score(self) -> float:
        return self.scorer.score(self.findings + self.verdicts, self.evidence.history.fluency)

    @property
    def is_settled(self) -> bool:
        return any(finding.signal.prior * finding.strength >= _SETTLED for finding in self.findings)

    @property
    def is_open(self) -> bool:
        return (
            not (self.is_settled or self.evidence.copied) and bool(self.evidence.cover) and not self.evidence.is_framing
        )


def judge(history: History, summary: int, linked: Linked) -> Iterator[Judged]:
    """The claims of the note `summary`, less those that are copied and hold nothing that goes out of date."""
    record = history.record
    for sentence in record.prose.sentences_in(summary):
        if history.is_copy(sentence) and not record.perishable[sentence]:
            continue
        for claim in claims_in(record, sentence):
            evidence = Evidence(claim, history, linked.get(sentence, ()))
            yield Judged(evidence, [] if evidence.is_framing else apply_rules(evidence))


def consult(checker: Checker, judged: list[Judged]) -> None:
    """Add the checker's verdicts: on the closest evidence, and where that leaves a doubt, on all of it."""
    answers: dict[Pair, np.ndarray] = {}

    def ask(pairs: list[Pair]) -> list[np.ndarray]:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in answers]:
            answers.update(zip(new, checker.check(new), strict=True))
        return [answers[pair] for pair in pairs]

    claims = [each for each in judged if each.is_open]
    pairs = [(close_premise(each.evidence), statement(each.evidence)) for each in claims]
    closest = ask(pairs)
    for at, each in enumerate(claims):
        if closest[at][0] < _BORNE_OUT or each.evidence.against:
            pairs[at] = wide_premise(each.evidence), pairs[at][1]
    for each, close, wide in zip(claims, closest, ask(pairs), strict=True):
        if not np.isnan([close, wide]).any():
            each.verdicts = verdict_findings(each.evidence, close, wide)
