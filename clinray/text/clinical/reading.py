"""The one reading of clinical language, which prediction, provenance and the audit share.

Notes are cut into sentences and their shorthand is spelled out. Clauses, context, concepts and quantities are all
found in those plain words, each only when it is first asked for.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from clinray.text.clinical.clauses import read_roles, split_clauses
from clinray.text.clinical.concepts import Concepts, Mentions
from clinray.text.clinical.context import CUE, read_context
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.clinical.quantities import read_quantities
from clinray.text.clinical.shorthand import spell_out
from clinray.text.segment.sentences import Prose, read_prose
from clinray.text.segment.signs import read_signs
from clinray.text.segment.tokens import Tokens

Texts: TypeAlias = Sequence[str] | pa.Array | pa.ChunkedArray


class Reading:
    """`prose` has the plain words, T tokens in all. Those of one short form all have that form's characters.

    >>> reading = read(["Afebrile, but ?PNA. Lasix 0.5g bd"])
    >>> reading.words(0, len(reading.context))
    ['no', 'fever', 'but', 'pneumonia', 'lasix', '0.5', 'g', 'twice', 'daily']
    >>> sorted(concept.id for concept in reading.mentions.concepts), reading.quantities["value"].tolist()
    (['HP:0001945', 'HP:0002090', 'drug:furosemide'], [0.5, 2.0])
    """

    def __init__(self, written: Prose, lexicon: Lexicon) -> None:
        self.written, self.lexicon = written, lexicon
        self.prose, self.meanings = spell_out(written, lexicon)

    def words(self, start: int, end: int) -> list[str]:
        return [self.prose.tokens.words[word] for word in self.prose.tokens.ids[start:end].tolist()]

    @cached_property
    def signs(self) -> np.ndarray:
        return read_signs(self.prose)

    @cached_property
    def roles(self) -> np.ndarray:
        return read_roles(self.prose, self.lexicon)

    @cached_property
    def clauses(self) -> np.ndarray:
        return split_clauses(self.prose.bounds, self.prose.layout, self.roles)

    @cached_property
    def clause_of(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.clauses) - 1), np.diff(self.clauses))

    @cached_property
    def context(self) -> np.ndarray:
        return read_context(self.prose, self.lexicon, self.clauses, self.roles, self.signs)

    @cached_property
    def mentions(self) -> Mentions:
        return self.lexicon.compiled(Concepts).find(self.prose)

    @cached_property
    def quantities(self) -> np.ndarray:
        return read_quantities(self.prose, self.lexicon, self.signs)

    @cached_property
    def quantity_starts(self) -> np.ndarray:
        return np.ascontiguousarray(self.quantities["start"])


def read(texts: Texts, lexicon: Lexicon | None = None) -> Reading:
    lexicon = lexicon or load_lexicon()
    listed = texts.to_pylist() if isinstance(texts, pa.Array | pa.ChunkedArray) else texts
    return Reading(read_prose([text or "" for text in listed], lexicon.headings()), lexicon)


def token_context(reading: Reading, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """For each of the `tokens` of the same texts, its states (the bits of `context`) and its clause: int32[T] each.

    Clauses are numbered through all the texts. A heading's or a tag's tokens have no state, and clause -1.
    No vocabulary is loaded.

    >>> from clinray.text.clinical.context import DENIED
    >>> from clinray.text.segment.tokens import tokenize
    >>> texts = ["No fever. Intubated overnight", "Afebrile"]
    >>> states, clauses = token_context(read(texts), tokenize(texts))
    >>> (states & DENIED).tolist(), clauses.tolist()
    ([0, 1, 0, 0, 1], [0, 0, 1, 1, 2])
    """
    states, clauses = np.zeros(len(tokens.ids), np.int32), np.full(len(tokens.ids), -1, np.int32)
    plain = reading.prose.tokens
    if len(plain.ids):
        starts, places = places_in(plain, plain.starts), places_in(tokens, tokens.starts)
        firsts = np.flatnonzero(np.diff(starts, prepend=-1))  # A short form has the states of all its words.
        merged = np.bitwise_or.reduceat(reading.context, firsts) & (
            np.bitwise_and.reduceat(reading.context, firsts) | ~CUE
        )
        owners = np.searchsorted(starts[firsts], places, "right") - 1
        inside = (owners >= 0) & (places < places_in(plain, plain.ends)[firsts[owners]])
        states[inside], clauses[inside] = merged[owners[inside]], reading.clause_of[firsts[owners[inside]]]
    return states, clauses


def places_in(tokens: Tokens, characters: np.ndarray) -> np.ndarray:
    """Offsets that rise through all the texts."""
    return np.repeat(np.arange(len(tokens.offsets) - 1) << 32, np.diff(tokens.offsets)) + characters
