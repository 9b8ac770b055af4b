"""Which values of a column of labels are answers, and which only stand in the place of one."""

import re
from collections import Counter

TRUTHS = dict.fromkeys(["1", "true", "t", "yes", "y"], True) | dict.fromkeys(["0", "false", "f", "no", "n"], False)
ALIVE = ["alive", "survived", "survivor", "living", "lived"]
DEAD = ["dead", "died", "death", "deceased", "expired", "non-survivor", "nonsurvivor"]
HAS_DIED = dict.fromkeys(ALIVE, False) | dict.fromkeys(DEAD, True)

_NO_ANSWER = re.compile(
    r"(?i)[\W_]+|n\W?a|nan|null|nil|missing|not (known|available|recorded|applicable|documented|stated)"
)
_NONE_YET = re.compile(
    r"(?i)unk(nown)?|undetermined|pending|ongoing|censored|tb[cd]|(still|not yet|awaiting|lost to|to be)[\s_-].*"
)
_BETWEEN = re.compile(r"(?i)(maybe|perhaps|possib|probab|(un)?likely|part|some|borderline|equivocal|suspect).*")
_INTEGER = re.compile(r"-?\d+")
_CODE_FOR_NONE = re.compile(r"-\d+|[789]+|\d{3,}")


def answers_among(counts: Counter[str]) -> set[str]:
    """`counts` has the rows of each value.

    >>> sorted(answers_among(Counter(["0", "1", "-1", "99", "Still admitted"]))), len(answers_among(Counter("0123")))
    (['0', '1'], 4)
    """
    given = set(counts) if counts.keys() >= {"+", "-"} else {cell for cell in counts if not _NO_ANSWER.fullmatch(cell)}
    figures = {cell for cell in given if _INTEGER.fullmatch(cell)}
    codes = _codes_for_none(figures)
    given, figures = given - codes, figures - codes
    rows = sum(counts[cell] for cell in given)
    # Dead and alive leave no room for a third answer, and yes and no only for one between them.
    for meanings in (TRUTHS, HAS_DIED):
        said = {cell for cell in given if cell.casefold() in meanings}
        has_both = len({meanings[cell.casefold()] for cell in said}) == 2
        is_most = figures == {"0", "1"} <= said or 2 * sum(counts[cell] for cell in said) > rows
        if has_both and is_most and all(_CODE_FOR_NONE.fullmatch(cell) for cell in figures - said):
            return said if figures & said else said | set(filter(_BETWEEN.fullmatch, given))
    nones = {cell for cell in given if cell.casefold() == "none"}
    plain = {cell for cell in given - nones if not _NONE_YET.fullmatch(cell)}
    if len(plain) > 1 and all(re.fullmatch(r"-?[\d.]+", cell) for cell in plain):
        return plain
    names = {cell for cell in plain if not re.fullmatch(r"-\d+|9+", cell)}
    if len({cell.casefold() for cell in names}) == 2:  # Beside two names "None" may be a third, but not "Unknown".
        return names | nones
    is_one_answer = len(plain) == 1 and min(plain).casefold() in TRUTHS | HAS_DIED
    return plain if is_one_answer and len(given) > 1 and not nones else given


def is_no_answer(cell: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(cell) or _NONE_YET.fullmatch(cell))


def _codes_for_none(figures: set[str]) -> set[str]:
    """Where classes are numbered from 0 or 1, numbers such as -1, 9 or 999 that stand well apart from them."""
    numbers = set(map(int, figures))
    first = last = 0 if 0 in numbers else 1
    while last in numbers:
        last += 1
    apart = {cell for cell in figures if not first <= int(cell) < last}
    are_codes = all(_CODE_FOR_NONE.fullmatch(cell) and not 0 <= int(cell) < 3 * (last - first) for cell in apart)
    is_a_scale = {-2, -1} <= numbers and 2 in numbers
    return apart if last - first > 1 and are_codes and not is_a_scale and len(apart) <= 4 else set()
