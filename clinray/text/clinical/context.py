"""Whether each word is denied, doubted, someone else's, past, planned, or stopped, after ConText (Harkema et al. 2009).

A cue never reaches beyond its clause. Within it the reach is not certain, so each state has two grades: sure, for the
words that the cue plainly governs, and `perhaps`, for the others that it might. Two texts disagree only where one is
sure and the other not even perhaps.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from clinray.text.clinical.clauses import (
    AND,
    AUXILIARY,
    DETERMINER,
    FUNCTION,
    NARRATIVE,
    OR,
    PREPOSITION,
    SUBJECT,
    VERB,
)
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.own_lists import REACHES
from clinray.text.segment.layout import (
    BRACKET,
    BULLET,
    CAPITAL,
    CLOSING,
    COLON,
    COMMA,
    LINE,
    NUMBER,
    PARAGRAPH,
    QUESTION,
    SLASH,
    SPACE,
    STOP,
)
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sections import FAMILY_HISTORY
from clinray.text.segment.sentences import Prose
from clinray.text.segment.signs import ARROW, DASH, NEGATIVE, POSITIVE, QUERIED, UNTICKED
from clinray.text.segment.tokens import int64

STATES = (
    "denied",
    "affirmed",
    "doubted",
    "other",
    "past",
    "planned",
    "ended",
    "held",
    "started",
    "continued",
    "changed",
)
DENIED, AFFIRMED, DOUBTED, OTHER, PAST, PLANNED, ENDED, HELD, STARTED, CONTINUED, CHANGED = (1 << i for i in range(11))
COURSE = ENDED | HELD | STARTED | CONTINUED | CHANGED
CUE = 1 << 11  # the token is part of a cue
_GRADE = 12

_BEFORE, _LIST, _VERB, _AFTER, _EITHER, _NEXT, _CLAUSE, _PERSON, _STOP, _HARMLESS = range(1, 11)
_LONGEST_ITEM = 5  # content words that a cue surely governs
_MARKS = ("answers_no", "answers_yes", "relative_has", "plural", "passes_denial")
_NO, _YES, _HAS, _PLURAL, _PASSES, _OPENS_NOTE, _JOINED = (
    1 << i for i in range(7)
)  # _JOINED: to the next, in one short form


def perhaps(states: int) -> int:
    """The bits of the lower grade of these states. A word that surely has a state has these too."""
    return states << _GRADE


class _Text(NamedTuple):
    """For each token, int32[T]."""

    reaches: np.ndarray  # of the cue that begins here
    cued: np.ndarray  # its state
    lengths: np.ndarray
    layout: np.ndarray
    roles: np.ndarray
    signs: np.ndarray
    marks: np.ndarray  # which of the _MARKS its word is among


def read_context(
    prose: Prose, lexicon: Lexicon, clauses: np.ndarray, roles: np.ndarray, signs: np.ndarray
) -> np.ndarray:
    """Each token's states, int32[T]."""
    labels, lengths = lexicon.compiled(_cues).find(prose)
    marks = lexicon.of_words(_mark, prose.tokens.words)[prose.tokens.ids]
    marks[prose.tokens.offsets[prose.tokens.offsets < len(marks)]] |= _OPENS_NOTE
    marks[:-1] |= _JOINED * ((np.diff(prose.tokens.starts) == 0) & (marks[1:] & _OPENS_NOTE == 0))
    states = _read(_Text(labels & 15, labels >> 4, lengths, prose.layout, roles, signs, marks), clauses)
    family = prose.sections == FAMILY_HISTORY
    if family.any():  # A line or two after the heading are surely the family's; later ones may be under no heading.
        first = np.maximum.accumulate(np.where(family & ~np.append(False, family[:-1]), np.arange(len(family)), 0))
        sure = family & (prose.headings == prose.headings[first]) & (np.arange(len(family)) - first < 2)
        states |= (perhaps(OTHER) * family | OTHER * sure).astype(np.int32)[prose.sentence_of]
    return states


def _cues(lexicon: Lexicon) -> Phrases:
    lists = lexicon.lists("context")
    labels = dict.fromkeys(lists["stops"], _STOP) | dict.fromkeys(lists["harmless"], _HARMLESS)
    for bit, state in enumerate(STATES):
        for reach, phrases in lists[state].items():
            labels |= dict.fromkeys(phrases, 1 << bit << 4 | REACHES.index(reach) + 1)
    return Phrases(labels)


def _mark(lexicon: Lexicon, word: str) -> int:
    return sum(1 << bit for bit, name in enumerate(_MARKS) if word in lexicon.words("context", name))


@njit(cache=True)
def _rivals(state: int) -> int:
    """The states whose cues end the reach of this one's."""
    return COURSE | DENIED if state & COURSE else DENIED | AFFIRMED | DOUBTED if state & (DENIED | AFFIRMED) else DENIED


@njit(cache=True)
def _is_list(text: _Text, start: int, end: int) -> bool:
    """Whether the commas after a cue part the items of one list: three of them, or two and an "or"."""
    commas = 0
    for token in range(start, end):
        if text.cued[token] or text.layout[token] & NUMBER:
            return False
        if commas and text.roles[token] & (VERB | PREPOSITION):
            return False
        if commas == 1 and text.roles[token] & AND and text.layout[token - 1] & COMMA:
            return False  # "no hemorrhage, and low potassium"
        commas += token + 1 < end and text.layout[token] & COMMA != 0
        if text.roles[token] & (AND | OR) or (commas > 1 and not text.cued[token + 1]):
            return True
    return False


@njit(cache=True)
def _forwards(states: np.ndarray, text: _Text, start: int, end: int, state: int, reach: int) -> None:
    listing, words, sure, aside = reach == _LIST or _is_list(text, start, end), 0, True, False
    for token in range(start, end):
        role, gap = text.roles[token], text.layout[token - 1] if token > start else 0
        if text.reaches[token] == _STOP or (token > start and text.signs[token] & ARROW):
            break
        if text.cued[token] & _rivals(state) and token > start and text.reaches[token] != _NEXT:
            break
        if text.cued[token] and token > start and (gap & COMMA or text.roles[token - 1] & AND):
            break
        if gap & CLOSING and not aside:
            break
        aside = not gap & CLOSING if gap & BRACKET else aside
        if not aside and (gap & (COMMA | SLASH) or role & (AND | OR)):
            sure &= listing or not gap & COMMA
            sure |= bool(state & COURSE) and reach == _LIST and role & AND != 0
            words = 0
        elif words and (role & (PREPOSITION | SUBJECT) or gap & COLON or text.signs[token - 1] & DASH):
            sure &= state == OTHER or aside
        sure &= not (state == DENIED and token == start and text.cued[token] == STARTED)  # "no new weakness"
        words += not role & (FUNCTION | NARRATIVE) and not aside
        states[token] |= state << _GRADE | (state if sure and not aside and words <= _LONGEST_ITEM else 0)
        if reach == _VERB and token == start and not role & FUNCTION and not text.marks[token] & _PASSES:
            sure = False  # "did not improve the rash" denies no rash, though "did not have a rash" does.


@njit(cache=True)
def _is_panel(text: _Text, start: int, cue: int) -> bool:
    """Whether three or more bare names stand before a cue, as in "flu, RSV, COVID negative"."""
    commas = 0
    for token in range(cue - 1, start - 1, -1):
        if text.layout[token] & COLON:
            break
        if text.cued[token] or text.layout[token] & NUMBER or text.roles[token] & (VERB | PREPOSITION):
            return False
        commas += text.layout[token] & COMMA != 0
    return commas > 1


@njit(cache=True)
def _backwards(states: np.ndarray, text: _Text, start: int, cue: int, state: int) -> None:
    words, sure, aside = 0, True, False
    several = state == DENIED and _is_panel(text, start, cue)
    for token in range(cue - 1, start - 1, -1):
        role, gap = text.roles[token], text.layout[token]
        if text.reaches[token] == _STOP or (words and text.cued[token] & (_rivals(state) | state)):
            break
        if words and gap & (BRACKET | CLOSING) == BRACKET and not aside:
            break
        aside = gap & CLOSING != 0 if gap & BRACKET else aside
        several |= not words and text.marks[token] & _PLURAL != 0
        if words and not aside and (gap & (COMMA | COLON) or role & AND or text.signs[token] & DASH):
            sure &= several and not gap & COLON
            words = 0
        words += not role & FUNCTION and not gap & NUMBER and not aside
        states[token] |= state << _GRADE | (state if sure and words <= _LONGEST_ITEM else 0)


@njit(cache=True)
def _looks_back(text: _Text, start: int, cue: int, after: int, end: int) -> bool:
    """Whether a cue such as "stopped" is about the words before it."""
    if cue > start and text.layout[cue - 1] & COMMA and after < end and text.roles[after] & PREPOSITION:
        return True  # "lisinopril, held for hypotension"
    if (
        cue == start
        or text.layout[cue - 1] & COMMA
        or text.roles[cue - 1] & (AND | SUBJECT | DETERMINER)
        or text.cued[cue - 1]
    ):
        return after == end or text.layout[after - 1] & BRACKET != 0
    if after == end or text.layout[after - 1] & (COMMA | BRACKET) or text.layout[after] & NUMBER:
        return True
    if text.roles[after] & DETERMINER:
        return False
    return text.roles[cue - 1] & AUXILIARY != 0 or text.roles[after] & (FUNCTION | NARRATIVE) != 0


@njit(cache=True)
def _apply(states: np.ndarray, text: _Text, start: int, cue: int, end: int) -> None:
    state, reach, after = int64(text.cued[cue]), int64(text.reaches[cue]), cue + text.lengths[cue]
    opens = cue == start or text.layout[cue - 1] & (COMMA | COLON) or text.roles[cue - 1] & (AND | PREPOSITION)
    leads = opens and after == cue + 1 < end and text.layout[cue] & (CAPITAL - 1) == SPACE
    if reach == _AFTER and state == DENIED and leads and not text.roles[after] & (FUNCTION | NARRATIVE):
        return  # It describes the next word, as in "free gas".
    if state == DENIED and text.marks[after - 1] & _JOINED:  # "Uncomplicated" denies only complications.
        limit, end = end, after + 1
        while end < limit and text.marks[end - 1] & _JOINED:
            end += 1
    if reach == _EITHER:
        reach = int64(_AFTER if _looks_back(text, start, cue, after, end) else _BEFORE)
    if reach == _VERB and after == cue + 1 and not (cue > start and text.roles[cue - 1] & AUXILIARY):
        reach = int64(_BEFORE)
    if reach != _PERSON:
        states[cue:after] |= CUE
    if reach >= _CLAUSE or state == DOUBTED or reach == _VERB:
        states[start : cue if reach == _VERB else end] |= state << _GRADE
    elif state == PLANNED and reach == _LIST:  # What comes before an "if" may never happen.
        states[start:cue] |= state << _GRADE
    if reach == _NEXT:
        states[after : min(after + 1, end)] |= state | state << _GRADE
    elif reach == _AFTER:
        _backwards(states, text, start, cue, state)
        states[after:end] |= 0 if text.layout[after - 1] & COMMA else state << _GRADE
    elif reach == _PERSON:
        has = (text.marks[after : min(after + 2, end)] & _HAS).any() and not text.layout[cue] & COMMA
        if has or text.layout[cue] & COLON or text.signs[cue] & DASH:
            _forwards(states, text, after, end, state, int64(_LIST))
        elif (
            after == end and cue >= start + 2 and text.roles[cue - 1] & DETERMINER and text.roles[cue - 2] & PREPOSITION
        ):
            states[start:cue] |= state << _GRADE
    elif reach != _CLAUSE:
        _forwards(states, text, after, end, state, reach)


@njit(cache=True)
def _question(text: _Text, start: int, end: int) -> int:
    """The states of a question's words, by the yes or no that follows it. "Pneumonia?" is a doubt."""
    for token in range(end, min(end + _LONGEST_ITEM, len(text.marks))):
        if text.marks[token] & _OPENS_NOTE:
            break
        if text.marks[token] & _YES:
            return 0
        if text.marks[token] & _NO and text.layout[token] & (COMMA | STOP | LINE):
            return DENIED | DENIED << _GRADE
        if not (text.roles[token] & FUNCTION or text.layout[token] & COLON):
            break
    return (DOUBTED if end - start <= 2 else 0) | (DOUBTED | DENIED) << _GRADE


@njit(cache=True)
def _queries_next(text: _Text, end: int) -> bool:
    return end < len(text.signs) and text.signs[end] & QUERIED != 0 and not text.marks[end] & _OPENS_NOTE


@njit(cache=True)
def _read(text: _Text, clauses: np.ndarray) -> np.ndarray:
    states, layout, signs, carried = np.zeros(len(text.layout), np.int32), text.layout, text.signs, 0
    for clause in range(len(clauses) - 1):
        start, end = clauses[clause], clauses[clause + 1]
        if (
            carried and layout[start - 1] & BULLET and not text.marks[start] & _OPENS_NOTE
        ):  # the items under "denies the following:"
            states[start:end] |= carried | carried << _GRADE
        else:
            carried = 0
        for token in range(start, end):
            closed = token + 1 == end or layout[token] & (COMMA | STOP | LINE) != 0
            asked = token > start and (layout[token - 1] & (COLON | QUESTION) or signs[token - 1] & DASH)
            if asked and closed and text.marks[token] & (_NO | _YES):
                states[token] |= CUE
                _backwards(states, text, start, token, int64(DENIED if text.marks[token] & _NO else AFFIRMED))
            elif text.cued[token]:
                _apply(states, text, start, token, end)
                if text.reaches[token] == _LIST and layout[end - 1] & (COLON | LINE | PARAGRAPH) == COLON | LINE:
                    carried = text.cued[token]
            if signs[token] & (POSITIVE | NEGATIVE) and not layout[token] & NUMBER:
                states[token] |= (AFFIRMED if signs[token] & POSITIVE else DENIED) * (1 | 1 << _GRADE)
            if signs[token] & (QUERIED | UNTICKED):
                _forwards(
                    states, text, token, end, int64(DOUBTED if signs[token] & QUERIED else DENIED), int64(_BEFORE)
                )
            elif layout[token] & QUESTION and token + 1 == end and not _queries_next(text, end):
                states[start:end] |= _question(text, start, end)
    return states
