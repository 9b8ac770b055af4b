"""Shorthand, spelled out by its context, so that all later reading sees "no fever" where a note has "afebrile"."""

import re
from dataclasses import replace

import numpy as np
from numba import njit

from clinray.text.clinical.lexicon import Lexicon
from clinray.text.segment.layout import CAPITAL, COMMA, NUMBER, POINT, SLASH, SPACE, STOP, UPPER
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sentences import Prose
from clinray.text.segment.tokens import Tokens, tokenize

_WINDOW = 6  # words on each side in which a clue counts
_CLUES = ("CAPITALS", "NUMBER-", "-NUMBER", "END", "AGE", "UNIT")
_CAPITALS, _AFTER_NUMBER, _BEFORE_NUMBER, _ENDS_DOSE, _AGE, _UNIT, _ALWAYS = (1 << i for i in range(7))
_WORD = re.compile(r"[^\W_]+")


class _Senses:
    """Every short form's meanings, end to end. Form f has the senses `bounds[f]:bounds[f + 1]`."""

    def __init__(self, lexicon: Lexicon) -> None:
        lists, own = lexicon.lists("shorthand"), lexicon.added.get("shorthand", {}).get("always", {})
        forms = {form.casefold(): {meaning: ""} for form, meaning in lists["always"].items()} | lists["by_context"]
        forms |= {form.casefold(): {meaning: ""} for form, meaning in own.items()}
        self.phrases = Phrases({form: label for label, form in enumerate(forms, 1)}, spaced=True)
        self.bounds = np.cumsum([0, 0, *map(len, forms.values())])
        self.meanings = [meaning for senses in forms.values() for meaning in senses]
        clues = [set(clues.split()) for senses in forms.values() for clues in senses.values()]
        self.shapes = np.array(
            [sum(1 << bit for bit, clue in enumerate(_CLUES) if clue in own) if own else _ALWAYS for own in clues]
        )
        self.columns = {word: column for column, word in enumerate(sorted(set().union(*clues)), 1)}
        self.near = np.zeros((len(clues), len(self.columns) + 1), bool)  # [senses, clue words]
        for sense, words in enumerate(clues):
            self.near[sense, [self.columns[word] for word in words]] = True
        self.patterns = [(re.compile(pattern), meaning) for pattern, meaning in lists["patterns"].items()]


def spell_out(prose: Prose, lexicon: Lexicon) -> tuple[Prose, dict[int, str]]:
    """The same notes and sentences with each short form's words in its place, all of them with its characters.

    The second result gives the text of each meaning, by its first token.
    """
    senses, tokens = lexicon.compiled(_Senses), prose.tokens
    forms, lengths = senses.phrases.find(prose)
    columns, units = (lexicon.of_words(read, tokens.words)[tokens.ids] for read in (_clue, _is_unit))
    text = prose.bounds, prose.layout, columns, units
    chosen = _choose(forms, lengths, text, senses.bounds, senses.shapes, senses.near)  # int64[T], a sense or -1
    patterned = list(map(lexicon.remembered(_by_pattern), tokens.words))
    by_pattern = np.array(list(map(bool, patterned)), bool)[tokens.ids] & (chosen < 0)
    chosen[by_pattern], lengths[by_pattern] = len(senses.meanings) + tokens.ids[by_pattern], 1

    places, meanings = np.flatnonzero(chosen >= 0), senses.meanings + patterned
    used, numbers = np.unique(chosen[places], return_inverse=True)
    texts = [meanings[sense] for sense in used.tolist()]
    spelled = tokenize(texts)
    kept = np.diff(spelled.offsets)[numbers] > 0  # An empty meaning leaves its form as it is.
    places, numbers = places[kept], numbers[kept]
    plain, firsts = _substitute(prose, places, lengths[places], spelled, numbers)
    return plain, dict(zip(firsts.tolist(), map(texts.__getitem__, numbers.tolist()), strict=True))


def _substitute(
    prose: Prose, places: np.ndarray, lengths: np.ndarray, spelled: Tokens, numbers: np.ndarray
) -> tuple[Prose, np.ndarray]:
    """Put the words of text `numbers[i]` for the `lengths[i]` tokens at `places[i]`, and say where they now begin."""
    tokens, sizes = prose.tokens, np.diff(spelled.offsets)[numbers]
    counts, lasts = np.ones(len(tokens.ids), np.int64), places + lengths - 1
    counts[_ranges(places, lengths)] = 0
    counts[places] = sizes
    moved, origins = np.concatenate([[0], counts.cumsum()]), np.repeat(np.arange(len(counts)), counts)
    words = {word: number for number, word in enumerate(dict.fromkeys(tokens.words + spelled.words))}
    own = np.array([words[word] for word in spelled.words], np.int32)
    figures = np.array([NUMBER * word[0].isdecimal() for word in spelled.words], np.int32)
    new, sources = _ranges(moved[places], sizes), spelled.ids[_ranges(spelled.offsets[numbers], sizes)]
    ids, ends, layout = tokens.ids[origins], tokens.ends[origins], prose.layout[origins]
    ids[new], ends[new], layout[new] = own[sources], np.repeat(tokens.ends[lasts], sizes), SPACE | figures[sources]
    layout[moved[places]] |= prose.layout[places] & CAPITAL
    closing = moved[places] + sizes - 1
    layout[closing] = layout[closing] & ~SPACE | prose.layout[lasts] & ~(CAPITAL | UPPER | NUMBER | POINT)
    plain = Tokens(list(words), ids, tokens.starts[origins], ends, moved[tokens.offsets])
    return replace(prose, tokens=plain, layout=layout, bounds=moved[prose.bounds]), moved[places]


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())


def _clue(lexicon: Lexicon, word: str) -> int:
    return lexicon.compiled(_Senses).columns.get(word, 0)


def _is_unit(lexicon: Lexicon, word: str) -> int:
    return word in lexicon.words("shorthand", "dose_units")


def _by_pattern(lexicon: Lexicon, word: str) -> str:
    patterns = () if word.isalpha() else lexicon.compiled(_Senses).patterns
    return next((found.expand(meaning) for pattern, meaning in patterns if (found := pattern.fullmatch(word))), "")


@njit(cache=True)
def _shape(layout: np.ndarray, units: np.ndarray, first: int, token: int, after: int, end: int) -> int:
    shape, closed = _ALWAYS, after == end or layout[after - 1] & (COMMA | STOP) != 0
    if (
        layout[token] & UPPER
        and not (layout[max(token - _WINDOW, first) : min(after + _WINDOW, end)] & (UPPER | NUMBER)).all()
    ):
        shape |= _CAPITALS
    if token > first and (layout[token - 1] & NUMBER or units[token - 1]) and not layout[token - 1] & COMMA:
        shape |= _AFTER_NUMBER | (_ENDS_DOSE if closed or shape & _CAPITALS else 0)
    if token == first + 1 and layout[first] & NUMBER and layout[token] & CAPITAL:
        shape |= _AGE
    if token > first + 1 and layout[token - 1] & (SLASH | SPACE) == SLASH and layout[token - 2] & NUMBER:
        shape |= _UNIT
    return shape | (_BEFORE_NUMBER if not closed and layout[after] & NUMBER else 0)


@njit(cache=True)
def _choose(
    forms: np.ndarray, lengths: np.ndarray, text: tuple, bounds: np.ndarray, shapes: np.ndarray, near: np.ndarray
) -> np.ndarray:
    sentences, layout, columns, units = text
    chosen = np.full(len(forms), -1)
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence], sentences[sentence + 1]
        for token in range(first, end):
            for sense in range(bounds[forms[token]], bounds[forms[token] + 1]):
                after = token + lengths[token]
                fits = shapes[sense] == _ALWAYS or shapes[sense] & _shape(layout, units, first, token, after, end) != 0
                for other in range(max(token - _WINDOW, first), token if fits else min(after + _WINDOW, end)):
                    fits |= near[sense, columns[other]]
                if fits:
                    chosen[token] = sense
                    break
    return chosen
