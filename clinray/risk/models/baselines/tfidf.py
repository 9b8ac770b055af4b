"""Sublinear word TF-IDF and logistic regression: the baseline that every model is reported beside."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.sparse import count_matrix, inverse_frequencies, logistic_path, tfidf, token_parts
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.scorer import Scorer, log_odds_slopes
from clinray.risk.tasks.classes import Classes
from clinray.risk.training.data import TrainingData

_STRENGTHS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


class Tfidf(Scorer):
    feature_kind, feature_settings = "tfidf", ("min_count",)
    outcome: Classes

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Features.count(train, settings.min_count)
        return features.adding(idf=inverse_frequencies(_counts(features, train)))

    def learn(self, data: TrainingData) -> np.ndarray:
        """Weaken the penalty until the validation loss has risen twice."""
        strengths = _STRENGTHS if self.settings.strength is None else [self.settings.strength]
        val, losses = self._matrix(data.val), []
        for weight, bias in logistic_path(self._matrix(data.train), data.train_targets, len(self.outcome), strengths):
            losses.append(-log_softmax(val @ weight + bias, axis=1)[np.arange(val.shape[0]), data.val_targets].mean())
            since_best = len(losses) - 1 - np.argmin(losses)
            if since_best == 0:
                self.weight, self.bias = weight, bias
            elif since_best == 2:
                break
        return self._outputs(val)

    def predict(self, corpus: Corpus) -> np.ndarray:
        return self._outputs(self._matrix(corpus))

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        matrix, words = self._matrix(corpus), self.features.lookup(corpus)[corpus.tokens, None]
        outputs, weight = self._outputs(matrix), self.weight[:, -self.outcome.outputs :]
        return outputs, token_parts(matrix, weight, log_odds_slopes(outputs), words, corpus.token_offsets)[:, 0]

    def weights(self) -> dict[str, np.ndarray]:
        return {"weight": self.weight, "bias": self.bias}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.weight = weights["weight"].reshape(len(self.features.words), len(self.outcome))
        self.bias = weights["bias"].reshape(len(self.outcome))

    def _outputs(self, matrix: sparse.csr_array) -> np.ndarray:
        """Of two classes, the first's weights are all 0."""
        return (matrix @ self.weight + self.bias)[:, -self.outcome.outputs :]

    def _matrix(self, corpus: Corpus) -> sparse.csr_array:
        return tfidf(_counts(self.features, corpus), self.features.arrays["idf"])


def _counts(features: Features, corpus: Corpus) -> sparse.csr_array:
    tokens, offsets = features.known_tokens(corpus)
    return count_matrix(tokens, offsets[corpus.stay_offsets], len(features.words))
