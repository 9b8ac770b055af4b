"""Every claim of every summary, put to the rules, and then to the checker if they leave it open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from clinray.auditing.checkers import Checker
from clinray.auditing.claims.claims import claims_in
from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.claims.verdicts import verdict_findings
from clinray.auditing.claims.wording import premises, statement
from clinray.auditing.findings import Finding
from clinray.auditing.record.history import History
from clinray.auditing.rules import apply_rules
from clinray.auditing.scores import CHECKED, RULES_ALONE, Scorer, scorer

Linked = Mapping[int, tuple[int, ...]]  # for a summary's sentence, the source sentences that an encoder links it to
_SETTLED = 4.5  # A finding with this prior needs no second opinion.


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
        return self.scorer.score(self.findings + self.verdicts)

    @property
    def is_open(self) -> bool:
        settled = any(finding.signal.prior * finding.strength >= _SETTLED for finding in self.findings)
        return not (settled or self.evidence.copied) and bool(self.evidence.cover) and not self.evidence.is_framing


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
    """Add the checker's verdicts. It is asked once, and never the same thing twice."""
    asked = [(each, statement(each.evidence), premises(each.evidence)) for each in judged if each.is_open]
    pairs = list(dict.fromkeys((premise, said) for _, said, both in asked for premise in both))
    answers = dict(zip(pairs, checker.check(pairs), strict=True)) if pairs else {}
    for each, said, both in asked:
        close, whole = (answers[premise, said] for premise in both)
        if not np.isnan([close, whole]).any():
            each.verdicts = verdict_findings(each.evidence, close, whole)
