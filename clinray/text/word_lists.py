"""The word lists in `lists/en/`. They are English; text in other languages is matched by its exact words."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

_FOLDER = files("clinray.text").joinpath("lists", "en")


@cache
def list_names() -> tuple[str, ...]:
    return tuple(sorted(file.name.removesuffix(".yaml") for file in _FOLDER.iterdir()))


def parse_lists(text: str) -> Any:
    """YAML in which every value is text, so that `no` and `on` stay words."""
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


@cache
def read_lists(name: str) -> dict[str, Any]:
    """`lists/en/<name>.yaml`."""
    return parse_lists(_FOLDER.joinpath(f"{name}.yaml").read_text(encoding="utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    """One of the lists in `lists/en/words.yaml`."""
    return frozenset(read_lists("words")[name].split())


def among(words: list[str], members: frozenset[str]) -> np.ndarray:
    """Which words are members, bool[words]."""
    return np.fromiter(map(members.__contains__, words), bool, len(words))
