"""Numbers with their units, however they are written: 0.5 g is 500 mg, "two" is 2, and b.i.d. is every 12 hours."""

import math
import re
from functools import cache, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numba import njit

from clinray.text.clinical.stems import number_words
from clinray.text.segment.layout import COMMA, NUMBER, PERCENT, POINT, SLASH, STOP
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sentences import Prose
from clinray.text.word_lists import read_lists

# `dimension` and `per` are 0 where no unit is given. `size` is that of the unit, and `step` of the last digit written.
QUANTITY = np.dtype(
    [(name, np.int64) for name in ("start", "end", "dimension", "per", "form")]
    + [(name, np.float64) for name in ("value", "step", "size", "per_size")]
)
Quantity: TypeAlias = Any  # one record of such an array
FIGURES, SPELLED, HINTED = 1, 2, 3  # forms: "2", "two", and "second" or "II"
FREQUENCY, _PERCENT, _MASS = 1, 2, 3  # the first dimensions; the rest follow `units.yaml`
_GROUPED = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}


@cache
def _word_table() -> dict[str, tuple[float, ...]]:
    """Word: form, value, step, dimension, size."""
    lists, table = read_lists("units"), dict[str, tuple[float, ...]]()
    for name in ("ordinals", "romans", "months", "short_months", "times", "multiples"):
        table |= {word: (HINTED, value, 1, 0, 0) for value, word in enumerate(lists[name].split(), 1)}
    table |= {word: (SPELLED, value, 1, 0, 0) for word, value in (number_words() | _SCALES).items()}
    table["half"] = (HINTED, 0.5, 0.1, 0, 0)
    for dimension, (name, sizes) in enumerate(lists["units"].items(), _PERCENT + 1):
        for size, spellings in sizes.items():
            unit = (0, 0, 0, _PERCENT if name == "percent" else dimension, float(size))
            table |= dict.fromkeys(spellings.split(), unit)
    return table


@cache
def _frequencies() -> tuple[Phrases, np.ndarray]:
    listed = read_lists("units")["frequencies"]
    phrases = Phrases((phrase, label) for label, group in enumerate(listed.values(), 1) for phrase in group)
    return phrases, np.array([0, *map(float, listed)])


@lru_cache(maxsize=200_000)
def _read_word(word: str) -> tuple[float, ...] | None:
    if not word[0].isdecimal():
        return _word_table().get(word)
    figures = word.replace(",", "" if _GROUPED.fullmatch(word) else ".")
    if figures.count(".") > 1 or not math.isfinite(value := float(figures)):
        return None  # a date or a list
    return FIGURES, value, 10.0 ** -len(figures.partition(".")[2]), 0, 0


def read_quantities(prose: Prose) -> np.ndarray:
    """Every quantity, in order, as `QUANTITY`."""
    known = {index: row for index, row in enumerate(map(_read_word, prose.tokens.words)) if row}
    table = np.zeros((len(prose.tokens.words), 5))
    table[list(known)] = np.array(list(known.values())).reshape(-1, 5)
    phrases, rates = _frequencies()
    labels, lengths = phrases.find(prose)
    quantities = np.zeros(np.count_nonzero(table[:, 0][prose.tokens.ids] + labels), QUANTITY)
    per = prose.tokens.words.index("per") if "per" in prose.tokens.words else -1
    count = _read(quantities, table, prose.tokens.ids, prose.layout, prose.bounds, rates[labels], lengths, per)
    return quantities[:count]


@njit(cache=True)
def _read(
    quantities: np.ndarray,
    table: np.ndarray,
    ids: np.ndarray,
    layout: np.ndarray,
    bounds: np.ndarray,
    rates: np.ndarray,
    lengths: np.ndarray,
    per: int,
) -> int:
    count = 0
    for sentence in range(len(bounds) - 1):
        token, end = bounds[sentence], bounds[sentence + 1]
        while token < end:
            if not rates[token] and not table[ids[token], 0]:
                token += 1
                continue
            found, word, count = quantities[count], table[ids[token]], count + 1
            found.start, found.size, found.per_size = token, 1, 1
            if rates[token]:
                found.form, found.dimension, found.value = SPELLED, FREQUENCY, rates[token]
                token += lengths[token]
                found.end = token
                continue
            found.form, found.value, found.step = word[0], word[1], word[2]
            if layout[token] & POINT and found.step == 1:
                found.step = 10.0 ** -len(str(int(found.value)))
                found.value *= found.step
            token += 1
            while token < end and table[ids[token], 0] == SPELLED and not layout[token - 1] & (COMMA | STOP | SLASH):
                value = table[ids[token], 1]
                if value >= 100:
                    found.value *= value
                elif (
                    not layout[token - 1] & NUMBER
                    and found.value >= 20
                    and found.value % (10 if value < 10 else 100) == 0
                ):
                    found.value += value
                else:
                    break
                token += 1
            if layout[token - 1] & PERCENT:
                found.dimension = _PERCENT
            elif token < end and table[ids[token], 3] and not layout[token - 1] & (COMMA | SLASH):
                found.dimension, found.size = table[ids[token], 3], table[ids[token], 4]
                token += 1
                below = token + (token < end and ids[token] == per)
                if below < end and table[ids[below], 3] and (below > token or layout[token - 1] & SLASH):
                    found.per, found.per_size, token = table[ids[below], 3], table[ids[below], 4], below + 1
            found.end = token
    return count


@njit(cache=True)
def is_dose(quantity: Quantity) -> bool:
    """Whether it is in milligrams or less, and not a concentration."""
    return quantity.dimension == _MASS and quantity.size <= 1 and not quantity.per


@njit(cache=True)
def comparable(a: Quantity, b: Quantity) -> bool:
    """Whether the two could be values of one thing."""
    if a.dimension == FREQUENCY or b.dimension == FREQUENCY:
        return a.dimension == b.dimension
    return a.dimension == b.dimension or not a.dimension or not b.dimension


@njit(cache=True)
def equal(a: Quantity, b: Quantity) -> bool:
    """Whether two quantities say the same. A missing unit is taken to be the other's."""
    if not comparable(a, b) or (a.per != b.per and ((a.per and b.per) or a.per == _MASS or b.per == _MASS)):
        return False  # 5 mg/day may be written as 5 mg, but 5 mg/kg may not.
    if not a.dimension or not b.dimension:
        short, long = min(a.value, b.value), max(a.value, b.value)
        return a.value == b.value or (1900 < long < 2100 and short == long % 100)  # a year, with or without its century
    ours, theirs = a.size, b.size
    if a.per and b.per:
        ours, theirs = ours / a.per_size, theirs / b.per_size
    ratio = np.log10(ours / theirs)
    # Between pounds and kilograms, or weeks and months, one side was rounded.
    rounding = min(a.step * ours, b.step * theirs) if abs(ratio - round(ratio)) > 1e-9 else 0.0
    slack = min(max(rounding, 0.5 * max(a.step * ours, b.step * theirs) * (rounding > 0)), 0.1 * a.value * ours)
    return abs(a.value * ours - b.value * theirs) <= slack + 1e-9 * a.value * ours
