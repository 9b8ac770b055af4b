"""Checkers, which judge what the rules can't settle: whether some evidence, in other words, bears a claim out."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Protocol

import numpy as np

DEFAULT_CHECKER, NO_CHECKER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "none"

Pair = tuple[str, str]  # evidence, claim


class Checker(Protocol):
    def check(self, pairs: Sequence[Pair]) -> np.ndarray:
        """The chances that each claim is supported, and that it is contradicted: float[pairs, 2].

        What is left of 1 is the chance that the evidence does not say. A row of NaN means no answer.
        """
        ...


def is_server(name: str) -> bool:
    return name.startswith(("http://", "https://"))


def load_checker(
    name: str = DEFAULT_CHECKER, *, gpu: bool = True, say: Callable[[str], None] | None = None
) -> Checker | None:
    """An entailment model by name or folder, a server by URL, or None for `none`. A process loads a model only once.

    A model runs on a GPU if there is one and `gpu` allows it. A download is announced through `say`, or on stderr.
    """
    if name.casefold() == NO_CHECKER:
        return None
    if is_server(name):
        return import_module("clinray.auditing.checkers.server").load(name)
    from clinray.auditing.checkers.entailment import announce

    announce(name, say)
    return _model(name, gpu)


@lru_cache(maxsize=2)
def _model(name: str, gpu: bool) -> Checker:
    from clinray.auditing.checkers.entailment import Entailment

    return Entailment(name, gpu)
