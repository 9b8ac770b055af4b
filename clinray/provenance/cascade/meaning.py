"""The cascade's last and slowest evidence: an encoder's view of the sentences that shared terms leave unclear."""

from functools import lru_cache

import numpy as np

from clinray.provenance.chart import Chart
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import Prose, read_prose
from clinray.text.vectors.encoders import Embeddings, Encoder, unit

FEATURES = ("odds", "similarity", "short_of_best")
_CLEAR = 2  # log-odds; a sentence whose candidates are all surer than this, either way, needs no second opinion
_ASKED = 6  # how many of the shortlist are embedded
_UNRELATED = (
    "The wound was closed with sutures. She lives alone and works as a teacher. Potassium was repleted overnight. "
    "Lungs are clear on both sides. He will see his dentist next week. The scan showed a small cyst."
)


def similarities(chart: Chart, candidates: np.ndarray, odds: np.ndarray, embeddings: Embeddings) -> np.ndarray:
    """How alike in meaning each statement and its likeliest candidates are, or NaN: float64[statements, LENGTH].

    The scale runs from 0, as alike as unrelated sentences are to this encoder, to 1.
    """
    scores, likeliest = np.full(candidates.shape, np.nan), np.argsort(-odds, kind="stable")[:, :_ASKED]
    ranked = np.take_along_axis(odds, likeliest, 1)
    unclear = (abs(ranked) < _CLEAR).any(1, keepdims=True) | (ranked[:, :1] < 0)
    statements, ranks = np.nonzero(unclear & np.isfinite(ranked))
    places = likeliest[statements, ranks]
    pairs = np.column_stack([statements + chart.first_statement, candidates[statements, places]])
    if len(pairs):
        chance = _chance(embeddings.encoder)
        scores[statements, places] = (_compare(chart.prose, pairs, embeddings) - chance) / max(1 - chance, 1e-6)
    return scores.clip(0, 1)


def describe_meaning(odds: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    """float64[statements, LENGTH, FEATURES]."""
    alike = np.nan_to_num(similarities)
    return np.stack([odds, alike, alike - alike.max(1, keepdims=True, initial=0)], axis=-1)


def _compare(prose: Prose, pairs: np.ndarray, embeddings: Embeddings) -> np.ndarray:
    """The mean of two views of each pair of sentences: their centroids' cosine, and the relaxed word mover's."""
    sentences = np.unique(pairs).tolist()
    words, centroids = {}, {}
    for sentence, vectors in zip(sentences, embeddings.of(prose, sentences), strict=True):
        content = prose.content[prose.bounds[sentence] : prose.bounds[sentence + 1]]
        words[sentence] = unit(vectors[content] if content.any() else vectors)
        centroids[sentence] = unit(words[sentence].mean(0))
    return (
        np.array([centroids[a] @ centroids[b] + (words[a] @ words[b].T).max(1).mean() for a, b in pairs.tolist()]) / 2
    )


@lru_cache(maxsize=2)
def _chance(encoder: Encoder) -> float:
    prose = read_prose([_UNRELATED], headings())
    return float(_compare(prose, np.column_stack(np.triu_indices(len(prose.notes), 1)), Embeddings(encoder)).mean())
