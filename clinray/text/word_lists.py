"""The word lists in `lists/en/`. They are English; text in other languages is matched by its exact words."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import yaml


@cache
def read_lists(name: str) -> dict[str, Any]:
    """`lists/en/<name>.yaml`, in which every value is text, so that `no` and `on` stay words."""
    text = files("clinray.text").joinpath("lists", "en", f"{name}.yaml").read_text(encoding="utf-8")
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


@cache
def word_set(name: str) -> frozenset[str]:
    """One of the lists in `lists/en/words.yaml`."""
    return frozenset(read_lists("words")[name].split())


def among(words: list[str], members: frozenset[str]) -> np.ndarray:
    """Which words are members, bool[words]."""
    return np.fromiter(map(members.__contains__, words), bool, len(words))
