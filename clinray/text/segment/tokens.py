"""The one tokeniser: words and numbers, with their character offsets in the raw text.

- A word is letters and combining marks of any script, and may go on with digits (spo2). Each CJK ideograph is a word.
- A number is digits, with inner points and commas kept (0.5, 1,200). So "500mg" is two tokens.
- De-identification masks, `[** ... **]` and `___`, make no token.

The text is scanned as UTF-8 in compiled code, and Python only ever sees the distinct words.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit

# Numba compiles a function anew for each constant that it is called with, unless the constant is cast first.
int64: Any = np.int64

_OTHER, _LETTER, _DIGIT, _MARK, _IDEOGRAPH = range(5)
_IDEOGRAPHS = ((0x3400, 0x4DC0), (0x4E00, 0xA000), (0xF900, 0xFB00), (0x20000, 0x33480))
_LONGEST_MASK = 120  # bytes; a `[**` that is not closed by then is ordinary punctuation
_OPEN, _CLOSE, _STAR, _POINT, _COMMA, _NEWLINE = b"[]*.,\n"


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, end to end. Those of text i are `offsets[i]:offsets[i + 1]`."""

    words: list[str]  # distinct, NFKC and casefolded, in order of first appearance
    ids: np.ndarray  # int32[T], into words
    starts: np.ndarray  # int32[T], characters in the raw text
    ends: np.ndarray  # int32[T], exclusive
    offsets: np.ndarray  # int64[texts + 1]


def tokenize(texts: Sequence[str] | pa.Array | pa.ChunkedArray, symbols: str = "") -> Tokens:
    """Tokenise `texts`. A null text has no tokens. Each of the `symbols` is a word by itself.

    >>> tokens = tokenize(["SpO2 95%, seen by [**Name 12**]", "Gave 0.5mg; spo2 up"])
    >>> [tokens.words[i] for i in tokens.ids], tokens.offsets.tolist()
    (['spo2', '95', 'seen', 'by', 'gave', '0.5', 'mg', 'spo2', 'up'], [0, 4, 9])
    """
    ids, starts, ends, offsets, spellings = _tokenize(*_utf8(texts), _classes(symbols))
    words = normalise(spellings.tobytes().decode()).split("\n")[:-1]
    if len(set(words)) < len(words):  # The scan folds only ASCII case.
        distinct: dict[str, int] = {}
        ids = np.array([distinct.setdefault(word, len(distinct)) for word in words], np.int32)[ids]
        words = list(distinct)
    return Tokens(words, ids, starts, ends, offsets)


def normalise(text: str) -> str:
    """`text` as words are spelled in `Tokens.words`."""
    return unicodedata.normalize("NFKC", text).casefold()


def _utf8(texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The texts' bytes, uint8[B], and where each text begins in them, int64[texts + 1]."""
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        encoded = [(text or "").encode(errors="surrogatepass") for text in texts]
        return np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)])
    if not len(texts):
        return _utf8([])
    array = texts.cast(pa.large_string())
    array = array.fill_null("") if array.null_count else array
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    _, bounds, buffer = array.buffers()
    data = np.frombuffer(buffer or b"", np.uint8)
    data.flags.writeable = False  # so that one compiled signature serves every input
    return data, np.frombuffer(bounds, np.int64)[array.offset : array.offset + len(array) + 1].copy()


@cache
def _classes(symbols: str) -> np.ndarray:
    """The class of every code point, uint8[0x110000]."""
    classes = np.zeros(0x110000, np.uint8)
    characters = np.arange(0x20000, dtype=np.uint32).view("U1")
    classes[np.flatnonzero(np.strings.isalpha(characters))] = _LETTER
    classes[np.flatnonzero(np.strings.isdecimal(characters))] = _DIGIT
    unclassed = np.flatnonzero(classes[:0x1F000] == _OTHER).tolist()
    classes[[code for code in unclassed if unicodedata.category(chr(code))[0] == "M"]] = _MARK
    for first, last in _IDEOGRAPHS:
        classes[first:last] = _IDEOGRAPH
    classes[list(map(ord, symbols))] = _IDEOGRAPH
    return classes


@njit(inline="always")
def _decode(text: np.ndarray, at: int) -> tuple[int, int]:
    """The code point at a byte, and its width."""
    code = int64(text[at])
    if code < 0x80:
        return code, 1
    width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> width
    for follower in range(at + 1, min(at + width, len(text))):
        code = code << 6 | text[follower] & 0x3F
    return min(code, 0x10FFFF), width


@njit(cache=True)
def mask_end(text: np.ndarray, at: int) -> int:
    """The place after the mask that opens at the `[` at `at`, or just after that `[` if none does."""
    if at + 2 < len(text) and text[at + 1] == _STAR and text[at + 2] == _STAR:
        for i in range(at + 3, min(at + _LONGEST_MASK, len(text) - 2)):
            if text[i + 1] == _STAR:
                if text[i] == _STAR and text[i + 2] == _CLOSE:
                    return i + 3
                if text[i] == _OPEN and text[i + 2] == _STAR:
                    break
    return at + 1


@njit(cache=True)
def _scan(text: np.ndarray, classes: np.ndarray, starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> int:
    """Write one text's tokens as characters (`starts`, `ends`) and bytes (`spans`), and return their number."""
    at = count = surplus = int64(0)  # surplus: bytes so far beyond one a character
    while at < len(text):
        code, width = _decode(text, at)
        kind = classes[code]
        if code == _OPEN:
            end = mask_end(text, at)
            for i in range(at, end):
                surplus += text[i] & 0xC0 == 0x80
            at = end
            continue
        first = at
        starts[count] = at - surplus
        at += width
        surplus += width - 1
        if kind == _OTHER or kind == _MARK:  # noqa: SIM109 (slower when compiled)
            continue
        while at < len(text) and kind != _IDEOGRAPH:
            code, width = _decode(text, at)
            if kind == _LETTER:
                if not _LETTER <= classes[code] <= _MARK:
                    break
            elif classes[code] != _DIGIT and not (
                code in (_POINT, _COMMA) and at + 1 < len(text) and classes[_decode(text, at + 1)[0]] == _DIGIT
            ):
                break
            at += width
            surplus += width - 1
        ends[count] = at - surplus
        spans[2 * count], spans[2 * count + 1] = first, at
        count += 1
    return count


@njit(cache=True)
def _room(array: np.ndarray, used: int, needed: int) -> np.ndarray:
    """`array`, or a longer one that begins the same if it has fewer than `needed` places."""
    if needed <= len(array):
        return array
    longer = np.empty(2 * needed, array.dtype)
    for place in range(used):  # A slice assignment takes seconds longer to compile.
        longer[place] = array[place]
    return longer


@njit(cache=True)
def _table(hashes: np.ndarray, needed: int) -> np.ndarray:
    """An open-addressed table of the words with these hashes, at most a quarter full with `needed` words."""
    size = 64
    while size < 4 * needed:
        size *= 2
    table = np.full(size, -1, np.int32)
    for word in range(len(hashes)):
        slot = hashes[word] & size - 1
        while table[slot] >= 0:
            slot = slot + 1 & size - 1
        table[slot] = word
    return table


@njit(cache=True)
def _intern(
    text: np.ndarray,
    spans: np.ndarray,
    ids: np.ndarray,
    table: np.ndarray,
    hashes: np.ndarray,
    spellings: np.ndarray,
    bounds: np.ndarray,
    words: int,
) -> int:
    """Write each span's word to `ids`, adding new ones to the vocabulary, and return the number of words."""
    for token in range(len(ids)):
        first, length = spans[2 * token], spans[2 * token + 1] - spans[2 * token]
        tail, code = bounds[words], 0
        for i in range(length):  # Spelled at the vocabulary's end, where it stays only if it is new.
            byte = text[first + i]
            folded = byte + 32 if byte >= 65 and byte <= 90 else int64(byte)
            spellings[tail + i] = folded
            code = (code ^ folded) * 0x2545F4914F6CDD1D
        code ^= code >> 32
        slot = code & len(table) - 1
        while table[slot] >= 0:
            word = table[slot]
            if hashes[word] == code and bounds[word + 1] - bounds[word] == length + 1:
                differs = 0
                for i in range(length):
                    differs |= spellings[bounds[word] + i] ^ spellings[tail + i]
                if not differs:
                    break
            slot = slot + 1 & len(table) - 1
        if table[slot] < 0:
            table[slot] = words
            hashes[words], spellings[tail + length] = code, _NEWLINE
            words += 1
            bounds[words] = tail + length + 1
        ids[token] = table[slot]
    return words


@njit(cache=True, nogil=True)
def _tokenize(data: np.ndarray, edges: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, ...]:
    guess = (edges[-1] - edges[0]) // 4
    ids, starts, ends = np.empty(guess, np.int32), np.empty(guess, np.int32), np.empty(guess, np.int32)
    offsets, spans = np.zeros(len(edges), np.int64), np.empty(0, np.int64)
    hashes, bounds, spellings = np.empty(0, np.int64), np.zeros(1, np.int64), np.empty(0, np.uint8)
    table, total, words = np.empty(0, np.int32), int64(0), int64(0)
    for i in range(len(edges) - 1):
        text = data[edges[i] : edges[i + 1]]
        starts, ends = _room(starts, total, total + len(text)), _room(ends, total, total + len(text))
        spans = _room(spans, int64(0), 2 * len(text))
        count = _scan(text, classes, starts[total:], ends[total:], spans)
        ids = _room(ids, total, total + count)
        hashes, bounds = _room(hashes, words, words + count), _room(bounds, words + 1, words + count + 1)
        spellings = _room(spellings, bounds[words], bounds[words] + len(text) + count)
        if 2 * (words + count) > len(table):
            table = _table(hashes[:words], words + count)
        words = _intern(text, spans, ids[total : total + count], table, hashes, spellings, bounds, words)
        offsets[i + 1] = total = total + count
    return ids[:total], starts[:total], ends[:total], offsets, spellings[: bounds[words]]
