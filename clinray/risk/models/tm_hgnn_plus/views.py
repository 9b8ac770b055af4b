"""Stays as the wide path of tm-hgnn-plus sees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clinray.risk.features.characters import character_view
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import Numbers
from clinray.risk.features.runs import owners_of
from clinray.risk.features.sparse import Matrix, View, word_counts
from clinray.risk.features.tally import tally
from clinray.risk.models.linear.weights import token_parts
from clinray.risk.models.tm_hgnn_plus.terms import CONCEPT, KINDS, NUMBER, WORD, Terms


@dataclass(frozen=True)
class Views:
    """- whole: all terms, where each kind of term has a set length; older notes count less
    - opening: words, weighted towards the opening of their notes
    - severity: the number of concepts
    - characters, numbers and encoder, where the model has them
    """

    named: dict[str, View]
    table: np.ndarray  # float32[S, columns], the numbers as they are
    of_tokens: np.ndarray | None  # int32[T, 6], each token's terms, if they were asked for

    @classmethod
    def read(
        cls, corpus: Corpus, terms: Terms, numbers: Numbers | None, vectors: np.ndarray | None, keep_terms: bool = False
    ) -> Self:
        settings, named, of_tokens = terms.settings, dict[str, View](), None
        if settings.inputs != "numbers":
            named, of_tokens = _of_terms(corpus, terms, keep_terms)
            if settings.characters:
                named["characters"] = character_view(terms.features.arrays, corpus.words, word_counts(corpus))
            if vectors is not None:
                named["encoder"] = View(vectors)
        if numbers is None or settings.inputs == "notes":
            return cls(named, np.empty((len(corpus), 0), np.float32), of_tokens)
        return cls(named | {"numbers": View(numbers.hinged(table := numbers.table(corpus)))}, table, of_tokens)

    @property
    def terms(self) -> sparse.csr_array | None:
        return self.named["whole"].rows if "whole" in self.named else None

    def token_parts(self, corpus: Corpus, parts: dict[str, Matrix]) -> np.ndarray:
        """Each token's share of the `parts` of the views' entries, float32[T]."""
        if (terms := self.of_tokens) is None:
            return np.zeros(len(corpus.tokens), np.float32)
        whole = token_parts(parts["whole"], terms, corpus.token_offsets)
        # A phrase's part is shared with the word before, unless the phrase opens a note.
        shared = whole[:, 1] / 2
        shared[corpus.note_offsets[corpus.note_offsets < len(shared)]] = 0
        total = whole @ np.ones(whole.shape[1], np.float32) - shared + np.roll(shared, -1)
        for name, own in {
            "opening": terms[:, :1],
            "severity": terms[:, -1:],
            "characters": corpus.tokens[:, None],
        }.items():
            if name in parts:
                total += token_parts(parts[name], own, corpus.token_offsets)[:, 0]
        return total


def _of_terms(corpus: Corpus, terms: Terms, keep_terms: bool) -> tuple[dict[str, View], np.ndarray | None]:
    hours, idf, settings = corpus.hours, terms.features.arrays["idf"], terms.settings
    ages = np.maximum.reduceat(hours, corpus.stay_offsets[:-1])[owners_of(corpus.stay_offsets)] - hours
    recency = np.repeat(_fading(ages, settings.recency_hours), np.diff(corpus.note_offsets))
    lengths = np.sqrt([1, settings.phrase_weight, settings.number_weight, 0], dtype=np.float32)
    lengths /= np.linalg.norm(lengths)
    chunks, kept = [], []
    for stays, run, of_tokens in terms.of_tokens(corpus):
        offsets = corpus.token_offsets[stays.start : stays.stop + 1]
        weights = np.stack([recency[offsets[0] : offsets[-1]], _fading(run.depth, settings.opening_words)], 1)
        columns, counts, greatest, bounds = tally(of_tokens, offsets - offsets[0], weights, len(idf))
        kinds = terms.kinds[columns]
        values = np.where(kinds == NUMBER, 1, (1 + np.log(counts)) * idf[columns] * greatest[:, 0])
        groups = owners_of(bounds) * len(KINDS) + kinds
        views = (
            _unit(values, groups) * lengths[kinds],
            _unit(values * greatest[:, 1], groups) * (kinds == WORD),
            (kinds == CONCEPT) * np.float32(settings.severity),
        )
        chunks.append([_matrix(view, columns, bounds, len(idf)) for view in views])
        kept += [of_tokens] if keep_terms else []
    whole, opening, concepts = (sparse.vstack(own, format="csr") for own in zip(*chunks, strict=True))
    counting = sparse.csr_array(np.asarray(terms.kinds == CONCEPT, np.float32)[:, None])
    named = {"whole": View(whole), "opening": View(opening), "severity": View(concepts, counting)}
    return named, np.vstack(kept) if keep_terms else None


def _fading(distances: np.ndarray, half: float | None) -> np.ndarray:
    """1 at no distance, 1/2 at `half`, and never quite 0."""
    return (1 / (1 + distances / (half or np.inf))).astype(np.float32)


def _unit(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.bincount(groups, values**2), dtype=np.float32).clip(1e-20)[groups]


def _matrix(values: np.ndarray, columns: np.ndarray, bounds: np.ndarray, width: int) -> sparse.csr_array:
    kept = np.flatnonzero(values)
    offsets = np.searchsorted(kept, bounds).astype(np.int32)
    return sparse.csr_array((values[kept], columns[kept], offsets), shape=(len(bounds) - 1, width))
