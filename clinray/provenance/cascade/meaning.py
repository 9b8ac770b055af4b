"""The cascade's last and slowest evidence: an encoder's view of the sentences that shared terms leave unclear."""

from functools import lru_cache

import numpy as np

from clinray.provenance.cascade.shortlist import Shortlists
from clinray.provenance.chart import Chart
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import Prose, read_prose
from clinray.text.vectors.encoders import Embeddings, Encoder, unit

_CLEAR = 0.5  # A source that holds this share of a sentence's terms needs no second opinion.
_ASKED = 6  # how many of the shortlist are embedded
_UNRELATED = (
    "The wound was closed with sutures. She lives alone and works as a teacher. Potassium was repleted overnight. "
    "Lungs are clear on both sides. He will see his dentist next week. The scan showed a small cyst."
)


def similarities(chart: Chart, shortlists: Shortlists, unsettled: np.ndarray, embeddings: Embeddings) -> np.ndarray:
    """How alike in meaning each statement and its candidates are, float64[statements, LENGTH]; 0 if not asked.

    The scale runs from 0, as alike as unrelated sentences are to this encoder, to 1.
    """
    scores = np.zeros(shortlists.candidates.shape)
    unclear = np.flatnonzero(unsettled & (shortlists.overlap.max(1, initial=0) < _CLEAR))
    rows, places = np.nonzero(shortlists.candidates[unclear, :_ASKED] >= 0)
    statements = unclear[rows]
    pairs = np.column_stack([statements + chart.first_statement, shortlists.candidates[statements, places]])
    if len(pairs):
        chance = _chance(embeddings.encoder)
        scores[statements, places] = (_compare(chart.prose, pairs, embeddings) - chance) / max(1 - chance, 1e-6)
    return scores.clip(0, 1)


def _compare(prose: Prose, pairs: np.ndarray, embeddings: Embeddings) -> np.ndarray:
    """The mean of two views of each pair of sentences: their centroids' cosine, and the relaxed word mover's."""
    sentences = np.unique(pairs).tolist()
    words, centroids = {}, {}
    for sentence, vectors in zip(sentences, embeddings.of(prose, sentences), strict=True):
        words[sentence] = unit(vectors[prose.content[prose.bounds[sentence] : prose.bounds[sentence + 1]]])
        centroids[sentence] = unit(words[sentence].mean(0))
    return (
        np.array([centroids[a] @ centroids[b] + (words[a] @ words[b].T).max(1).mean() for a, b in pairs.tolist()]) / 2
    )


@lru_cache(maxsize=2)
def _chance(encoder: Encoder) -> float:
    prose = read_prose([_UNRELATED], headings())
    return float(_compare(prose, np.column_stack(np.triu_indices(len(prose.notes), 1)), Embeddings(encoder)).mean())
