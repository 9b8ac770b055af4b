"""A chart's own abbreviations, which no list has or which a list takes for something else."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.abbreviations import abbreviates, contracts
from clinray.text.clinical.clauses import VERB
from clinray.text.segment.layout import COMMA, NUMBER

_SHORTEST_CLIPPING = 4  # letters, as in "bisop" for bisoprolol
_ACRONYM_LENGTHS = (5, 4, 3, 2)  # words
_LOOKED_AT = 50  # of a form's last places


class ShortForm(NamedTuple):
    words: range  # the claim's tokens that it stands for
    places: np.ndarray  # the chart's tokens at which it, or what it was taken for, begins


def short_forms(clause: Passage, history: History) -> dict[int, ShortForm]:
    """By token, for words of a claim that the chart never has in full."""
    unnamed = [range(each.start, each.end) for each in clause.mentions if not history.has(each.concept.id)]
    words = [word for word in clause.words if word.terms and not word.layout & NUMBER]
    new = {word.token for word in words if word.telling and not history.has(word.terms[-1])}
    found: dict[int, ShortForm] = {}
    for run in _runs(words, history.record.acronyms) if new or unnamed else ():
        tokens = range(run[0].token, run[-1].token + 1)
        named = tokens in unnamed
        if named or (len(run) > 1 and 2 * len(new.intersection(tokens)) >= len(run)):
            for places in _standing_for(run, named, history):
                if (named and len(run) > 2) or _keeps_company(places, tokens, clause, history):
                    found = dict.fromkeys(tokens, ShortForm(tokens, places)) | found
    for word in words:
        clippings = (word.text[:size] for size in range(len(word.text) - 2, _SHORTEST_CLIPPING - 1, -1))
        if word.token in new - found.keys() and (clipping := next(filter(history.has, clippings), None)):
            places = history.places(clipping)[-_LOOKED_AT:]
            clipped = [
                (theirs := history.record.around(at)[at]).text == clipping and theirs.telling for at in places.tolist()
            ]
            if len(places := places[np.array(clipped, bool)]):
                found[word.token] = ShortForm(range(word.token, word.token + 1), places)
    return found


def _runs(words: list[Word], letters: Container[str]) -> Iterator[list[Word]]:
    """What could be a name that begins with one of these letters, longest first."""
    firsts = [at for at, word in enumerate(words) if word.text[0] in letters]
    for size in (*_ACRONYM_LENGTHS, 1):
        for first in firsts:
            run = words[first : first + size]
            if len(run) == size and not (run[-1].roles & VERB or any(word.layout & COMMA for word in run[:-1])):
                yield run


def _standing_for(run: list[Word], named: bool, history: History) -> Iterator[np.ndarray]:
    """A form that a list knows can still mean a concept whose initials it is: SSI may be a surgical site infection."""
    record, texts = history.record, [word.text for word in run]
    for short, places in record.acronyms.get(texts[0][0], {}).items():
        if abbreviates(short, texts) if len(run) > 1 else contracts(short, texts[0]):
            places = places[history.visible[record.note_of[places]]]
            unknown = len(places) and record.around(places[0])[places[0]].text == short
            if (unknown and len(short) + len(run) > 4 - named * 2 and record.around(places[0])[places[0]].telling) or (
                len(places) and not unknown and named and len(short) > 2 and len(run) > 1
            ):
                yield places


def _keeps_company(places: np.ndarray, tokens: range, clause: Passage, history: History) -> bool:
    """Whether a sentence with the form has something else that the claim's has."""
    others = {word.terms[-1] for word in clause.words if word.telling and word.token not in tokens}
    return not others or any(
        not others.isdisjoint(history.record.around(at).keys) for at in places[-_LOOKED_AT:].tolist()
    )
