"""One rule to a file. Each takes a claim's `Evidence`, and yields findings for the scorer to weigh."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding
from clinray.auditing.rules import (
    certainty,
    dates,
    destination,
    directives,
    dropped_denial,
    medications,
    negation,
    numbers,
    opposites,
    results,
    sides,
    superseded,
    terms,
    trends,
    unsupported,
)


class Rule(NamedTuple):
    check: Callable[[Evidence], Iterator[Finding]]
    on_copies: bool = False  # Copied text can be wrong only by being out of date.


RULES = (
    Rule(medications.check, on_copies=True),
    Rule(directives.check, on_copies=True),
    Rule(superseded.check, on_copies=True),
    Rule(results.check, on_copies=True),
    Rule(numbers.check),
    Rule(trends.check),
    Rule(dates.check),
    Rule(destination.check),
    Rule(sides.check),
    Rule(terms.check),
    Rule(opposites.check),
    Rule(negation.check),
    Rule(dropped_denial.check),
    Rule(certainty.check),
    Rule(unsupported.check),
)


def apply_rules(evidence: Evidence) -> list[Finding]:
    return [finding for rule in RULES if rule.on_copies or not evidence.copied for finding in rule.check(evidence)]
