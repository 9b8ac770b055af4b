"""What a checker's answers on a claim come to, as findings."""

import math

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import NOWHERE, UNSUPPORTED, Finding, Signal

UNCONFIRMED = Signal("not_entailed", UNSUPPORTED, 1.5)
UNCONFIRMED_CLOSE = Signal("not_entailed_by_closest", UNSUPPORTED, 0.5)
CONTRADICTED = Signal("contradicted", "contradicted", 1)
CONTRADICTED_CLOSE = Signal("contradicted_by_closest", "contradicted", 1)
SURELY_CONTRADICTED = Signal("more_likely_contradicted", "contradicted", 1)
_SURE, _SUREST = 5, 8  # log-odds; a checker that is surer than the second is not more often right


def verdict_findings(evidence: Evidence, close: np.ndarray, whole: np.ndarray) -> list[Finding]:
    """`close` and `whole` are the chances of supported and contradicted, on the closest evidence and on all of it."""
    nearest = evidence.cover[0] if evidence.cover else NOWHERE
    missing = [
        part.word.token
        for part in evidence.parts
        if part.word.telling and all(each.keys.isdisjoint(part.keys) for each in evidence.cover)
    ]
    words = range(missing[0], missing[-1] + 1) if missing else evidence.clause
    chances = {
        UNCONFIRMED: 1 - whole[0],
        UNCONFIRMED_CLOSE: 1 - close[0],
        CONTRADICTED: whole[1],
        CONTRADICTED_CLOSE: close[1],
    }
    strengths = {signal: _strength(chance) for signal, chance in chances.items()}
    strengths[SURELY_CONTRADICTED] = max(strengths[CONTRADICTED] - 1, 0)
    return [signal.at(words, nearest, strength=strength) for signal, strength in strengths.items()]


def _strength(chance: float) -> float:
    """From 0 for a sure no, through 1 for even odds, to 2 or more for a sure yes."""
    odds = max(chance, 1e-9) / max(1 - chance, 1e-9)
    return 1 + min(max(math.log(odds), -_SURE), _SUREST) / _SURE
