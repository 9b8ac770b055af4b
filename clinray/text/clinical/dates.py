"""Days of the year as notes write them. 3/4 is read both ways, since nothing says which comes first."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinray.text.clinical.lexicon import Lexicon

_FIGURE = re.compile(r"\d")
_DAY, _YEAR = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:\d{4}|\d{2})"


class Date(NamedTuple):
    start: int  # characters
    end: int
    days: frozenset[tuple[int, int]]  # each month and day that it could be
    sure: bool  # 5/5 and 7-13 may be something else


def _patterns(lexicon: Lexicon) -> tuple[re.Pattern[str], dict[str, int]]:
    lists = lexicon.lists("units")
    months = {word: at % 12 + 1 for name in ("months", "short_months") for at, word in enumerate(lists[name].split())}
    months |= {word: int(month) for word, month in lists["other_months"].items()}
    month, nth = "|".join(map(re.escape, sorted(months, key=len, reverse=True))), "(?:st|nd|rd|th)?"
    forms = (
        rf"\d{{4}}-(?P<m1>\d\d?)-(?P<d1>{_DAY})",
        rf"(?P<a>{_DAY})(?P<mark>[/-])(?P<b>{_DAY})(?P<year>(?P=mark){_YEAR})?",
        rf"(?P<d2>{_DAY}){nth}[ -](?:of )?(?P<m2>{month})(?:[ -]\d{{4}})?",
        rf"(?P<m3>{month})\.?\s(?P<d3>{_DAY}){nth}(?:, \d{{4}})?",
    )
    return re.compile(rf"(?<![\w./-])(?:{'|'.join(forms)})(?![\w%/]|[.,-]\d)", re.IGNORECASE), months


def find_dates(text: str, lexicon: Lexicon, start: int, end: int) -> Iterator[Date]:
    """The dates in `text[start:end]`, even inside a de-identification mask."""
    pattern, months = lexicon.compiled(_patterns)
    for found in pattern.finditer(text, start, end) if _FIGURE.search(text, start, end) else ():
        if found["a"]:
            first, second = int(found["a"]), int(found["b"])
            days = frozenset(day for day in ((first, second), (second, first)) if day[0] <= 12)
        else:
            month = int(found["m1"]) if found["m1"] else months.get((found["m2"] or found["m3"]).casefold(), 0)
            days = frozenset([(month, int(found["d1"] or found["d2"] or found["d3"]))])
        before = text[max(found.start() - 12, 0) : found.start()].casefold().replace("*", " ").split()
        dated = bool(before) and before[-1] in lexicon.words("units", "before_a_date")
        if days:
            yield Date(*found.span(), days, not found["a"] or bool(found["year"]) or dated)
