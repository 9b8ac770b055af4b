"""The synthetic hospital's wording: templates, the blanks in them, composed terms and slips of the keyboard."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import product
from random import Random
from typing import Any, TypeVar

import yaml

T = TypeVar("T")
_CHOICE = re.compile(r"<([^<>]*)>")
_KEYS = "qwertyuiop" + "lkjhgfdsa" + "zxcvbnm"  # in the order of a walk over the keyboard


@cache
def content(name: str) -> Any:
    """One of the YAML files beside this one."""
    return yaml.safe_load(files(__package__).joinpath(f"{name}.yaml").read_text("utf-8"))


def pick(random: Random, choices: Sequence[T]) -> T:
    """A few times faster than `random.choice`, which would be most of the time that a note takes."""
    return choices[int(random.random() * len(choices))]


@cache
def wordings(template: str) -> list[str]:
    """Every way to read a template.

    >>> wordings("<No|Denies> pain< at rest|>.")
    ['No pain at rest.', 'No pain.', 'Denies pain at rest.', 'Denies pain.']
    """
    return ["".join(parts) for parts in product(*(part.split("|") for part in _CHOICE.split(template.strip())))]


class Blanks(dict[str, Any]):
    """What is known of the patient, for `str.format_map`. Any other blank is drawn afresh from words.yaml."""

    def __init__(self, random: Random, known: dict[str, Any]) -> None:
        super().__init__(known)
        self.random = random

    def __missing__(self, name: str) -> str:
        return pick(self.random, _fillers(name))

    def fill(self, template: str) -> str:
        return pick(self.random, wordings(template)).format_map(self)


@cache
def _fillers(name: str) -> list[str]:
    filler = content("words")["blanks"][name]
    if isinstance(filler, dict):
        return [filler.get("form", "{}").format(*parts) for parts in product(*(range(*r) for r in filler["ranges"]))]
    return [wording for template in filler for wording in wordings(template)]


def mistyped(random: Random, text: str) -> str:
    """With at most one slip, which is among small letters, so that no number changes."""
    at = int(random.random() * len(text))
    around = text[max(at - 3, 0) : at + 4]
    if len(around) < 7 or not around.islower() or not (around[:3] + around[4:]).isalpha():
        return text
    letter, following = around[3], around[4]
    if letter == " ":
        return text[:at] + text[at + 1 :]
    near = _KEYS[(_KEYS.find(letter) + pick(random, (-2, -1, 1, 2))) % len(_KEYS)]
    slips = (following + letter, following, near + following, letter + near + following, near + letter + following)
    return text[:at] + pick(random, slips) + text[at + 2 :]


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def wrapped(paragraph: str, width: int) -> str:
    """Hard-wrapped by turning spaces into line breaks, so that no offset moves.

    >>> wrapped("pain is well controlled", 12)
    'pain is well\\ncontrolled'
    """
    lines, start = [], 0
    while len(paragraph) - start > width and (space := paragraph.rfind(" ", start, start + width + 1)) > 0:
        lines.append(paragraph[start:space])
        start = space + 1
    return "\n".join([*lines, paragraph[start:]])
