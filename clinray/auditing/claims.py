"""A chart's tokens as things that can be claimed and compared, and how alike two places' surroundings are."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from clinray.provenance.cascade.shortlist import Shortlists
from clinray.text.clinical.context import CUE, PERHAPS_RELATIVE, RELATIVE, read_context
from clinray.text.clinical.medical import DIAGNOSIS, LEFT, RIGHT, SIDE, medical_kind
from clinray.text.clinical.quantities import HINTED, is_dose, read_quantities
from clinray.text.segment.layout import CAPITAL, NUMBER, SLASH, SPACE, STOP
from clinray.text.segment.sections import FAMILY_HISTORY
from clinray.text.segment.sentences import Prose

# These go with the bits of `medical`. NAMED: taken for a drug by its dose.
CONTENT, QUANTITY, NAMED = (1 << i for i in range(8, 11))
_WINDOW = 7  # tokens on each side that make a place's surroundings
_SLIP = 2  # tokens by which a neighbour may have moved
_MINOR = 0.3  # the weight of a function word or another quantity among them


class Claims(NamedTuple):
    keys: np.ndarray  # int64[T], equal for words that mean the same
    kinds: np.ndarray  # int64[T], the bits above
    states: np.ndarray  # int64[T], the bits of `context`
    sentence_of: np.ndarray  # int64[T]
    bounds: np.ndarray  # int64[S + 1]
    terms: np.ndarray  # int32[terms of all sentences], in which a short form is spelled out
    term_bounds: np.ndarray  # int32[S + 1]
    quantities: np.ndarray  # QUANTITY[Q]
    quantity_bounds: np.ndarray  # int64[S + 1], into quantities


def read_claims(prose: Prose, shortlists: Shortlists) -> Claims:
    words, ids = prose.tokens.words, prose.tokens.ids
    kinds = np.fromiter(map(medical_kind, words), np.int64, len(words))
    letters = np.zeros(len(words), np.int64)
    for letter, side in (("l", LEFT), ("r", RIGHT)):
        letters[[words.index(letter)] if letter in words else []] = side
    quantities, states = read_quantities(prose), read_context(prose)
    claims = Claims(
        keys=_keys(shortlists.word_terms)[ids],
        kinds=kinds[ids] | CONTENT * prose.content,
        states=states,
        sentence_of=prose.sentence_of,
        bounds=prose.bounds,
        terms=shortlists.bags.indices,
        term_bounds=shortlists.bags.indptr,
        quantities=quantities,
        quantity_bounds=np.searchsorted(quantities["start"], prose.bounds),
    )
    _refine(claims, prose.layout, letters[ids], prose.sections == FAMILY_HISTORY, prose.headings)
    return claims


def _keys(word_terms: sparse.csr_array) -> np.ndarray:
    """Each word's last term, which is the head of a phrase like "heart failure"; a function word is its own key."""
    keys, ends = -1 - np.arange(word_terms.shape[0]), word_terms.indptr[1:]
    has_terms = np.diff(word_terms.indptr) > 0
    keys[has_terms] = word_terms.indices[ends[has_terms] - 1]
    return keys


@njit(cache=True)
def _refine(claims: Claims, layout: np.ndarray, letters: np.ndarray, family: np.ndarray, headings: np.ndarray) -> None:
    kinds, states = claims.kinds, claims.states
    for quantity in claims.quantities:
        if quantity.form != HINTED:
            kinds[quantity.start : quantity.end] = QUANTITY
    for token in range(len(kinds)):
        if states[token] & CUE:
            kinds[token] &= QUANTITY
        elif (
            letters[token]
            and kinds[token] & CONTENT
            and layout[token] & (CAPITAL | SPACE | STOP | SLASH) == CAPITAL | SPACE
        ):
            kinds[token] |= letters[token]  # "L knee", but not "2 L"
    for quantity in claims.quantities:
        before = quantity.start - 1
        named = (
            before >= 0
            and claims.sentence_of[before] == claims.sentence_of[quantity.start]
            and kinds[before] == CONTENT
        )
        if named and is_dose(quantity) and not layout[before] & NUMBER:
            kinds[before] |= NAMED
    heading = -1
    for sentence in np.flatnonzero(family):
        if sentence == 0 or not family[sentence - 1]:
            heading = headings[sentence]
        for token in range(claims.bounds[sentence], claims.bounds[sentence + 1]):
            sure = headings[sentence] == heading and kinds[token] & DIAGNOSIS and not states[token] & PERHAPS_RELATIVE
            states[token] |= PERHAPS_RELATIVE | (RELATIVE if sure else 0)


@njit(cache=True)
def likeness(claims: Claims, start: int, end: int, source_start: int, source_end: int) -> tuple[float, float]:
    """How alike the surroundings of the tokens `start:end` are to those of the source's, each from 0 to 1.

    The first share counts neighbours that stand in the same places, and half for those elsewhere in the sentence. The
    second counts content words wherever they stand. Nearer neighbours weigh more, and cues and sides nothing.
    """
    keys, kinds, bounds = claims.keys, claims.kinds, claims.bounds
    ours, theirs = claims.sentence_of[start], claims.sentence_of[source_start]
    states, terms = claims.states, claims.terms[claims.term_bounds[theirs] : claims.term_bounds[theirs + 1]]
    placed = total = shared = content = 0.0
    for step in (-1, 1):
        for distance in range(1, _WINDOW + 1):
            token = (start - distance) if step < 0 else (end - 1 + distance)
            if not bounds[ours] <= token < bounds[ours + 1]:
                break
            if states[token] & CUE or kinds[token] & SIDE:
                continue
            credit = 0.0
            for term in terms:
                credit = 0.5 if term == keys[token] and kinds[token] & CONTENT else credit
            for other in range(bounds[theirs], bounds[theirs + 1]):
                if keys[other] == keys[token] and not source_start <= other < source_end:
                    away = (source_start - other) if step < 0 else (other - source_end + 1)
                    moved = abs(away - distance)
                    credit = max(credit, 1 - 0.1 * moved if away > 0 and moved <= _SLIP else 0.5)
            weight = (1.0 if kinds[token] & CONTENT else _MINOR) / distance**0.5
            placed, total = placed + weight * credit, total + weight
            if kinds[token] & CONTENT:
                shared, content = shared + weight * (credit > 0), content + weight
    return (placed / total if total else 0.0), (shared / content if content else 1.0)
