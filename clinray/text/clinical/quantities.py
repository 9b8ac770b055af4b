"""Numbers with their units, however they are written: 0.5 g is 500 mg, "two" is 2, and 6/52 is six weeks."""

import math
import re
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import njit

from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.stems import number_words
from clinray.text.segment.layout import BRACKET, COMMA, LINE, NUMBER, PERCENT, POINT, SLASH, SPACE, STOP
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sentences import Prose
from clinray.text.segment.signs import DASH, HYPHEN, POINTED, SIGNED

# `dimension` and `per` are 0 where no unit is given. `size` is that of the unit, and `step` of the last digit written.
QUANTITY = np.dtype(
    [(name, np.int64) for name in ("start", "end", "dimension", "per", "form", "sign")]
    + [(name, np.float64) for name in ("value", "step", "size", "per_size")]
)
Quantity: TypeAlias = Any  # one record of such an array
FIGURES, SPELLED, HINTED = 1, 2, 3  # forms: "2", "two", and "second" or "II"
_DIMENSIONS = ("frequency", "percent", "mass", "volume", "length", "time", "amount", "activity", "pressure", "count")
FREQUENCY, PERCENTAGE, MASS, VOLUME, LENGTH, TIME, AMOUNT, ACTIVITY, PRESSURE, COUNT = range(1, 11)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_DAY, _WEEK, _MONTH = 86400, 604800, 2629800  # seconds
_PER, _TO = 1, 2


class _Word(NamedTuple):
    form: float = 0
    value: float = 0
    step: float = 1
    digits: float = 0
    dimension: float = 0
    size: float = 0
    link: float = 0


def parse_number(word: str) -> float:
    """The value of a token in figures, or NaN. A comma groups thousands only where it can.

    >>> [parse_number(word) for word in ("1,200.5", "37,5", "0,125", "1⁄2", "1.2.3", "inf")]
    [1200.5, 37.5, 0.125, 0.5, nan, nan]
    """
    above, _, below = word.replace(",", "" if _GROUPED.fullmatch(word) else ".").partition("⁄")
    try:
        value = float(above) / float(below or 1) if word[0].isdecimal() else math.nan
    except (ValueError, ZeroDivisionError):
        return math.nan
    return value if math.isfinite(value) else math.nan


def _listed_words(lexicon: Lexicon) -> dict[str, _Word]:
    lists, table = lexicon.lists("units"), {"per": _Word(link=_PER), "to": _Word(link=_TO)}
    for name in ("ordinals", "romans", "times", "multiples"):
        table |= {word: _Word(HINTED, value) for value, word in enumerate(lists[name].split(), 1)}
    table |= {word: _Word(SPELLED, value) for word, value in (number_words(lexicon) | _SCALES).items()}
    table["half"] = _Word(HINTED, 0.5, 0.1)
    dimensions = list(dict.fromkeys([*_DIMENSIONS, *lists["units"]]))
    for name, sizes in lists["units"].items():
        for size, spellings in sizes.items():
            table |= dict.fromkeys(spellings.split(), _Word(dimension=dimensions.index(name) + 1, size=float(size)))
    return table


def _read_word(lexicon: Lexicon, word: str) -> _Word | None:
    if math.isnan(value := parse_number(word)):
        return lexicon.compiled(_listed_words).get(word)
    decimals = len(word.replace(",", "" if _GROUPED.fullmatch(word) else ".").replace("⁄", ".").partition(".")[2])
    return _Word(FIGURES, value, 10.0**-decimals, len(word))


def _frequencies(lexicon: Lexicon) -> tuple[Phrases, np.ndarray]:
    listed = lexicon.lists("units")["frequencies"]
    phrases = Phrases({phrase: label for label, group in enumerate(listed.values(), 1) for phrase in group})
    return phrases, np.array([0, *map(float, listed)])


def read_quantities(prose: Prose, lexicon: Lexicon, signs: np.ndarray) -> np.ndarray:
    """Every quantity, in order, as `QUANTITY`."""
    known = {index: row for index, row in enumerate(map(lexicon.remembered(_read_word), prose.tokens.words)) if row}
    table = np.zeros((len(prose.tokens.words), len(_Word._fields)))
    table[list(known)] = np.array(list(known.values())).reshape(-1, len(_Word._fields))
    words = table.view([(name, np.float64) for name in _Word._fields])[:, 0]
    phrases, rates = lexicon.compiled(_frequencies)
    labels, lengths = phrases.find(prose)
    quantities = np.zeros(np.count_nonzero(words["form"][prose.tokens.ids] + labels), QUANTITY)
    return quantities[
        : _read(quantities, (words, prose.tokens.ids, prose.layout, signs), prose.bounds, rates[labels], lengths)
    ]


@njit(cache=True)
def _value(found: Quantity, text: tuple, end: int) -> int:
    """Read the number at `found.start`, and return the token after it."""
    words, ids, layout, signs = text
    word, token = words[ids[found.start]], found.start + 1
    found.form, found.value, found.step, found.sign = word.form, word.value, word.step, signs[found.start] & SIGNED
    if layout[found.start] & POINT and found.step == 1:
        found.step = 10.0**-word.digits
        found.value *= found.step
    while token < end and words[ids[token]].form and not layout[token - 1] & (COMMA | STOP | SLASH | LINE):
        more, whole = words[ids[token]], found.step >= 1
        if whole and signs[token] & POINTED:
            found.step = 10.0**-more.digits
            found.value += more.value * found.step
        elif whole and more.form == FIGURES and more.value < 1 and not layout[token] & NUMBER:
            found.value, found.step = found.value + more.value, 0.01  # 1½
        elif whole and more.digits == 3 and more.value == 0 and layout[token - 1] & SPACE:
            found.value *= 1000  # 5 000
        elif more.form == SPELLED and more.value >= 100:
            found.value, found.step = found.value * more.value, found.step * more.value
        elif (
            more.form == SPELLED == word.form
            and found.value >= 20
            and found.value % (10 if more.value < 10 else 100) == 0
        ):
            found.value, found.step = found.value + more.value, 1
        else:
            break
        token += 1
    return token


@njit(cache=True)
def _unit(found: Quantity, text: tuple, first: int, token: int, end: int) -> int:
    """Read the unit of the number that ends before `token`, and return the token after it."""
    words, ids, layout, _ = text
    word, gap = words[ids[min(token, end - 1)]], layout[token - 1]
    if gap & PERCENT:
        found.dimension = PERCENTAGE
    elif token < end and gap & (SLASH | SPACE) == SLASH and word.value in (7, 12, 52) and found.value <= 14:
        if not layout[token] & SLASH:  # British notes write 3/7 for three days. But it could be a date.
            found.dimension, found.form = TIME, FIGURES if word.value == 52 else HINTED
            found.size = _DAY if word.value == 7 else _MONTH if word.value == 12 else _WEEK
            return token + 1
    elif token < end and word.dimension and not gap & (COMMA | SLASH):
        found.dimension, found.size, token = word.dimension, word.size, token + 1
        below = token + (token < end and words[ids[token]].link == _PER)
        if below < end and words[ids[below]].dimension and (below > token or layout[token - 1] & SLASH):
            found.per, found.per_size, token = words[ids[below]].dimension, words[ids[below]].size, below + 1
    elif found.start > first + 1 and layout[found.start - 1] & layout[found.start - 2] & BRACKET:
        word = words[ids[found.start - 1]]  # "Dose (mcg): 125"
        found.dimension, found.size = word.dimension, word.size if word.dimension else 1
    return token


@njit(cache=True)
def _read(quantities: np.ndarray, text: tuple, bounds: np.ndarray, rates: np.ndarray, lengths: np.ndarray) -> int:
    words, ids, _, signs = text
    count = 0
    for sentence in range(len(bounds) - 1):
        first = token = bounds[sentence]
        end = bounds[sentence + 1]
        while token < end:
            if not rates[token] and not words[ids[token]].form:
                token += 1
                continue
            found, low, count = quantities[count], quantities[max(count - 1, 0)], count + 1
            found.start, found.size, found.per_size = token, 1, 1
            if rates[token]:
                found.form, found.dimension, found.value = SPELLED, FREQUENCY, rates[token]
                found.end = token = token + lengths[token]
                continue
            found.end = token = _unit(found, text, first, _value(found, text, end), end)
            dashed = low.end == found.start and signs[low.end - 1] & (HYPHEN | DASH)
            ranged = dashed or (low.end + 1 == found.start and words[ids[low.end]].link == _TO)
            if ranged and low.start >= first and not low.dimension and low.form != HINTED:  # 5-10 mg
                low.dimension, low.size, low.per, low.per_size = found.dimension, found.size, found.per, found.per_size
    return count


@njit(cache=True)
def comparable(a: Quantity, b: Quantity) -> bool:
    """Whether the two could be values of one thing."""
    if a.dimension == FREQUENCY or b.dimension == FREQUENCY:
        return a.dimension == b.dimension
    return a.dimension == b.dimension or not a.dimension or not b.dimension


@njit(cache=True)
def equal(a: Quantity, b: Quantity) -> bool:
    """Whether two quantities say the same. A missing unit is taken to be the other's, and so is a missing sign."""
    if not comparable(a, b) or (a.sign and b.sign and a.sign != b.sign):
        return False
    if not a.dimension or not b.dimension:
        short, long = min(a.value, b.value), max(a.value, b.value)
        return a.value == b.value or (1900 < long < 2100 and short == long % 100)  # a year, with or without its century
    if a.per != b.per and ((a.per and b.per) or a.per == MASS or b.per == MASS):
        return False  # 5 mg/day may be written as 5 mg, but 5 mg/kg may not.
    ours, theirs = a.size, b.size
    if a.per and b.per:
        ours, theirs = ours / a.per_size, theirs / b.per_size
    ratio = np.log10(ours / theirs)
    # Between pounds and kilograms, or weeks and months, one side was rounded.
    rounding = min(a.step * ours, b.step * theirs) if abs(ratio - round(ratio)) > 1e-9 else 0.0
    slack = min(max(rounding, 0.5 * max(a.step * ours, b.step * theirs) * (rounding > 0)), 0.1 * a.value * ours)
    return abs(a.value * ours - b.value * theirs) <= slack + 1e-9 * a.value * ours


@njit(cache=True)
def compare(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `theirs` equal `ours[0]`, and which others could be a value of the same thing: bool[theirs] each."""
    same, rivals = np.zeros(len(theirs), np.bool_), np.zeros(len(theirs), np.bool_)
    for at in range(len(theirs)):
        same[at] = theirs[at].form != 0 and equal(ours[0], theirs[at])
        rivals[at] = theirs[at].form in (FIGURES, SPELLED) and not same[at] and comparable(ours[0], theirs[at])
    return same, rivals
