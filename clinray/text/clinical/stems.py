"""Terms: what words come to once endings, short forms and brand names are put aside."""

from functools import cache, lru_cache
from itertools import chain

import numpy as np
import Stemmer
from scipy import sparse

from clinray.text.segment.sentences import Prose
from clinray.text.word_lists import read_lists, word_set


@cache
def number_words() -> dict[str, int]:
    lists = read_lists("words")
    units = {word: value for value, word in enumerate(lists["units"].split())}
    return units | {word: 10 * tens for tens, word in enumerate(lists["tens"].split(), 2)}


@cache
def _meanings() -> dict[str, str]:
    synonyms = read_lists("synonyms")
    return synonyms["abbreviations"] | synonyms["brands"] | {word: str(value) for word, value in number_words().items()}


@lru_cache(maxsize=200_000)
def terms_of(word: str) -> tuple[str, ...]:
    """The terms of a normalised word. A function word has none.

    >>> [terms_of(word) for word in ("the", "lasix", "furosemide", "aki", "two", "1,200.50")]
    [(), ('furosemid',), ('furosemid',), ('acut', 'kidney', 'injuri'), ('2',), ('1200.5',)]
    """
    if word in word_set("function"):
        return ()
    if word[0].isdecimal():
        return (word.replace(",", "").rstrip("0").rstrip(".") if "." in word else word.replace(",", ""),)
    # A stemmer is cheap to make, and must not be shared between threads.
    return tuple(Stemmer.Stemmer("english", 0).stemWords(_meanings().get(word, word).split()))


def term_bags(prose: Prose) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Which terms each word has, in order, bool[words, terms], and which each sentence has, bool[S, terms]."""
    listed = list(map(terms_of, prose.tokens.words))
    flat = list(chain.from_iterable(listed))
    terms = {term: index for index, term in enumerate(dict.fromkeys(flat))}
    columns = np.fromiter(map(terms.__getitem__, flat), np.int32, len(flat))
    of_words = _matrix(columns, np.cumsum([0, *map(len, listed)]), len(terms))
    return of_words, _matrix(prose.tokens.ids, prose.bounds, len(listed)) @ of_words


def _matrix(columns: np.ndarray, bounds: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(columns), bool), columns, bounds.astype(np.int32)), (len(bounds) - 1, width))
