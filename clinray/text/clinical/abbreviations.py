"""Short forms that no list has, matched to the words that they could stand for (after Schwartz and Hearst 2003)."""

from collections.abc import Sequence


def abbreviates(short: str, words: Sequence[str]) -> bool:
    """Whether `short` is each word's first letter, in order, with at most one more letter from inside each.

    >>> abbreviates("spep", ["serum", "protein", "electrophoresis"]), abbreviates("cea", ["carotid", "artery"])
    (True, False)
    """
    if not words or not short:
        return not words and not short
    if short[0] != words[0][0]:
        return False
    inner = len(short) > len(words) and short[1] in words[0][1:]
    return abbreviates(short[1:], words[1:]) or (inner and abbreviates(short[2:], words[1:]))


def contracts(short: str, word: str) -> bool:
    """Whether `short` is some of one long word's letters, in order and from its first.

    >>> contracts("ptu", "propylthiouracil"), contracts("ptx", "propylthiouracil")
    (True, False)
    """
    letters = iter(word)
    return short[0] == word[0] and len(word) >= 3 * len(short) and all(letter in letters for letter in short)
