"""Whether each word is denied, hedged or said of a relative, after ConText (Harkema et al. 2009).

A cue's reach is never certain, so each state has two grades: sure, for the words that the cue plainly governs, and
perhaps, for the rest of its clause. Two texts disagree only where one is sure and the other not even perhaps.
"""

from functools import cache

import numpy as np
from numba import njit

from clinray.text.segment.layout import BRACKET, COLON, COMMA, QUESTION, SEMICOLON, SPACE
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sentences import Prose
from clinray.text.segment.tokens import int64
from clinray.text.word_lists import among, read_lists

DENIED, PERHAPS_DENIED, HEDGED, PERHAPS_HEDGED, RELATIVE, PERHAPS_RELATIVE, CUE = (1 << i for i in range(7))
DENIES, DOUBTS = 1 << 7, 1 << 8  # on the first token of a cue

_CUES = (
    *("denial", "not", "denial_after", "denial_either_side", "denial_of_next", "denial_within"),
    *("hedge", "hedge_after", "weak_hedge", "family", "relative", "turn", "harmless"),
)
_DENIAL, _NOT, _AFTER, _EITHER, _NEXT, _WITHIN, _HEDGE, _HEDGE_AFTER, _WEAK, _FAMILY, _KIN, _TURN = range(1, 13)
_REACH = 4  # content words that a cue surely governs, and so the longest item of a list that it governs


@cache
def _cues() -> Phrases:
    lists = read_lists("context")
    return Phrases((phrase, label) for label, name in enumerate(_CUES, 1) for phrase in lists[name])


def read_context(prose: Prose) -> np.ndarray:
    """Each token's states, int64[T]. A sure state includes its `PERHAPS_`."""
    words, ids = prose.tokens.words, prose.tokens.ids
    joins = among(words, frozenset(("or", "and")))[ids]
    has = among(words, frozenset(read_lists("context")["relative_has"]))[ids]
    asides = among(words, frozenset(("with", "and")))[ids]
    return _read(*_cues().find(prose), prose.bounds, (prose.layout, prose.content, joins, asides), has)


@njit(cache=True)
def _forwards(states: np.ndarray, start: int, end: int, cues: np.ndarray, text: tuple, sure: int, lists: int) -> None:
    layout, content, joins, asides = text
    words = 0  # since the cue, or since the last item of a list
    for token in range(start, end):
        if (cues[token] == _TURN and (words or token > start + 1)) or (token > start and layout[token - 1] & SEMICOLON):
            break
        if token > start and (joins[token] or layout[token - 1] & COMMA):
            words = 0 if lists and words <= _REACH else _REACH + 1
        elif words and (asides[token] or layout[token - 1] & (COLON | BRACKET)):
            words = _REACH + 1
        words += content[token]
        states[token] |= sure << 1 | (sure if words <= _REACH or sure == RELATIVE else 0)


@njit(cache=True)
def _backwards(states: np.ndarray, start: int, cue: int, cues: np.ndarray, text: tuple, state: int, reach: int) -> None:
    layout, content, _, asides = text
    words = 0
    for token in range(cue - 1, start - 1, -1):
        if layout[token] & SEMICOLON or (not reach and (layout[token] & COMMA or asides[token])):
            break
        words += content[token] + _REACH * (layout[token] & COMMA != 0)
        states[token] |= state << 1 | (state if 0 < words <= reach else 0)
        if cues[token] == _TURN:
            break


@njit(cache=True)
def _read(cues: np.ndarray, lengths: np.ndarray, bounds: np.ndarray, text: tuple, has: np.ndarray) -> np.ndarray:
    layout, states = text[0], np.zeros(len(cues), np.int64)
    none, yes, no = int64(0), int64(1), int64(0)
    denied, hedged, relative = int64(DENIED), int64(HEDGED), int64(RELATIVE)
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        for token in range(start, end):
            cue, after = cues[token], token + lengths[token]
            if layout[token] & QUESTION:
                states[start:end] |= PERHAPS_HEDGED
                states[token] |= HEDGED if layout[token] & SPACE or token + 1 == end else 0
            if not cue or cue >= _TURN:
                continue
            closed = after == end or layout[after - 1] & (COMMA | SEMICOLON) != 0
            states[token] |= DENIES if cue <= _WITHIN else DOUBTS if cue not in (_WEAK, _KIN) else 0
            if cue != _WITHIN:
                states[token:after] |= CUE
            if cue == _WITHIN:
                states[token] |= DENIED
                states[token : min(after + (0 if closed or text[3][after] else _REACH), end)] |= PERHAPS_DENIED
                _backwards(states, start, token, cues, text, denied, none)
            elif cue == _NEXT or (cue == _EITHER and not closed and text[1][after]):
                states[after : min(after + 1, end)] |= DENIED | PERHAPS_DENIED
                states[after : min(after + _REACH, end)] |= PERHAPS_DENIED
            elif cue in (_AFTER, _EITHER) or (cue == _DENIAL and closed):
                _backwards(states, start, token, cues, text, denied, int64(_REACH))
                states[after:end] |= 0 if closed else PERHAPS_DENIED
            elif cue in (_DENIAL, _NOT):
                _forwards(states, after, end, cues, text, denied, yes)
                _backwards(states, start, token, cues, text, denied, none)
            elif cue in (_HEDGE, _HEDGE_AFTER, _WEAK):
                states[start:end] |= PERHAPS_HEDGED
                if cue == _HEDGE_AFTER or (cue == _HEDGE and closed):
                    _backwards(states, start, token, cues, text, hedged, int64(_REACH))
                elif cue == _HEDGE:
                    _forwards(states, after, end, cues, text, hedged, no)
            else:
                states[start:end] |= PERHAPS_RELATIVE
                if cue == _FAMILY or layout[token] & COLON or has[after : min(after + 2, end)].any():
                    states[token] |= DOUBTS
                    _forwards(states, after, end, cues, text, relative, yes)
                elif closed and token >= start + 2 and not text[1][token - 1] and not text[1][token - 2]:
                    _backwards(states, start, token, cues, text, relative, int64(_REACH))  # "stroke in his father"
    return states
