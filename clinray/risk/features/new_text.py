"""Stays without the text that their notes copied forward, for the setting `new_text_only`."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from clinray.risk.features.corpus import Corpus
from clinray.settings import Settings
from clinray.text.copying.copies import token_origins


def as_read(corpus: Corpus, settings: Settings) -> tuple[Corpus, np.ndarray | slice]:
    """The corpus as a model with these settings reads it, and which of its tokens that leaves."""
    if not getattr(settings, "new_text_only", False):
        return corpus, slice(None)
    new = np.ones(len(corpus.tokens), bool)
    for first, last in pairwise(corpus.stay_offsets):
        offsets = corpus.note_offsets[first : last + 1]
        tokens = slice(offsets[0], offsets[-1])
        origins = token_origins(corpus.tokens[tokens], offsets - offsets[0])
        new[tokens] = origins == np.arange(len(origins))
    kept = np.flatnonzero(new)
    offsets, absent = np.searchsorted(kept, corpus.note_offsets), None if corpus.absent is None else corpus.absent[kept]
    return replace(corpus, tokens=corpus.tokens[kept], note_offsets=offsets, absent=absent), kept
