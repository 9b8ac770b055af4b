"""Categories in messages. A rare or long one may be a note's text, in a column that was mapped by mistake."""

from collections import Counter
from collections.abc import Mapping

_FEWEST_NOTES, _LONGEST, _MOST = 3, 40, 15


def safe_counts(notes: Mapping[str, int]) -> dict[str, int]:
    """The notes of the commonest categories that are safe to name, and then those of all others."""
    commonest = Counter(notes).most_common(_MOST)
    named = {name: count for name, count in commonest if count >= _FEWEST_NOTES and len(name) <= _LONGEST}
    others = sum(notes.values()) - sum(named.values())
    return named | ({"(others)": others} if others else {})


def listing(notes: Mapping[str, int]) -> str:
    """
    >>> listing({"ECG": 40, "Nursing": 1200, "Seen at noon by the night team": 1})
    'Nursing 1,200, ECG 40, (others) 1'
    """
    return ", ".join(f"{name} {count:,}" for name, count in safe_counts(notes).items())
