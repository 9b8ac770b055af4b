"""The one clause splitter. A clause is what a cue can govern, and what the audit checks as one claim."""

import numpy as np
from numba import njit

from clinray.text.clinical.lexicon import Lexicon
from clinray.text.segment.layout import BRACKET, CAPITAL, COLON, COMMA, SEMICOLON, WIDE
from clinray.text.segment.sentences import Prose

_LISTS = ("function", "subjects", "determiners", "auxiliaries", "verbs", "prepositions", "turns", "links")
FUNCTION, SUBJECT, DETERMINER, AUXILIARY, VERB, PREPOSITION, TURN, LINK, NARRATIVE, AND, OR = (
    1 << i for i in range(11)
)
_LONGEST_SUBJECT = 5  # words
_LONGEST_LABEL = 3


def read_roles(prose: Prose, lexicon: Lexicon) -> np.ndarray:
    """What each token does in its sentence, as the bits above: int32[T]."""
    return lexicon.of_words(_role, prose.tokens.words)[prose.tokens.ids]


def _role(lexicon: Lexicon, word: str) -> int:
    role = sum(1 << bit for bit, name in enumerate(_LISTS) if word in lexicon.words("words", name))
    role |= VERB * (role & AUXILIARY != 0 or (len(word) > 4 and word.endswith("ed") and not word.endswith("eed")))
    role |= NARRATIVE * (
        lexicon.stem(word) in lexicon.stems("words", "narrative") or word in lexicon.compiled(_measures)
    )
    return role | AND * (word == "and") | OR * (word in ("or", "nor"))


def _measures(lexicon: Lexicon) -> frozenset[str]:
    """The words of quantities and dates, which are compared by their values."""
    units, words = lexicon.lists("units"), lexicon.lists("words")
    spellings = [spelled for sizes in units["units"].values() for spelled in sizes.values()]
    spellings += [units[name] for name in ("ordinals", "months", "short_months", "times")]
    return frozenset(" ".join([*spellings, words["units"], words["tens"]]).split())


@njit(cache=True)
def _has_own_verb(roles: np.ndarray, layout: np.ndarray, start: int, end: int) -> bool:
    """Whether a few words lead to a verb, as in "and cultures showed", or a verb leads on, as in "and was sent"."""
    if roles[start] & (SUBJECT | AUXILIARY):
        return True
    if roles[start] & VERB:
        return start + 1 < end and roles[start + 1] & (FUNCTION | NARRATIVE) != 0
    for token in range(start + 1, min(start + _LONGEST_SUBJECT + 1, end)):
        if layout[token - 1] & (COMMA | BRACKET | SEMICOLON) or roles[token] & (AND | OR | LINK | TURN):
            break
        if roles[token] & AUXILIARY or (roles[token] & VERB and not roles[token - 1] & (DETERMINER | PREPOSITION)):
            return True
    return False


@njit(cache=True)
def _is_label(layout: np.ndarray, start: int, end: int) -> bool:
    return layout[start] & CAPITAL != 0 and bool((layout[start : min(start + _LONGEST_LABEL, end)] & COLON).any())


@njit(cache=True)
def split_clauses(bounds: np.ndarray, layout: np.ndarray, roles: np.ndarray) -> np.ndarray:
    """The token at which each clause starts, and the last ends: int64[C + 1]. No clause spans two sentences."""
    starts, count = np.empty(len(layout) + 1, np.int64), 0
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        starts[count], count, said = first, count + 1, roles[first] & VERB != 0
        for token in range(first + 1, end):
            gap, role = layout[token - 1], roles[token]
            cut = gap & SEMICOLON != 0 or (gap & (WIDE | COLON) == WIDE and _is_label(layout, token, end))
            if token + 1 < end and token - starts[count - 1] > 1:
                if role & TURN:
                    cut |= not (roles[token + 1] & FUNCTION and not _has_own_verb(roles, layout, token + 1, end))
                elif role & LINK and (gap & COMMA or role & AND or roles[token + 1] & SUBJECT):
                    linked = token + 2 if roles[token + 1] & LINK and token + 2 < end else token + 1
                    cut |= (said or roles[linked] & SUBJECT != 0) and _has_own_verb(roles, layout, linked, end)
                elif gap & COMMA and role & SUBJECT:
                    cut |= said
            if cut:
                starts[count], count, said = token, count + 1, False
            said |= role & VERB != 0
    starts[count] = len(layout)
    return starts[: count + 1]
