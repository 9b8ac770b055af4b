"""A word for its opposite, or L4 for L5, between the same neighbours."""

import re
from collections.abc import Iterator
from functools import lru_cache

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import Finding, Signal
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.context import DENIED, perhaps
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.stems import opposite_stems

OPPOSITE = Signal("opposite", "term", 4)
PREFIXED = Signal("opposite_prefix", "negation", 4)
LEVEL = Signal("level_differs", "number", 4)
_PREFIXES = ("un", "non", "a", "ab", "in", "ir", "im", "dis")
_SHORTEST = 5  # letters after a prefix
_FIGURES = re.compile(r"\d+")
_CLOSE = 0.3  # of the claim's weight


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, close = evidence.clause, [each for each in evidence.candidates[:3] if evidence.share(each) >= _CLOSE]
    for ours in clause.words:
        for passage in close if ours.terms else ():
            for signal, theirs in () if ours.terms[-1] in passage.keys else _opposed(evidence.lexicon, ours, passage):
                if (
                    theirs.terms[-1] not in evidence.claim.sentence.keys
                    and _beside_the_same(clause, ours, passage, theirs.terms[-1])
                    and not any(_beside_the_same(clause, ours, each, ours.terms[-1]) for each in evidence.candidates)
                ):
                    yield signal.at(ours, theirs)


def _opposed(lexicon: Lexicon, ours: Word, passage: Passage) -> Iterator[tuple[Signal, Word]]:
    listed, prefixed = lexicon.compiled(opposite_stems).get(ours.terms[-1], set()), _prefixed(ours.text)
    level = ours.text[0].isalpha() and not ours.text.isalpha() and _FIGURES.sub("0", ours.text)
    if level or passage.has(prefixed) or not listed.isdisjoint(passage.keys):
        for theirs in passage.words:
            if theirs.terms and not (ours.states ^ theirs.states) & perhaps(DENIED):
                if theirs.terms[-1] in listed or theirs.text in prefixed:
                    yield OPPOSITE if theirs.terms[-1] in listed else PREFIXED, theirs
                elif level == _FIGURES.sub("0", theirs.text):
                    yield LEVEL, theirs


@lru_cache(maxsize=50_000)
def _prefixed(word: str) -> frozenset[str]:
    """The word with a prefix that denies it, or without its own."""
    added = [prefix + word for prefix in _PREFIXES if len(word) >= _SHORTEST]
    return frozenset(
        added + [word.removeprefix(prefix) for prefix in _PREFIXES if len(word) - len(prefix) >= _SHORTEST]
    ) - {word}


def _beside_the_same(clause: Passage, ours: Word, passage: Passage, term: str) -> bool:
    around = _neighbours(clause, ours)
    return any(not around or around & _neighbours(passage, word) for word in passage.words if term in word.terms)


def _neighbours(passage: Passage, word: Word) -> set[str]:
    return {
        term for other in passage.between(word.token - 3, word.token + 4) if other is not word for term in other.terms
    }
