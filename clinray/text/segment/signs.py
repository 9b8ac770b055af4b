"""The marks beside a token that change what it says: <0.01, -500, HIV+, ?pneumonia, and a box left empty."""

import numpy as np
from numba import njit

from clinray.text.segment.sentences import Prose

# Before the token. POINTED: the decimals of "T38.6", which the word before them cut off.
BELOW, ABOVE, PLUS, MINUS, QUERIED, UNTICKED, ARROW, POINTED = (1 << i for i in range(8))
# After it. DASH has white space on both sides, and HYPHEN on neither.
POSITIVE, NEGATIVE, DASH, HYPHEN = (1 << i for i in range(8, 12))
SIGNED = BELOW | ABOVE | PLUS | MINUS

_SPACE, _PLUS, _POINT, _LESS, _MORE, _QUESTION, _OPEN, _CLOSE, _BRACKET, _EQUALS = b" +.<>?[](="
_DASHES = tuple(map(ord, "-–—−"))
_AT_MOST, _AT_LEAST, _RIGHTWARDS, _EMPTY_BOX = map(ord, "≤≥→☐")


def read_signs(prose: Prose) -> np.ndarray:
    """Each token's bits, int32[T]."""
    margin = "\n" * 4  # so that every token has characters on both sides
    characters = np.frombuffer(margin.join(["", *prose.readable, ""]).encode("utf-32-le", "surrogatepass"), np.int32)
    edges = np.cumsum([len(margin), *(len(text) + len(margin) for text in prose.readable)])[:-1]
    shifts = np.repeat(edges, np.diff(prose.tokens.offsets))
    starts, ends = prose.tokens.starts + shifts, prose.tokens.ends + shifts
    return _read(characters, starts, ends)


@njit(cache=True)
def _is_word(code: int) -> bool:
    return 48 <= code <= 57 or 97 <= code | 32 <= 122


@njit(cache=True)
def _before(text: np.ndarray, start: int) -> int:
    touching = text[start - 1] != _SPACE
    at = start - 1 if touching else start - 2
    mark, previous, free = text[at], text[at - 1], not _is_word(text[at - 1])
    if mark == _EQUALS and previous in (_LESS, _MORE):
        mark, previous = previous, _SPACE
    if mark == _RIGHTWARDS or (mark == _MORE and (previous in _DASHES or previous == _EQUALS)):
        return ARROW
    if mark in (_LESS, _AT_MOST):
        return BELOW
    if mark in (_MORE, _AT_LEAST):
        return ABOVE
    if mark == _EMPTY_BOX or (mark == _CLOSE and previous == _SPACE and text[at - 2] == _OPEN):
        return UNTICKED
    if mark == _QUESTION and free:
        return QUERIED
    if touching and mark == _POINT and 48 <= previous <= 57:
        return POINTED
    if touching and free and mark == _PLUS:
        return PLUS
    return MINUS if touching and mark in _DASHES and previous in (_SPACE, _BRACKET) else 0


@njit(cache=True)
def _after(text: np.ndarray, end: int) -> int:
    mark, following = text[end], text[end + 1]
    if mark == _SPACE:
        return DASH if following in _DASHES and text[end + 2] in (_SPACE, _DASHES[0]) else 0
    if mark in _DASHES:
        return HYPHEN if _is_word(following) else 0 if following in (_MORE, _DASHES[0]) else NEGATIVE
    return POSITIVE if mark == _PLUS and not _is_word(following) else 0


@njit(cache=True)
def _read(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    signs = np.zeros(len(starts), np.int32)
    for token in range(len(starts)):  # The words that one short form stands for share its place.
        if token == 0 or starts[token] != starts[token - 1]:
            signs[token] |= _before(text, starts[token])
        if token + 1 == len(starts) or starts[token] != starts[token + 1]:
            signs[token] |= _after(text, ends[token])
    return signs
