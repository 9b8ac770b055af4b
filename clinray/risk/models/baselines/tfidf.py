"""The baseline that every model is reported beside: a linear model of TF-IDF over words and runs of characters, and
of any events and covariates. Its penalty is chosen by cross-validation, on all the stays that are not held out."""

from typing import Any

import numpy as np

from clinray.risk.features.characters import character_view, fit_runs
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import Numbers
from clinray.risk.features.sparse import View, count_matrix, inverse_frequencies, tfidf, word_counts
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.linear.ridge import Regressions, Ridges, inner_folds
from clinray.risk.models.linear.stack import fit_stack
from clinray.risk.models.linear.weights import Linear, token_parts
from clinray.risk.models.scorer import Explainer, Parts, Scorer
from clinray.risk.outcomes.outcome import Slopes
from clinray.risk.training.data import HeldOut, TrainingData

_PENALTIES = (0.1, 0.5, 2, 8, 32)
_NUMBER_WEIGHTS = (0.5, 0.1, 2.5)  # that of the text being 1


class Tfidf(Scorer):
    feature_kind, feature_settings = "tfidf", ("min_count", "characters")

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Features.count(train, settings.min_count)
        runs = fit_runs(train.words, word_counts(train)) if settings.characters else {}
        numbers = Numbers.fit(train).arrays() if train.has_numbers else {}
        return features.adding(idf=inverse_frequencies(_counts(features, train)), **runs, **numbers)

    def learn(self, data: TrainingData) -> HeldOut:
        from threadpoolctl import threadpool_limits

        corpus, targets = data.all_known()
        views, strength = self._views(corpus), self.settings.strength
        regressions = Regressions(views, *self.outcome.least_squares(targets), inner_folds(corpus, data.seed))
        text = {name: 1 / len(own) for own in [views.keys() - {"numbers"}] for name in sorted(own)}
        kernels = [text | {"numbers": weight} for weight in _NUMBER_WEIGHTS] if "numbers" in views else [text]
        with threadpool_limits(1):  # so that sums round the same
            best, penalty = _best(regressions, kernels[0], _PENALTIES if strength is None else (1 / strength,))
            others = (regressions.fit(kernel, [penalty]) for kernel in kernels[1:])
            best = max([best, *others], key=lambda fit: _agreement(regressions, fit.held_out[..., 0]))
            stack = fit_stack(best.held_out, self.outcome, targets)
            self.linear = Linear.of(views, [best], stack.shares, stack.bias)
        return HeldOut(stack.outputs(best.held_out), targets)

    def predict(self, corpus: Corpus) -> np.ndarray:
        return self.linear.outputs(self._views(corpus))

    def explainer(self, corpus: Corpus) -> tuple[np.ndarray, Explainer]:
        entries = self.linear.explainer(views := self._views(corpus))
        terms = {"words": self.features.lookup(corpus)[corpus.tokens], "characters": corpus.tokens}

        def explain(slopes: Slopes) -> Parts:
            parts = entries(slopes)
            of_tokens = [np.zeros((len(corpus.tokens), 1), np.float32)]
            of_tokens += [
                token_parts(parts[name], terms[name][:, None], corpus.token_offsets) for name in terms if name in parts
            ]
            return Parts(
                np.sum(of_tokens, axis=0)[:, 0], Numbers.unhinged(parts["numbers"]) if "numbers" in parts else None
            )

        return self.linear.outputs(views), explain

    def weights(self) -> dict[str, np.ndarray]:
        return self.linear.arrays()

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.linear = Linear.restore(weights, self.outcome.outputs)

    def _views(self, corpus: Corpus) -> dict[str, View]:
        views, inputs = {}, self.settings.inputs
        if inputs != "numbers":
            views["words"] = View(tfidf(_counts(self.features, corpus), self.features.arrays["idf"]))
        if inputs != "numbers" and self.settings.characters:
            views["characters"] = character_view(self.features.arrays, corpus.words, word_counts(corpus))
        if inputs != "notes" and self.numbers:
            views["numbers"] = View(self.numbers.hinged(self.numbers.table(corpus)))
        return views


def _counts(features: Features, corpus: Corpus) -> Any:
    tokens, offsets = features.known_tokens(corpus)
    return count_matrix(tokens, offsets[corpus.stay_offsets], len(features.words))


def _best(regressions: Regressions, kernel: dict[str, float], penalties: tuple[float, ...]) -> tuple[Ridges, float]:
    fit = regressions.fit(kernel, penalties)
    at = [int(np.argmax([_agreement(regressions, fit.held_out[..., own]) for own in range(len(penalties))]))]
    return Ridges(kernel, fit.duals[..., at], fit.intercepts[..., at], fit.held_out[..., at]), penalties[at[0]]


def _agreement(regressions: Regressions, scores: np.ndarray) -> float:
    """The scores' correlation with what was wanted, but for a constant. Their scale is left to the calibration."""
    weights = regressions.weights
    centred = scores - np.average(scores, axis=0, weights=weights).astype(np.float32)
    products, squares = (weights @ np.einsum("so,so->s", centred, other) for other in (regressions.wanted, centred))
    return float(products / np.sqrt(squares + 1e-12))
