"""A word for its opposite, or L4 for L5, between the same neighbours."""

import re
from collections import defaultdict
from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.context import DENIED, perhaps
from clinray.text.clinical.lexicon import Lexicon

OPPOSITE = Signal("opposite", "term", 4)
PREFIXED = Signal("opposite_prefix", "negation", 4)
LEVEL = Signal("level_differs", "number", 4)
_PREFIXES = ("un", "non", "a", "ab", "in", "ir", "im", "dis")
_FIGURES = re.compile(r"\d+")
_CLOSE = 0.4  # of the claim's weight


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, close = evidence.clause, [each for each in evidence.candidates[:3] if evidence.share(each) >= _CLOSE]
    for ours in clause.words if close else ():
        if not ours.terms or any(
            _beside_the_same(clause, ours, each, ours.terms[-1])
            for each in evidence.candidates
            if ours.terms[-1] in each.keys
        ):
            continue
        for passage in close:
            for theirs in passage.words:
                if (
                    theirs.terms
                    and theirs.terms[-1] not in evidence.claim.sentence.keys
                    and (signal := _opposed(evidence.lexicon, ours, theirs))
                    and _beside_the_same(clause, ours, passage, theirs.terms[-1])
                ):
                    yield signal.at(ours, theirs)


def _opposed(lexicon: Lexicon, ours: Word, theirs: Word) -> Signal | None:
    if (ours.states ^ theirs.states) & perhaps(DENIED):
        return None
    if theirs.terms[-1] in lexicon.compiled(_opposites).get(ours.terms[-1], ()):
        return OPPOSITE
    short, long = sorted((ours.text, theirs.text), key=len)
    if len(short) > 4 and long.endswith(short) and long.removesuffix(short) in _PREFIXES:
        return PREFIXED
    if (
        ours.text[0].isalpha()
        and not ours.text.isalpha()
        and _FIGURES.sub("0", ours.text) == _FIGURES.sub("0", theirs.text)
    ):
        return LEVEL
    return None


def _opposites(lexicon: Lexicon) -> dict[str, set[str]]:
    found = defaultdict(set)
    for first, second, *_ in (map(lexicon.stem, pair.split()) for pair in lexicon.lists("audit")["opposites"]):
        found[first].add(second)
        found[second].add(first)
    return found


def _beside_the_same(clause: Passage, ours: Word, passage: Passage, term: str) -> bool:
    around = _neighbours(clause, ours)
    return any(not around or around & _neighbours(passage, word) for word in passage.words if term in word.terms)


def _neighbours(passage: Passage, word: Word) -> set[str]:
    return {
        term for other in passage.between(word.token - 3, word.token + 4) if other is not word for term in other.terms
    }
