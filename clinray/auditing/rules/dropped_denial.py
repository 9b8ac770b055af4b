"""A sentence that is a source's but for a "no". This catches what the cues' reach leaves open, as in a long list."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.clauses import OR

DROPPED = Signal("denial_dropped", "negation", 4)


def check(evidence: Evidence) -> Iterator[Finding]:
    ours = evidence.claim.sentence
    for theirs in evidence.candidates[:1]:
        fewer = min(ours, theirs, key=lambda passage: len(passage.words))
        # One "no" serves for all of "no A, B or C", but not where another follows it.
        repeats = sum(word.text == "no" for word in fewer.words) > 1 and not any(
            word.roles & OR for word in fewer.words
        )
        if repeats and len(ours.words) != len(theirs.words) and _without_no(ours) == _without_no(theirs):
            yield DROPPED.at(evidence.clause, theirs)


def _without_no(passage: Passage) -> list[str]:
    return [word.text for word in passage.words if word.text != "no"]
