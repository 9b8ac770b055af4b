"""TM-HGNN on top of a calibrated wide path: the hypergraph learns what the wide path gets wrong.

The wide path is fitted first. The hypergraph's logits are added to its out-of-fold ones, and begin at zero. They are
kept only if they lower the validation loss by more than its standard error, since on a small cohort the best of several
epochs is mostly luck. The word vectors are IDF-weighted LSA, which need less text than word2vec's.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import log_softmax
from torch import Tensor

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.sparse import count_matrix, inverse_frequencies, tfidf
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.scorer import log_odds_slopes
from clinray.risk.models.tm_hgnn.network import TmHgnn
from clinray.risk.models.tm_hgnn_plus.terms import Terms
from clinray.risk.models.tm_hgnn_plus.wide import Views, Wide
from clinray.risk.tasks.classes import Classes
from clinray.risk.training.data import TrainingData
from clinray.risk.training.trainable import Dropout

_LSA_STAYS, _LSA_SCALE = 2000, 3


@dataclass(frozen=True)
class Inputs:
    graphs: Any  # as TmHgnn encodes them; None if the graph is not used
    wide: Tensor  # float32[S, outputs], the wide path's logits


class TmHgnnPlus(TmHgnn):
    feature_kind, feature_settings = (
        "terms+lsa",
        ("min_count", "vector_size", "negation", "negation_cues", "grouping_commas"),
    )
    outcome: Classes
    held_out: tuple[Corpus, np.ndarray] | None = None  # during a fit, the training stays and their out-of-fold logits

    def __init__(self, settings: Any, features: Features, outcome: Classes) -> None:
        super().__init__(settings, features, outcome)
        self.terms = Terms(features, settings)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Terms.fit(train, settings, seed).features
        sample = train.take(np.random.default_rng(seed).permutation(len(train))[:_LSA_STAYS])
        return features.adding(vectors=_lsa_vectors(features, sample, settings.vector_size, seed))

    def learn(self, data: TrainingData) -> np.ndarray:
        train, targets = data.train, data.train_targets
        self.wide, logits = Wide.fit(self.terms, train, targets, len(self.outcome), self.settings, data.seed)
        self.held_out = train, logits
        try:
            with_graph = super().learn(data)
        finally:
            self.held_out = None
        alone = self._wide_logits(data.val)
        logs = [log_softmax(self.outcome.logits(outputs), axis=1) for outputs in (with_graph, alone)]
        gains = (logs[0] - logs[1])[np.arange(len(alone)), data.val_targets]
        if gains.mean() > gains.std() / np.sqrt(len(gains)):
            return with_graph
        self._silence_graph()
        return alone

    @property
    def uses_graph(self) -> bool:
        return self.settings.graph and (self.held_out is not None or bool(self.head.weight.any()))

    def remarks(self) -> list[str]:
        outcome = "lowered the validation loss, and is used" if self.uses_graph else "did not help, and is not used"
        return [f"the hypergraph {outcome}"] if self.settings.graph else []

    def start_from(self, prior: Tensor) -> None:
        self._silence_graph()

    def _wide_logits(self, corpus: Corpus) -> np.ndarray:
        return np.vstack([self.wide.logits(views) for *_, views in Views.read(self.terms, corpus, self.settings)])

    def _silence_graph(self) -> None:
        for parameter in self.head.parameters():
            parameter.data.zero_()

    def encode(self, corpus: Corpus) -> Any:
        if self.held_out is not None and corpus is self.held_out[0]:
            logits = self.held_out[1]
        else:
            logits = self._wide_logits(corpus)
        return Inputs(super().encode(corpus) if self.uses_graph else None, self.tensor(logits))

    def forward(self, inputs: Any, rows: np.ndarray, dropout: Dropout) -> Tensor:
        graph = super().forward(inputs.graphs, rows, dropout) if inputs.graphs else 0 * self.head.bias
        return inputs.wide[self.tensor(rows)] + graph

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        chunks = list(Views.read(self.terms, corpus, self.settings))
        logits = np.vstack([self.wide.logits(views) for *_, views in chunks])
        parts = np.zeros(len(corpus.tokens), np.float32)
        if self.uses_graph:
            logits, parts = self._explain(corpus, logits)
        slopes, of_terms = log_odds_slopes(logits), []
        for stays, terms, views in chunks:
            offsets = corpus.token_offsets[stays.start : stays.stop + 1]
            of_terms.append(self.wide.token_parts(views, slopes[stays], terms, offsets - offsets[0]))
        wide = np.vstack(of_terms)
        # A phrase's part is shared with the word before, unless the phrase opens a note.
        shared = wide[:, 1] / 2
        shared[corpus.note_offsets[corpus.note_offsets < len(shared)]] = 0
        return logits, parts + wide @ np.ones(wide.shape[1], np.float32) - shared + np.roll(shared, -1)

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        capped = super().capped_words(corpus) if self.uses_graph else {}
        return {f"{reason}, in the graph only": count for reason, count in capped.items()}

    def weights(self) -> dict[str, np.ndarray]:
        return super().weights() | {f"wide.{name}": array for name, array in vars(self.wide).items()}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.wide = Wide(*(weights[f"wide.{field.name}"] for field in fields(Wide)))
        super().restore({name: array for name, array in weights.items() if not name.startswith("wide.")})


def _lsa_vectors(features: Features, stays: Corpus, size: int, seed: int) -> np.ndarray:
    """float32[words, size], from the leading singular vectors of the notes' TF-IDF matrix."""
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    counts = count_matrix(*features.known_tokens(stays), len(features.words))
    vectors, idf = np.zeros((len(features.words), size), np.float32), inverse_frequencies(counts)
    if counts.nnz:
        with threadpool_limits(1):
            axes = randomized_svd(tfidf(counts, idf), size, n_iter=2, random_state=seed % 2**32)[2]
        vectors[:, : len(axes)] = axes.T * idf[:, None]
        vectors *= _LSA_SCALE / vectors.std()
    return vectors
