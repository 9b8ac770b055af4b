"""The word lists in force: the built-in ones, and whatever a hospital's own folder adds to them."""

import json
import re
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import Stemmer
import xxhash

from clinray.text.clinical.own_lists import merged, read_folder
from clinray.text.segment.sections import Headings, headings
from clinray.text.word_lists import list_names, read_lists

T = TypeVar("T")
_REMEMBERED = 300_000  # words
_BRITISH = re.compile(
    r"(?<=\w)ae(?=\w)|oe(?=[adst]\w|a$)|(?<=\w{3})our(?=s?$|ed$|ing$)|(?<=\w{3})is(?=e[ds]?$|ing$|ation)|sulph"
)
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "sulph": "sulf"}


class Lexicon:
    """It pickles as what the folder held, so a worker needs no folder, and compiles each part once, when first used."""

    def __init__(self, added: str = "{}") -> None:
        self._added = added  # JSON
        self._compiled: dict[Any, Any] = {}
        self.stem = lru_cache(_REMEMBERED)(_stem)

    def __reduce__(self) -> tuple:
        return _lexicon, (self._added,)

    @cached_property
    def digest(self) -> str:
        """Changes whenever any list does, the built-in ones included."""
        return xxhash.xxh3_64_hexdigest(json.dumps([self._added, *map(read_lists, list_names())]).encode())

    @cached_property
    def added(self) -> dict[str, Any]:
        return json.loads(self._added)

    def compiled(self, build: Callable[..., T], *arguments: Any) -> T:
        """`build(lexicon, *arguments)`, worked out only once."""
        if (key := (build, *arguments)) not in self._compiled:
            self._compiled[key] = build(self, *arguments)
        return self._compiled[key]

    def lists(self, name: str) -> dict[str, Any]:
        return self.compiled(_lists, name)

    def words(self, name: str, key: str) -> frozenset[str]:
        return self.compiled(_words, name, key)

    def stems(self, name: str, key: str) -> frozenset[str]:
        return self.compiled(_stems, name, key)

    def remembered(self, read: Callable[["Lexicon", str], T]) -> Callable[[str], T]:
        """`read` as a function of one word, that keeps its answers."""
        return self.compiled(_remembered, read)

    def of_words(self, read: Callable[["Lexicon", str], int], words: list[str]) -> np.ndarray:
        return np.fromiter(map(self.remembered(read), words), np.int32, len(words))

    def headings(self, added: str = "") -> Headings:
        """With those in `added`, the text of a file of headings."""
        return headings(*([json.dumps(self.added["headings"])] if "headings" in self.added else []), added)


def load_lexicon(folder: str | Path | None = None) -> Lexicon:
    """The built-in lists, with any YAML lists of the same form in `folder`, and OMOP's CONCEPT.csv if it is there."""
    if folder is None:
        return _lexicon("{}")
    return _lexicon(json.dumps(read_folder(Path(folder))))


@lru_cache(_REMEMBERED)
def american(word: str) -> str:
    """
    >>> [american(word) for word in ("haemorrhage", "oedema", "tumour", "nebulised", "toes", "four")]
    ['hemorrhage', 'edema', 'tumor', 'nebulized', 'toes', 'four']
    """
    return _BRITISH.sub(lambda found: _AMERICAN[found[0]], word)


def _stem(word: str) -> str:
    return Stemmer.Stemmer("english", 0).stemWord(american(word))  # cheap to make, and not to be shared by threads


@lru_cache(maxsize=4)
def _lexicon(added: str) -> Lexicon:
    return Lexicon(added)


def _lists(lexicon: Lexicon, name: str) -> dict[str, Any]:
    return merged(read_lists(name), lexicon.added.get(name, {}), name)


def _words(lexicon: Lexicon, name: str, key: str) -> frozenset[str]:
    return frozenset(lexicon.lists(name)[key].casefold().split())


def _stems(lexicon: Lexicon, name: str, key: str) -> frozenset[str]:
    return frozenset(map(lexicon.stem, lexicon.words(name, key)))


def _remembered(lexicon: Lexicon, read: Callable[[Lexicon, str], T]) -> Callable[[str], T]:
    return lru_cache(_REMEMBERED)(partial(read, lexicon))
