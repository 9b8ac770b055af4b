"""Sentences as sets of keys: the terms of their plain words, and their concepts."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from clinray.text.clinical.concepts import Concepts
from clinray.text.clinical.reading import Reading
from clinray.text.clinical.stems import opposite_stems, plain_terms

WORD, FIGURE, CONCEPT = range(3)  # kinds of key


@dataclass(frozen=True)
class Keys:
    of_tokens: sparse.csr_array  # bool[T, keys]; a concept is at its last token
    of_sentences: sparse.csr_array  # bool[S, keys], sorted
    kinds: np.ndarray  # int8[keys]
    opposites: np.ndarray  # int64[pairs, 2], keys such as those of left and right; each pair stands both ways round


def read_keys(reading: Reading, sources: int) -> Keys:
    """A concept of the first `sources` sentences brings all that it implies, as cefazolin does an antibiotic."""
    prose, mentions, lexicon = reading.prose, reading.mentions, reading.lexicon
    implied = lexicon.compiled(Concepts).implied
    listed = list(map(lexicon.remembered(plain_terms), prose.tokens.words))
    listed += [(concept.id,) for concept in mentions.concepts]
    listed += [tuple(sorted(implied(concept))) for concept in mentions.concepts]
    flat = list(chain.from_iterable(listed))
    numbers = {key: number for number, key in enumerate(dict.fromkeys(flat))}
    columns = np.fromiter(map(numbers.__getitem__, flat), np.int32, len(flat))
    of_entries = _matrix(columns, np.cumsum([0, *map(len, listed)]), len(numbers))

    tokens, heads = len(prose.tokens.ids), mentions.ends - 1
    entries = len(prose.tokens.words) + mentions.numbers + len(mentions.concepts) * (heads < prose.bounds[sources])
    bounds = np.arange(tokens + 1) + np.searchsorted(heads, np.arange(tokens + 1))
    of_tokens = _matrix(np.insert(prose.tokens.ids, heads + 1, entries), bounds, len(listed)) @ of_entries
    of_sentences = _matrix(of_tokens.indices.copy(), of_tokens.indptr[prose.bounds], len(numbers))
    of_sentences.sum_duplicates()
    kinds = [CONCEPT if ":" in key else FIGURE if key[0].isdecimal() else WORD for key in numbers]
    opposed = lexicon.compiled(opposite_stems) | {"left": {"right"}, "right": {"left"}}
    pairs = [(key, other) for key in opposed if key in numbers for other in opposed[key] if other in numbers]
    opposites = np.array([[numbers[key] for key in pair] for pair in pairs], np.int64).reshape(-1, 2)
    return Keys(of_tokens, of_sentences, np.array(kinds, np.int8), opposites)


def _matrix(columns: np.ndarray, bounds: np.ndarray, width: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(columns), bool), columns, bounds.astype(np.int32)), (len(bounds) - 1, width))
