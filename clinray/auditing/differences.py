"""Where a statement and a source sentence say different things in the same surroundings.

Each check has the same three steps. Find the rival: the place in the statement's sources that is most like it and
differs. Ask that it be alike enough. Then drop it if any place in the whole chart supports the statement.
"""

import numpy as np
from numba import njit

from clinray.auditing.claims import CONTENT, NAMED, QUANTITY, Claims, likeness
from clinray.text.clinical.context import DENIED, HEDGED, PERHAPS_DENIED, PERHAPS_HEDGED, PERHAPS_RELATIVE, RELATIVE
from clinray.text.clinical.medical import BOTH_SIDES, DIAGNOSIS, DRUG, SIDE
from clinray.text.clinical.quantities import FIGURES, HINTED, Quantity, comparable, equal
from clinray.text.segment.tokens import int64

REASONS = ("number", "negation", "laterality", "certainty", "term", "superseded", "unsupported")
NUMBER, NEGATION, LATERALITY, CERTAINTY, TERM, SUPERSEDED, UNSUPPORTED = range(7)

_RELATED, _ALIKE, _SAME = 0.3, 0.45, 0.85  # likeness of a loose paraphrase's surroundings, a close one's, and a copy's
_SUPPORTS, _SUPPORTS_NUMBER = 0.7, 0.4  # share of nearby words
_MARGIN = 0.15  # by which a rival must beat a support in its own sentence
_LONGEST_TERM = 3  # words
_DOUBTED = HEDGED | RELATIVE


@njit(cache=True)
def find_differences(claims: Claims, first: int, sources: np.ndarray, support_ends: int) -> list:
    """Rows of reason, the statement's tokens and the source's, for the statements from sentence `first` on.

    `sources` is int64[statements, n], padded with -1. The tokens before `support_ends` are the chart's.
    """
    found = [(0, 0, 0, 0, 0)][:0]  # An empty list has to be given its type.
    for statement in range(len(sources)):
        sentence, against = first + statement, sources[statement][sources[statement] >= 0]
        for quantity in range(claims.quantity_bounds[sentence], claims.quantity_bounds[sentence + 1]):
            _check_quantity(claims, claims.quantities[quantity], against, first, found)
        for token in range(claims.bounds[sentence], claims.bounds[sentence + 1]):
            if claims.kinds[token] & SIDE:
                _check_word(claims, token, against, support_ends, int64(LATERALITY), found)
            elif claims.kinds[token] & CONTENT:
                _check_word(claims, token, against, support_ends, int64(NEGATION), found)
                if not claims.states[token] & (PERHAPS_HEDGED | PERHAPS_RELATIVE | PERHAPS_DENIED):
                    _check_word(claims, token, against, support_ends, int64(CERTAINTY), found)
        for source in against:
            _check_terms(claims, sentence, source, support_ends, found)
    return found


@njit(cache=True)
def _acquits(claims: Claims, span: tuple, support: tuple, rival: int, rival_likeness: tuple, enough: float) -> bool:
    """Whether a place that agrees with the statement is about the same thing, and not only the same word."""
    placed, shared = likeness(claims, span[0], span[1], support[0], support[1])
    if placed + min(_MARGIN, 1.04 - rival_likeness[0]) >= rival_likeness[0]:
        return True
    if claims.sentence_of[support[0]] == claims.sentence_of[rival]:
        return rival_likeness[0] < _SAME
    return shared >= min(enough, rival_likeness[1]) and placed > 0


@njit(cache=True)
def _check_quantity(claims: Claims, ours: Quantity, against: np.ndarray, first: int, found: list) -> None:
    best, rival = (0.0, 0.0), -1
    for source in against:
        for index in range(claims.quantity_bounds[source], claims.quantity_bounds[source + 1]):
            theirs = claims.quantities[index]
            if not equal(ours, theirs) and (theirs.form != HINTED or ours.form == HINTED):
                alike = likeness(claims, ours.start, ours.end, theirs.start, theirs.end)
                plain = comparable(ours, theirs) and ours.form != HINTED
                needed = _SAME if not plain else _RELATED if ours.form == FIGURES else _ALIKE
                if alike[0] > best[0] and alike[0] >= needed:
                    best, rival = alike, index
    if rival < 0:
        return
    theirs = claims.quantities[rival]
    # A number is seldom the same by chance, so against a reworded rival it needs little in common with its support.
    enough = _SUPPORTS_NUMBER if best[0] >= _SAME else 0.0
    for other in claims.quantities[: claims.quantity_bounds[first]]:
        span, support = (ours.start, ours.end), (other.start, other.end)
        if equal(ours, other) and (best[0] < _ALIKE or _acquits(claims, span, support, theirs.start, best, enough)):
            return
    found.append((NUMBER, ours.start, ours.end, theirs.start, theirs.end))


@njit(cache=True)
def _compare(claims: Claims, token: int, other: int, reason: int) -> int:
    """1 if the source's token agrees, -1 if it surely does not, -2 if it may not, and 0 if it is beside the point."""
    ours, theirs = claims.states[token], claims.states[other]
    if reason == LATERALITY:
        sides = claims.kinds[token] & SIDE, claims.kinds[other] & SIDE
        return 1 if sides[0] == sides[1] else -2 if (sides[0] | sides[1]) & BOTH_SIDES else -1
    if not claims.kinds[other] & CONTENT:
        return 0
    if reason == CERTAINTY:
        return -1 if theirs & _DOUBTED else 0 if theirs & PERHAPS_DENIED else 1
    if (ours ^ theirs) & DENIED:
        return 1 if ours & theirs & PERHAPS_DENIED else -1
    return 1


@njit(cache=True)
def _check_word(claims: Claims, token: int, against: np.ndarray, support_ends: int, reason: int, found: list) -> None:
    best, rival = (0.0, 0.0), -1
    # Reaching into `claims` costs more than the comparisons do, so the loops first rule out what they can without it.
    sentence, keys, kinds, sided = claims.sentence_of[token], claims.keys, claims.kinds, reason == LATERALITY
    for source in against:
        for other in range(claims.bounds[source], claims.bounds[source + 1]):
            if not (kinds[other] & SIDE if sided else keys[other] == keys[token]):
                continue
            verdict = _compare(claims, token, other, reason)
            if verdict < 0:
                alike = likeness(claims, token, token + 1, other, other + 1)
                if reason != LATERALITY and alike[1] == 1:  # Nothing else is said of it that the source does not say.
                    alike = (max(alike[0], _ALIKE), 1.0)
                # Where both sentences deny something, they may only have hung the denial on different words.
                doubtful = verdict == -2 or (
                    reason == NEGATION and _denies(claims, sentence) and _denies(claims, source)
                )
                if alike[0] > best[0] and alike[0] >= (_SAME if doubtful else _ALIKE):
                    best, rival = alike, other
    if rival < 0:
        return
    for other in range(support_ends):
        if not (kinds[other] & SIDE if sided else keys[other] == keys[token]):
            continue
        agrees = _compare(claims, token, other, reason) > 0
        if agrees and _acquits(claims, (token, token + 1), (other, other + 1), rival, best, _SUPPORTS):
            return
    found.append((reason, token, token + 1, rival, rival + 1))


@njit(cache=True)
def _denies(claims: Claims, sentence: int) -> bool:
    return bool((claims.states[claims.bounds[sentence] : claims.bounds[sentence + 1]] & DENIED).any())


@njit(cache=True)
def _unshared(claims: Claims, sentence: int, other: int) -> list:
    """The stretches of a sentence's content words that the other sentence lacks, with their kinds."""
    stretches, keys = [(0, 0, 0)][:0], claims.keys[claims.bounds[other] : claims.bounds[other + 1]]
    for token in range(claims.bounds[sentence], claims.bounds[sentence + 1]):
        kind = claims.kinds[token]
        if kind & CONTENT and not kind & (SIDE | QUANTITY) and claims.keys[token] not in keys:
            start = token
            if stretches and stretches[-1][1] == token:
                start, _, before = stretches.pop()
                kind |= before
            stretches.append((start, token + 1, kind))
    return stretches


@njit(cache=True)
def _check_terms(claims: Claims, sentence: int, source: int, support_ends: int, found: list) -> None:
    ours = _unshared(claims, sentence, source)
    theirs = _unshared(claims, source, sentence) if ours else ours
    for start, end, kind in ours:
        best, rival = (0.0, 0.0), (-1, -1)
        for source_start, source_end, source_kind in theirs:
            both = kind & source_kind & (DRUG | DIAGNOSIS | NAMED)
            longest = max(end - start, source_end - source_start)
            if longest <= (_LONGEST_TERM + (both != 0) if (kind | source_kind) & (DRUG | DIAGNOSIS | NAMED) else 1):
                alike = likeness(claims, start, end, source_start, source_end)
                if alike[0] > best[0] and alike[0] >= (_ALIKE if both else _SAME):
                    best, rival = alike, (source_start, source_end)
        if rival[0] >= 0 and not _term_supported(claims, start, end, kind, rival[0], best, support_ends):
            found.append((TERM, start, end, rival[0], rival[1]))


@njit(cache=True)
def _term_supported(claims: Claims, start: int, end: int, kind: int, rival: int, alike: tuple, ends: int) -> bool:
    head, keys = end - 1, claims.keys
    while kind & (DRUG | DIAGNOSIS) and not claims.kinds[head] & (DRUG | DIAGNOSIS):
        head -= 1
    for other in range(ends):
        span, support = (head, head + 1), (other, other + 1)
        if keys[other] == keys[head] and _acquits(claims, span, support, rival, alike, _SUPPORTS):
            return True
    return False
