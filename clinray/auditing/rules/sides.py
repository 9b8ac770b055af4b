"""Left, right or both for another of them."""

from collections.abc import Iterator

import numpy as np

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.clauses import AND, OR
from clinray.text.segment.layout import COMMA

OTHER_SIDE = Signal("side_differs", "laterality", 4.5)
LIKELIER_SIDE = Signal("side_perhaps_differs", "laterality", 2.5)
_SITE = 4  # words after a side that say what it is the side of
_MARGIN = 0.2


def check(evidence: Evidence) -> Iterator[Finding]:
    sides = evidence.lexicon.stems("audit", "sides")
    for ours in _sides(evidence.clause, sides):
        site, support, best, rival = _site(evidence.clause, ours), 0.0, 0.0, None
        others = {word.terms for word in _sides(evidence.clause, sides) if _site(evidence.clause, word) == site}
        for passage in evidence.candidates:
            for theirs in _sides(passage, sides):
                shared = len(site & _site(passage, theirs)) / max(len(site), 1)
                likeness = shared + evidence.share(passage) if shared or evidence.share(passage) > 0.5 else 0.0
                if theirs.terms == ours.terms:
                    support = max(support, likeness)
                elif likeness > best and theirs.terms not in others:
                    best, rival = likeness, theirs
        if rival and best > support + _MARGIN:
            both = "bilateral" in (ours.text, rival.text)
            yield (LIKELIER_SIDE if both or support > best / 2 else OTHER_SIDE).at(
                ours, rival, strength=_outnumbered(evidence, ours, rival, site)
            )


def _outnumbered(evidence: Evidence, ours: Word, rival: Word, site: set[str]) -> float:
    """1 if the chart never gives this site the claim's side, and less the more often that it does."""
    history = evidence.history
    about = np.concatenate([np.empty(0, np.int64), *map(history.sentences, site)])
    same, other = (np.isin(history.sentences(word.terms[0]), about).sum() for word in (ours, rival))
    return float(min(1, 1.5 * (other + 1) / (same + other + 1)))


def _sides(passage: Passage, sides: frozenset[str]) -> list[Word]:
    """Not the "left" of "left the ward" or "left in place"."""
    found = [word for word in passage.words if word.terms and word.terms[0] in sides]
    return [
        word
        for word in found
        if word.token + 1 == passage.end
        or passage[word.token + 1].terms
        or passage[word.token + 1].roles & (AND | OR)
        or passage[max(word.token - 1, passage.start)].text == "the"
    ]


def _site(passage: Passage, side: Word) -> set[str]:
    terms = set[str]()
    for word in passage.between(side.token + 1, side.token + 1 + _SITE) if not side.layout & COMMA else ():
        if not word.terms:
            break
        terms.update(word.terms)
        if word.layout & COMMA:
            break
    return terms or {term for word in passage.between(side.token - _SITE, side.token) for term in word.terms}
