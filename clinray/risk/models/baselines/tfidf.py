"""Sublinear word TF-IDF and logistic regression: the baseline that every model is reported beside."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.sparse import count_matrix, inverse_frequencies, logistic_path, tfidf, token_parts
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.scorer import Scorer, TrainingData, log_odds_slopes

_STRENGTHS = (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)


class Tfidf(Scorer):
    feature_kind, feature_settings = "tfidf", ("min_count",)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Features.count(train, settings.min_count)
        return features.adding(idf=inverse_frequencies(_counts(features, train)))

    def learn(self, data: TrainingData) -> tuple[np.ndarray, np.ndarray]:
        """Weaken the penalty until the validation loss has risen twice."""
        strengths = _STRENGTHS if self.settings.strength is None else [self.settings.strength]
        val, losses = self._matrix(data.val), []
        for weight, bias in logistic_path(self._matrix(data.train), data.train_targets, self.classes, strengths):
            losses.append(-log_softmax(val @ weight + bias, axis=1)[np.arange(val.shape[0]), data.val_targets].mean())
            since_best = len(losses) - 1 - np.argmin(losses)
            if since_best == 0:
                self.weight, self.bias = weight, bias
            elif since_best == 2:
                break
        return val @ self.weight + self.bias, data.val_targets

    def logits(self, corpus: Corpus) -> np.ndarray:
        return self._matrix(corpus) @ self.weight + self.bias

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        matrix, words = self._matrix(corpus), self.features.lookup(corpus)[corpus.tokens, None]
        logits = matrix @ self.weight + self.bias
        return logits, token_parts(matrix, self.weight, log_odds_slopes(logits), words, corpus.token_offsets)[:, 0]

    def weights(self) -> dict[str, np.ndarray]:
        return {"weight": self.weight, "bias": self.bias}

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.weight = weights["weight"].reshape(len(self.features.words), self.classes)
        self.bias = weights["bias"].reshape(self.classes)

    def _matrix(self, corpus: Corpus) -> sparse.csr_array:
        return tfidf(_counts(self.features, corpus), self.features.arrays["idf"])


def _counts(features: Features, corpus: Corpus) -> sparse.csr_array:
    tokens, offsets = features.known_tokens(corpus)
    return count_matrix(tokens, offsets[corpus.stay_offsets], len(features.words))
