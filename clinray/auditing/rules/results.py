"""As pending, a result that has come back."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.passages import held
from clinray.auditing.record.pending import came_back, names_in

CAME_BACK = Signal("result_came_back", "superseded", 3)


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, history, cues = evidence.clause, evidence.history, evidence.lexicon.words("audit", "pending")
    for name in names_in(clause, cues) if clause.has(cues) else ():
        same = [each for each in history.passages([name[-1].terms[-1]]) if held(clause, name, each) == 1]
        asked = [each for each in same if each.has(cues)]
        if asked and asked[-1] is not same[-1] and came_back(history, asked[-1], name):
            yield CAME_BACK.at(range(name[0].token, name[-1].token + 1), same[-1])
