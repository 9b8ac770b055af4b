"""What the tokens leave out: each token's case, and the punctuation and white space that follow it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from clinray.text.segment.tokens import Tokens, mask_end

# What stands between a token and the next.
STOP, COLON, COMMA, SEMICOLON, QUESTION, BRACKET, SLASH, PERCENT = (1 << i for i in range(8))
SPACE, WIDE, LINE, PARAGRAPH, BULLET, MASK, CLOSING = (1 << i for i in range(8, 15))  # CLOSING: of a bracket
# The token itself. POINT: a number with only a point before it, as in ".5". FULL: it ends a line on which the next word
# would not have fitted, so the break may be a wrap.
CAPITAL, UPPER, NUMBER, POINT, FULL = (1 << i for i in range(15, 20))

_WIDTHS = (30, 80, 130)  # Text is taken to be wrapped at 30 to 80 columns, and a line over 130 not at all.
_CLOSER, _OPENER, _DASH, _WIDE_STOP, _UPPER_CASE = (1 << i for i in range(20, 25))
_PUNCTUATION = np.strings.isupper(np.arange(0x10000, dtype=np.uint32).view("U1")) * np.int32(_UPPER_CASE)
for _characters, _meaning in {
    ".!": STOP,
    "?": STOP | QUESTION,
    "。！？।": _WIDE_STOP,
    ":：": COLON,
    ",，": COMMA,
    ";；": SEMICOLON,
    "([": BRACKET | _OPENER,
    ")]": BRACKET | CLOSING | _CLOSER,
    "\"'+": _OPENER | _CLOSER,
    "“‘$<>=~": _OPENER,
    "”’°": _CLOSER,
    "%": PERCENT | _CLOSER,
    "/": SLASH,
    "-*•#·–": _DASH,
    " \xa0\u2009\u202f": SPACE,
    "\t": SPACE | WIDE,
    "\n\r": SPACE | LINE,
}.items():
    _PUNCTUATION[[ord(character) for character in _characters]] = _meaning


@dataclass(frozen=True)
class Layout:
    bits: np.ndarray  # int32[T], those above
    opens: np.ndarray  # int32[T], where a sentence that starts with this token starts, with its bracket or quote
    closes: np.ndarray  # int32[T], where one that ends with it ends, with its full stop


def read_layout(texts: Sequence[str], tokens: Tokens) -> Layout:
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.int32)
    edges = np.cumsum([0, *map(len, texts)])
    found = Layout(np.zeros(len(tokens.ids), np.int32), tokens.starts.copy(), tokens.ends.copy())
    _read(characters, edges, tokens.offsets, found.bits, found.opens, found.closes, _PUNCTUATION)
    return found


@njit(cache=True)
def _gap(text: np.ndarray, at: int, end: int, punctuation: np.ndarray) -> tuple[int, int]:
    """The layout of `text[at:end]`, which holds no token, and the end of what belongs with the token before it."""
    layout, close, line_start, stopping = 0, at, False, False
    while at < end:
        code, after = text[at], at + 1
        meaning = punctuation[min(code, 0xFFFF)]
        if code == 91:  # [
            after = mask_end(text, at)
        if after > at + 1 or (code == 95 and after < end and text[after] == 95):  # __
            meaning = MASK
        elif code == 13 and after < end and text[after] == 10:
            after += 1
        if meaning & LINE and line_start:
            layout |= PARAGRAPH
        if meaning & SPACE and after < end and text[after] == 32 and code == 32:
            layout |= WIDE
        if meaning & _DASH and line_start:
            layout |= BULLET
        if (meaning & (STOP | _WIDE_STOP) and not layout & STOP) or (meaning & _CLOSER and close == at):
            close = after
        # A point ends a sentence only if white space, a comma or the text's end follows, so not in "p.o".
        stopping = stopping or meaning & STOP != 0
        if meaning & _WIDE_STOP or (stopping and (meaning & SPACE or after == len(text))):
            layout |= STOP
        if stopping and meaning & COMMA:
            stopping = False
            layout |= STOP if after == end or text[after] != 32 else 0  # not in "e.g., "
        layout |= meaning & (CAPITAL - 1) & ~STOP
        line_start = meaning & LINE != 0 or (line_start and meaning & SPACE != 0)
        at = after
    if stopping and end + 1 < len(text) and 65 <= text[end] <= 90 and 97 <= text[end + 1] <= 122:  # "pain.She"
        layout |= STOP
    return layout, close


@njit(cache=True)
def _mark_full_lines(layout: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    """Mark the lines that are nearly as long as the longest of their paragraph."""
    first = 0
    while first < len(layout):
        last, line, width = first, first, _WIDTHS[0]
        while last < len(layout) - 1 and not layout[last] & PARAGRAPH:
            if layout[last] & LINE:
                width, line = max(width, ends[last] - starts[line]), last + 1
            last += 1
        width, line = min(max(width, ends[last] - starts[line]), _WIDTHS[1]), first
        for token in range(first, last):
            if layout[token] & LINE:
                length = ends[token] - starts[line]
                if length <= _WIDTHS[2] and length + 1 + ends[token + 1] - starts[token + 1] >= 0.8 * width:
                    layout[token] |= FULL
                line = token + 1
        first = last + 1


@njit(cache=True)
def _read(
    characters: np.ndarray,
    edges: np.ndarray,
    offsets: np.ndarray,
    layout: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    punctuation: np.ndarray,
) -> None:
    """Fill `layout`, and widen the tokens' `starts` and `ends` over the punctuation that belongs with them."""
    for note in range(len(edges) - 1):
        text, first, last = characters[edges[note] : edges[note + 1]], offsets[note], offsets[note + 1]
        for token in range(first, last):
            start, end = starts[token], ends[token]
            following = starts[token + 1] if token + 1 < last else len(text)
            if following == end + 1 and text[end] == 32:
                layout[token] = SPACE
            else:
                layout[token], ends[token] = _gap(text, end, following, punctuation)
            if 48 <= text[start] <= 57:
                bare = start > 0 and text[start - 1] == 46 and (start == 1 or text[start - 2] in (10, 32, 40, 60, 61))
                layout[token] |= NUMBER | (POINT if bare else 0)
            elif punctuation[min(text[start], 0xFFFF)] & _UPPER_CASE:
                layout[token] |= CAPITAL if 97 <= text[end - 1] <= 122 else CAPITAL | UPPER
            floor = ends[token - 1] if token > first else 0
            while starts[token] > floor and punctuation[min(text[starts[token] - 1], 0xFFFF)] & _OPENER:
                starts[token] -= 1
        if last > first:
            layout[last - 1] |= LINE | PARAGRAPH
        _mark_full_lines(layout[first:last], starts[first:last], ends[first:last])
