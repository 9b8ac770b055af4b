"""Notes as sentences of tokens, in sections, without headings, list numbers and boilerplate.

Notes are hard-wrapped, and rewrapped when pasted, so a line break ends a sentence only where it cannot be a wrap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import xxhash
from numba import njit

from clinray.text.segment.layout import (
    BRACKET,
    BULLET,
    CAPITAL,
    COLON,
    COMMA,
    FULL,
    LINE,
    NUMBER,
    PARAGRAPH,
    SPACE,
    STOP,
    UPPER,
    WIDE,
    read_layout,
)
from clinray.text.segment.markup import readable
from clinray.text.segment.sections import ALLERGIES, DEFAULT, FAMILY_HISTORY, HELD_DRUGS, STOPPED_DRUGS, Headings
from clinray.text.segment.tokens import Tokens, tokenize
from clinray.text.word_lists import among, word_set

_LONGEST = 150  # tokens; text without any punctuation is cut here
_LONGEST_LABEL = 4  # words before a colon, as in "Heart rate: 80"
# Any heading ends these sections, since they change what their lines mean.
_CLOSED = (ALLERGIES, FAMILY_HISTORY, STOPPED_DRUGS, HELD_DRUGS)
_FRACTIONS = "½¼¾⅓⅔"
_LISTS = ("function", "leading", "titles", "shortened", "lettered")
_FUNCTION, _LEADING, _TITLE, _SHORTENED, _LETTERED, _LETTER = (1 << i for i in range(6))


@dataclass(frozen=True)
class Prose:
    """Several notes, end to end: T tokens in S sentences. Character offsets are into each raw note."""

    texts: Sequence[str]
    readable: Sequence[str]  # the same, with markup blanked out
    tokens: Tokens
    layout: np.ndarray  # int32[T], the bits of `layout.py`
    bounds: np.ndarray  # int64[S + 1]; sentence s is the tokens `bounds[s]:bounds[s + 1]`
    notes: np.ndarray  # int64[S]
    starts: np.ndarray  # int32[S]
    ends: np.ndarray  # int32[S]
    headings: np.ndarray  # int64[S], how many headings stand before the sentence, in all the notes
    sections: np.ndarray  # object[S], names

    @cached_property
    def sentence_of(self) -> np.ndarray:
        """Each token's sentence, int64[T]."""
        return np.repeat(np.arange(len(self.notes)), np.diff(self.bounds))

    @cached_property
    def content(self) -> np.ndarray:
        """Which tokens are not function words, bool[T]."""
        return ~among(self.tokens.words, word_set("function"))[self.tokens.ids]

    @cached_property
    def digests(self) -> np.ndarray:
        """A hash of each sentence's words that is the same in every admission and process, uint64[S]."""
        words = np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, self.tokens.words)), np.uint64)
        places = np.arange(len(self.layout)) - self.bounds[self.sentence_of]
        mixed = words[self.tokens.ids] * (2 * places + 1).astype(np.uint64)
        return np.add.reduceat(mixed ^ mixed >> np.uint64(32), self.bounds[:-1])

    def of(self, notes: list[int]) -> "Prose":
        """Only these notes, which are in order."""
        chosen = np.zeros(len(self.texts), bool)
        chosen[notes] = True
        tokens, kept, own = self.tokens, chosen[self.notes], np.repeat(chosen, np.diff(self.tokens.offsets))
        offsets = np.concatenate([[0], np.diff(tokens.offsets)[notes].cumsum()])
        return Prose(
            [self.texts[note] for note in notes],
            [self.readable[note] for note in notes],
            Tokens(tokens.words, tokens.ids[own], tokens.starts[own], tokens.ends[own], offsets),
            self.layout[own],
            np.concatenate([[0], np.diff(self.bounds)[kept].cumsum()]),
            (chosen.cumsum() - 1)[self.notes[kept]],
            *(column[kept] for column in (self.starts, self.ends, self.headings, self.sections)),
        )

    def note_of(self, token: int) -> int:
        return int(self.notes[self.sentence_of[token]])

    def tokens_of(self, sentence: int) -> tuple[int, int]:
        return int(self.bounds[sentence]), int(self.bounds[sentence + 1])

    def ids(self, sentence: int) -> list[int]:
        return self.tokens.ids[self.bounds[sentence] : self.bounds[sentence + 1]].tolist()

    def sentences_in(self, note: int) -> range:
        return range(*np.searchsorted(self.notes, [note, note + 1]))

    def sentence(self, index: int) -> str:
        return self.texts[self.notes[index]][self.starts[index] : self.ends[index]]

    def span(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The characters of the tokens `first:last`, with the punctuation of any sentence that they begin or end."""
        opening, closing = self.sentence_of[first], self.sentence_of[last - 1]
        return (
            np.where(self.bounds[opening] == first, self.starts[opening], self.tokens.starts[first]),
            np.where(self.bounds[closing + 1] == last, self.ends[closing], self.tokens.ends[last - 1]),
        )


def read_prose(texts: Sequence[str], headings: Headings) -> Prose:
    """Cut notes into sentences.

    >>> from clinray.text.segment.sections import headings
    >>> prose = read_prose(["PLAN:\\n1. See Dr. Ng.\\n2. Lasix 20 mg p.o. daily\\n\\nDictated by: JN"], headings())
    >>> [prose.sentence(i) for i in prose.sentences_in(0)], prose.sections[0]
    (['See Dr. Ng.', 'Lasix 20 mg p.o. daily'], 'Assessment and plan')
    """
    shown = list(map(readable, texts))
    tokens = tokenize(shown, _FRACTIONS)
    spacing = read_layout(shown, tokens)
    dropped = np.zeros(len(tokens.ids), bool)
    found = list(headings.find(tokens, spacing.bits)) if len(dropped) else []
    for first, last, _ in found:
        dropped[first:last] = True

    roles = sum(among(tokens.words, word_set(name)) << bit for bit, name in enumerate(_LISTS))
    roles += _LETTER * np.array([len(word) == 1 and word.isalpha() for word in tokens.words], bool)
    counts = np.array([int(word) if len(word) < 3 and word.isdecimal() else -1 for word in tokens.words], np.int64)
    bounds = _bounds(spacing.bits, roles[tokens.ids], counts[tokens.ids], dropped)
    kept = ~(dropped[bounds[:-1]] | headings.is_boilerplate(tokens, spacing.bits, bounds))
    firsts, lasts, keep = bounds[:-1][kept], bounds[1:][kept], np.repeat(kept, np.diff(bounds))

    # A note's start and a known heading each begin a section, and the heading wins where both do.
    openings = dict.fromkeys(tokens.offsets.tolist(), DEFAULT) | {first: name for first, _, name in found if name}
    for (_, _, name), (first, _, following) in pairwise(found):
        if name in _CLOSED and not following:
            openings[first] = DEFAULT
    places = sorted(openings)
    offsets = np.concatenate([[0], np.cumsum(keep)])[tokens.offsets]
    return Prose(
        texts=texts,
        readable=shown,
        tokens=Tokens(tokens.words, tokens.ids[keep], tokens.starts[keep], tokens.ends[keep], offsets),
        layout=spacing.bits[keep],
        bounds=np.concatenate([[0], np.cumsum(lasts - firsts)]),
        notes=np.searchsorted(tokens.offsets, firsts, "right") - 1,
        starts=spacing.opens[firsts],
        ends=spacing.closes[lasts - 1],
        headings=np.searchsorted([first for first, _, _ in found], firsts),
        sections=np.array([openings[place] for place in places], object)[np.searchsorted(places, firsts, "right") - 1],
    )


@njit(cache=True)
def _is_label(layout: np.ndarray, first: int) -> bool:
    for token in range(first, min(first + _LONGEST_LABEL, len(layout))):
        if layout[token] & (COLON | STOP | COMMA | LINE):
            return layout[token] & COLON != 0 and layout[first] & CAPITAL != 0 and not layout[token] & NUMBER
    return False


@njit(cache=True)
def _in_list(layout: np.ndarray, token: int) -> bool:
    """Whether none of the few lines around the break after `token` starts in lower case, as wrapped prose would."""
    for step in (-1, 1):
        at, lines = token + step, 0
        while 0 <= at < len(layout) and lines < 3 and not layout[at] & PARAGRAPH:
            if layout[at] & LINE:
                lines += 1
                if not layout[at + 1] & (CAPITAL | NUMBER):
                    return False
            elif layout[at] & STOP and layout[at + 1] & CAPITAL and not layout[at] & NUMBER:
                return False
            at += step
    return True


@njit(cache=True)
def _ends_sentence(layout: np.ndarray, roles: np.ndarray, token: int) -> bool:
    gap, role, following = layout[token], roles[token], layout[token + 1]
    if gap & STOP and not role & _TITLE:
        if role & _LETTER:  # "b.i.d. He" and "vitamin D.  Next", but not "John F. Kennedy" or "E. coli"
            if following & CAPITAL and (roles[token + 1] & _FUNCTION or gap & (WIDE | COMMA | LINE)):
                return True
            before = roles[token - 1] if token > 0 and following & CAPITAL else 0
            after_figures = token > 0 and layout[token - 1] & NUMBER and following & CAPITAL  # "1 g. Next"
            after_letter = before & _LETTER and not layout[token - 1] & CAPITAL and not roles[token + 1] & _LETTER
            if before & _LETTERED or after_figures or after_letter:
                return True
        elif following & CAPITAL or not role & _SHORTENED:
            return True
    if not gap & LINE or role & _TITLE:
        return False
    if gap & BULLET or _is_label(layout, token + 1):
        return True
    if gap & (COMMA | COLON) or (role & _LEADING and (gap & FULL or not following & CAPITAL)):
        return False
    if not gap & FULL:
        return True
    # Among capitals, case says nothing.
    shouted = gap & (UPPER | NUMBER) and following & (UPPER | NUMBER) and (gap | following) & UPPER
    return following & (CAPITAL | NUMBER) != 0 and not shouted and _in_list(layout, token)


@njit(cache=True)
def _bounds(layout: np.ndarray, roles: np.ndarray, counts: np.ndarray, dropped: np.ndarray) -> np.ndarray:
    """Where sentences start, and the last ends. Headings are sentences of their own; list numbers join `dropped`."""
    bounds, item = [0], 0
    for token in range(len(layout)):
        if layout[token] & PARAGRAPH:
            bounds.append(token + 1)
            continue
        following = token + 1
        numbered = counts[token] >= 0 and layout[token] & (STOP | BRACKET) and not layout[token] & COMMA
        numbered = numbered and (layout[token] & SPACE or layout[following] & CAPITAL)
        if numbered and bounds[-1] == token and (not layout[token] & LINE or counts[token] in (1, item + 1)):
            dropped[token], item = True, counts[token]
        next_item = (
            (layout[token] & LINE or layout[token] & (COMMA | SPACE) == COMMA)
            and counts[following] in (1, item + 1)
            and layout[following] & (STOP | BRACKET)
            and not roles[token] & _LEADING
        )
        forced = dropped[token] != dropped[following] or following - bounds[-1] >= _LONGEST
        if forced or (not dropped[token] and (next_item or _ends_sentence(layout, roles, token))):
            bounds.append(following)
    return np.array(bounds)
