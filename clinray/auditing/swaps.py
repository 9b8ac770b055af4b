"""What it means that a near copy has other words than its source."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from clinray.auditing.claims import CONTENT, NAMED, QUANTITY, Claims
from clinray.auditing.differences import CERTAINTY, NEGATION, NUMBER, TERM
from clinray.provenance.cascade.shortlist import Shortlists
from clinray.text.clinical.context import DENIES, DOUBTS, PERHAPS_DENIED
from clinray.text.clinical.medical import DIAGNOSIS, DRUG, alike_terms
from clinray.text.clinical.stems import terms_of
from clinray.text.segment.sentences import Prose
from clinray.text.word_lists import read_lists

_OPPOSITE_PREFIXES = ("un", "non", "a", "ab", "in", "ir", "im", "dis")
SYNONYM = -1  # in place of a reason
_CLOSE = 0.7  # share of a statement's terms
_LISTING = {"or", "nor", "denies", "denied", "without"}  # "No A, no B" can become "denies A or B".


def swap_reason(prose: Prose, claims: Claims, ours: range, theirs: range) -> int | None:
    """Why it matters that a statement has these words where its source has those, or None if that cannot be told."""
    said, charted = ([prose.tokens.words[prose.tokens.ids[token]] for token in side] for side in (ours, theirs))
    terms, source_terms = ({term for word in side for term in terms_of(word)} for side in (said, charted))
    if (
        terms <= source_terms
        or source_terms <= terms
        or any(terms & group and source_terms & group for group in alike_terms())
    ):
        return SYNONYM
    for short, long in ((said, charted), (charted, said)):
        if "".join(short) in ("".join(long), "".join(word[0] for word in long)):
            return SYNONYM
        if any(long[0] == prefix + short[0] for prefix in _OPPOSITE_PREFIXES):
            same_state = not (claims.states[ours[0]] ^ claims.states[theirs[0]]) & PERHAPS_DENIED
            return NEGATION if same_state else None
    if len(said) == len(charted) == 1 and re.sub(r"\d+", "0", said[0]) == re.sub(r"\d+", "0", charted[0]):
        return NUMBER  # L4 for L5
    kinds = [int(np.bitwise_or.reduce(claims.kinds[side.start : side.stop])) for side in (ours, theirs)]
    opposites = (set(pair.split()) for pair in read_lists("clinical")["opposites"])
    if any({*said, *charted} == pair for pair in opposites):
        return TERM
    # Unless both words are medical, one word in common around them is chance.
    content = np.count_nonzero(claims.kinds[slice(*prose.tokens_of(prose.sentence_of[ours[0]]))] & (CONTENT | QUANTITY))
    one_is_medical = (kinds[0] | kinds[1]) & (DRUG | DIAGNOSIS) and content > len(ours) + 1
    if one_is_medical or kinds[0] & kinds[1] & (DRUG | DIAGNOSIS | NAMED):
        return TERM if Levenshtein.distance("".join(said), "".join(charted)) > 1 else SYNONYM
    return None


def confusions(prose: Prose, first: int, sources: np.ndarray) -> Iterator[tuple[int, int]]:
    """The token of a word like STEMI that the chart never has, and that of its like, NSTEMI, in a source."""
    words, ids, charted = prose.tokens.words, prose.tokens.ids, prose.bounds[first]
    listed = {word: number for number, word in enumerate(words) if word in _confusable()}
    for word, number in listed.items():
        tokens, rivals = np.flatnonzero(ids == number), [listed.get(other, -1) for other in _confusable()[word]]
        for token in tokens.tolist() if len(tokens) and tokens[0] >= charted else ():
            against = np.isin(prose.sentence_of[:charted], sources[prose.sentence_of[token] - first])
            for rival in np.flatnonzero(against & np.isin(ids[:charted], rivals))[:1].tolist():
                yield token, rival


@cache
def _confusable() -> dict[str, list[str]]:
    groups = [group.split() for group in read_lists("clinical")["confusable"]]
    return {word: group for group in groups for word in group}


def cue_changes(prose: Prose, claims: Claims, shortlists: Shortlists) -> Iterator[tuple[int, int, int]]:
    """Reason, statement and source, where the two differ in nothing but a denial or a doubt.

    This catches what the cues' reach leaves open, such as one "no" dropped from a list of several.
    """
    first = len(shortlists.earliest)
    for reason, cue in ((NEGATION, DENIES), (CERTAINTY, DOUBTS)):
        counts = np.diff(np.concatenate([[0], np.cumsum(claims.states & cue != 0)])[prose.bounds])
        surplus = counts[shortlists.candidates] - counts[first:, None]  # [statements, shortlist]
        close = shortlists.overlap >= _CLOSE
        differs = surplus != 0 if reason == NEGATION else surplus > 0
        for statement in np.flatnonzero((close & differs).any(1) & ~(close & ~differs).any(1)).tolist():
            source = int(shortlists.candidates[statement, close[statement].argmax()])
            fewer, more = sorted((first + statement, source), key=counts.__getitem__)
            (few, plain), (many, cued) = (_content(prose, claims, sentence) for sentence in (fewer, more))
            same = few == many or (len(many) > 2 and Indel.distance(few, many) == 1 and len(few) > len(many))
            if same and not (plain - cued) & _LISTING:
                yield reason, first + statement, source


def _content(prose: Prose, claims: Claims, sentence: int) -> tuple[list[int], set[str]]:
    """The keys of a sentence's content, in order, and all its words."""
    tokens = slice(*prose.tokens_of(sentence))
    keys = claims.keys[tokens][claims.kinds[tokens] & (CONTENT | QUANTITY) != 0]
    return keys.tolist(), {prose.tokens.words[word] for word in prose.ids(sentence)}
