"""One score for each claim, the chance that it is wrong, and how much harm it would do if it were.

The score is a logistic regression on the strongest finding of each signal. `benchmarks/audit_fit.py` fits the scorers
in `weights.json`: one for the rules alone, and one for claims that a checker has judged too. Each mixes its weights for
charts in shorthand with those for charts in prose. Shorthand leaves much unsaid that a draft rightly spells out, and a
checker reads it badly, so there the rules count for more.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding
from clinray.auditing.record.directives import allergens_in, denies_allergy, stated_in
from clinray.text.clinical.concepts import DRUG, DRUG_CLASS

RULES_ALONE, CHECKED = "rules", "checked"
INTERCEPT = "intercept"
HIGH, MEDIUM, LOW = SEVERITIES = ("high", "medium", "low")
HARM = {HIGH: 5.0, MEDIUM: 2.0, LOW: 1.0}
_PLAIN = 1.5  # log-odds; a finding that adds this much is worth naming, though vaguer ones add more


@dataclass(frozen=True)
class Scorer:
    shorthand: dict[str, float]  # by signal, and the INTERCEPT
    prose: dict[str, float]
    threshold: float  # from which a claim is flagged, by default

    def score(self, findings: Iterable[Finding], fluency: float) -> float:
        found = strongest(findings)
        shorthand, prose = (
            weights[INTERCEPT] + sum(weights.get(each.signal.name, each.signal.prior) * each.strength for each in found)
            for weights in (self.shorthand, self.prose)
        )
        return 1 / (1 + math.exp(-shorthand - fluency * (prose - shorthand)))

    def reason(self, findings: list[Finding]) -> Finding | None:
        """The finding to show. One that says how the chart differs is more use than one that says that it does."""

        def use(finding: Finding) -> tuple[int, float]:
            reason = finding.signal.reason
            if reason == "contradicted":
                return 2 * (finding.strength > 1), finding.strength
            named = finding.signal.prior * finding.strength >= _PLAIN
            return (3 * named if reason != UNSUPPORTED else 1), finding.signal.prior * finding.strength

        return max(findings, key=use, default=None)


def strongest(findings: Iterable[Finding]) -> list[Finding]:
    return list({each.signal.name: each for each in sorted(findings, key=lambda each: each.strength)}.values())


@cache
def scorer(name: str) -> Scorer:
    return Scorer(**json.loads(files("clinray.auditing").joinpath("weights.json").read_text())[name])


def default_threshold(checked: bool) -> float:
    return scorer(CHECKED if checked else RULES_ALONE).threshold


def severity(evidence: Evidence, reason: str) -> str:
    """High for a drug, an allergy, a code status or a side; medium for any other concept or difference; or low."""
    clause = evidence.clause
    directive = allergens_in(clause) or denies_allergy(clause) or stated_in(evidence.history, clause.start, clause.end)
    if directive or reason == "laterality" or clause.of_kind(DRUG, DRUG_CLASS):
        return HIGH
    return MEDIUM if clause.mentions or reason != UNSUPPORTED else LOW
