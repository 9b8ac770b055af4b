"""Headings, the sections that they begin, and boilerplate. Sections are named as in the DSProv paper's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import yaml

from clinray.errors import InputError
from clinray.text.segment.layout import BULLET, CAPITAL, COLON, FULL, LINE, MASK, PARAGRAPH, SPACE, STOP, UPPER, WIDE
from clinray.text.segment.tokens import Tokens, tokenize
from clinray.text.word_lists import among, read_lists, word_set

DEFAULT = "Default"  # the paper's name for text under no heading
ALLERGIES, FAMILY_HISTORY, PENDING = "Allergies", "Family history", "Pending results"
AT_HOME, AT_DISCHARGE = "Medication history", "Discharge medications"
CODE_STATUS = "Code status"
STOPPED_DRUGS, HELD_DRUGS = "Stopped medications", "Held medications"
_OF_MEDICINES = ("medicines", "on_leaving", "on_arriving", "stopping", "holding")  # lists of words
_BOILERPLATE = "boilerplate"
_LONGEST_HEADING = 8  # words
_SHORTEST_BARE = 5  # characters; a line that only says "PE" or "Plan" needs its colon to be a heading

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Headings:
    sections: dict[Phrase, str]
    boilerplate: dict[Phrase, bool]  # how a sentence begins: whether a colon must follow

    def find(self, tokens: Tokens, layout: np.ndarray) -> Iterator[tuple[int, int, str | None]]:
        """Each heading's first token, the token after its last, and its section; None if it begins no known one."""
        before = np.concatenate([[LINE | PARAGRAPH], layout[:-1]])
        ends = frozenset(phrase[-1] for phrase in self.sections).union(*map(word_set, _OF_MEDICINES))
        known_end = among(tokens.words, ends)[tokens.ids]
        colon, line_end = layout & COLON != 0, layout & LINE != 0
        # In a short paragraph a title can look like a full line.
        titled = layout & np.append(layout[1:], 0) & CAPITAL != 0
        bare = line_end & (layout & STOP == 0) & ((layout & FULL == 0) | titled)
        for last in np.flatnonzero(known_end & (colon | bare) | colon & line_end).tolist():
            unknown = None
            for first in self._starts(layout, before, last):
                phrase = tuple(tokens.words[i] for i in tokens.ids[first : last + 1])
                alone = before[first] & LINE and layout[first] & CAPITAL and not before[first] & FULL
                opens = alone or (colon[last] and before[first] & LINE and layout[first] & CAPITAL)
                name = self.sections.get(phrase) or (_of_medicines(phrase, line_end[last]) if opens else None)
                if name and (
                    colon[last]
                    or (alone and (first < last or tokens.ends[last] - tokens.starts[first] >= _SHORTEST_BARE))
                ):
                    yield first, last + 1, name
                    break
                if alone and not before[first] & BULLET and colon[last] and line_end[last] and not layout[last] & FULL:
                    unknown = first
            else:
                if unknown is not None:
                    yield unknown, last + 1, None

    @staticmethod
    def _starts(layout: np.ndarray, before: np.ndarray, last: int) -> list[int]:
        """Where a heading that ends at `last` could start, farthest first."""
        starts, capitals = [], True
        for first in range(last, max(last - _LONGEST_HEADING, -1), -1):
            gap, capitals = int(before[first]), capitals and layout[first] & UPPER
            if gap & (STOP | COLON | LINE | WIDE | MASK) or (capitals and gap & (UPPER | SPACE) != UPPER | SPACE):
                starts.append(first)
            if gap & (STOP | COLON | PARAGRAPH) or (gap & LINE and not gap & FULL):
                break
        return starts[::-1]

    def is_boilerplate(self, tokens: Tokens, layout: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Which of the sentences that `bounds` cuts the tokens into are boilerplate, bool[sentences]."""
        found = np.zeros(len(bounds) - 1, bool)
        openers = among(tokens.words, frozenset(phrase[0] for phrase in self.boilerplate))
        for sentence in np.flatnonzero(openers[tokens.ids[bounds[:-1]]]).tolist():
            first = int(bounds[sentence])
            words = tuple(tokens.words[i] for i in tokens.ids[first : bounds[sentence + 1]][:_LONGEST_HEADING].tolist())
            for length in range(1, len(words) + 1):
                if (colon := self.boilerplate.get(words[:length])) is not None:
                    found[sentence] |= bool(layout[first + length - 1] & (COLON if colon else SPACE | LINE))
        return found


def _of_medicines(phrase: Phrase, ends_line: bool) -> str | None:
    """Lists of drugs have too many headings to name, but each says in some words when the drugs are taken."""
    medicines, leaving, arriving, stopping, holding = (word_set(name).intersection(phrase) for name in _OF_MEDICINES)
    others = {*phrase}.difference(*map(word_set, (*_OF_MEDICINES, "function", "of_lists")))
    if others or not (medicines or ends_line):
        return None
    if stopping or holding or ("not" in phrase and leaving):
        return HELD_DRUGS if holding else STOPPED_DRUGS
    return None if not medicines else AT_DISCHARGE if leaving else AT_HOME if arriving else None


@cache
def headings(*added: str) -> Headings:
    """The built-in headings, and those in `added`: YAML that gives each section's name a list of headings.

    >>> headings("Hospital course: [Verlauf]").sections["verlauf",]
    'Hospital course'
    """
    sections: dict[Phrase, str] = {}
    boilerplate: dict[Phrase, bool] = {}
    names: dict[str, str] = {}
    for table in (read_lists("headings"), *map(_parse, added)):
        for name, listed in table.items():
            if name.casefold() == _BOILERPLATE:
                boilerplate |= {phrase: text.endswith(":") for phrase, text in _phrases(listed)}
            else:
                name = names.setdefault(name.casefold(), name)
                sections |= {phrase: name for phrase, _ in _phrases([name, *listed])}
    return Headings(sections, boilerplate)


def _phrases(texts: Sequence[str]) -> Iterator[tuple[Phrase, str]]:
    tokens = tokenize(texts)
    for text, first, last in zip(texts, tokens.offsets, tokens.offsets[1:], strict=False):
        if not 0 < last - first <= _LONGEST_HEADING:
            raise InputError(f"every heading needs 1 to {_LONGEST_HEADING} words; mend the file of headings")
        yield tuple(tokens.words[i] for i in tokens.ids[first:last]), text


def _parse(added: str) -> Mapping[str, list[str]]:
    try:
        table = yaml.load(added, yaml.BaseLoader) or {}
    except yaml.YAMLError:
        table = None
    if not isinstance(table, dict) or not all(
        isinstance(listed, list) and all(isinstance(text, str) for text in listed) for listed in table.values()
    ):
        raise InputError("the headings must be YAML with a list for each section, as in `Hospital course: [Course]`")
    return table
