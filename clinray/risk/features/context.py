"""Notes as a model reads them: their tokens, with the clauses and context that the audit reads too."""

import json
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from clinray.risk.features.corpus import Corpus
from clinray.text.clinical.context import DENIED, ENDED, OTHER
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.clinical.reading import Reading, read, token_context
from clinray.text.segment.tokens import Tokens, tokenize
from clinray.text.word_lists import list_names


@dataclass(frozen=True)
class ReadNotes:
    """Each part is worked out once, when it is first needed."""

    notes: pa.Table  # as `Corpus.from_notes` takes them
    lexicon: Lexicon | None  # None for a model that reads no context

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.notes["text"])

    @cached_property
    def reading(self) -> Reading:
        return read(self.notes["text"], self.lexicon or load_lexicon())

    @cached_property
    def context(self) -> tuple[np.ndarray, np.ndarray]:
        """Each token's states and its clause."""
        return token_context(self.reading, self.tokens)

    def corpus(self, stays: pa.Table, keep_text: bool = False) -> Corpus:
        corpus = Corpus.from_tokens(stays, self.notes, self.tokens, keep_text)
        if self.lexicon is None:
            return corpus
        return replace(corpus, absent=self.context[0] & (DENIED | ENDED | OTHER) != 0, lexicon=self.lexicon)


def stored_lists(lexicon: Lexicon) -> str:
    """Every list in force, as JSON. A model keeps them, and so reads as it did whatever a later release lists."""
    return json.dumps({name: lexicon.lists(name) for name in list_names()})


@lru_cache(maxsize=4)
def stored_lexicon(lists: str) -> Lexicon:
    return _Stored(lists)


class _Stored(Lexicon):
    def __reduce__(self) -> tuple:
        return stored_lexicon, (json.dumps(self.added),)

    def lists(self, name: str) -> dict[str, Any]:
        return self.added[name]
