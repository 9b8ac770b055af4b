"""TM-HGNN on top of a calibrated wide path: the hypergraph learns what the wide path gets wrong.

The wide path is fitted first, on the validation stays too, since it has inner folds of its own. The hypergraph's
outputs are added to its out-of-fold ones, and begin at zero. They are kept only if they lower the validation loss by
over two standard errors, since on a small cohort the best of several epochs is mostly luck. The word vectors are an
encoder's if there is one, and otherwise IDF-weighted LSA, which need less text than word2vec's.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from clinray.risk.features.characters import fit_runs
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.numbers import Numbers
from clinray.risk.features.sparse import count_matrix, inverse_frequencies, tfidf, word_counts
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.scorer import Explainer, Parts
from clinray.risk.models.tm_hgnn.network import TmHgnn
from clinray.risk.models.tm_hgnn_plus.terms import Terms
from clinray.risk.models.tm_hgnn_plus.views import Views
from clinray.risk.models.tm_hgnn_plus.wide import Wide
from clinray.risk.outcomes.outcome import Outcome, Slopes
from clinray.risk.training.data import HeldOut, TrainingData
from clinray.risk.training.trainable import Dropout
from clinray.text.vectors.encoders import unit

if TYPE_CHECKING:
    from clinray.risk.features.pretrained import Pretrained

_LSA_STAYS, _VECTOR_SCALE = 2000, 3
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Inputs:
    graphs: Any  # as TmHgnn encodes them; None if the graph is not used
    wide: Tensor  # float32[S, outputs], the wide path's outputs


class TmHgnnPlus(TmHgnn):
    feature_kind = "terms+lsa"
    feature_settings = (
        "min_count",
        "vector_size",
        "negation",
        "negation_cues",
        "grouping_commas",
        "characters",
        "encoder",
        "window",
        "pieces_per_stay",
    )
    held_out: tuple[tuple[Corpus, np.ndarray], ...] = ()  # while the graph learns: its stays' out-of-fold outputs

    def __init__(self, settings: Any, features: Features, outcome: Outcome) -> None:
        super().__init__(settings, features, outcome)
        self.terms = Terms(features, settings)

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        features = Terms.fit(train, settings, seed).features
        features = features.adding(**fit_runs(train.words, word_counts(train)) if settings.characters else {})
        features = features.adding(**Numbers.fit(train).arrays() if train.has_numbers else {})
        if not settings.encoder:
            sample = train.take(np.random.default_rng(seed).permutation(len(train))[:_LSA_STAYS])
            return features.adding(vectors=_lsa_vectors(features, sample, settings.vector_size, seed))
        from clinray.risk.features.pretrained import Pretrained

        pretrained = Pretrained.load(settings.encoder)
        of_stays, of_words = (
            pretrained.frozen_vectors(train, settings),
            pretrained.word_vectors(features.words, settings.vector_size),
        )
        scale = np.append(of_stays.mean(axis=0), np.sqrt(of_stays.var(axis=0).sum()) or 1)
        return features.adding(vectors=of_words * _VECTOR_SCALE, encoder_scale=scale, **pretrained.arrays())

    @classmethod
    def read_ahead(cls, settings: Any, corpus: Corpus, device: str) -> Corpus:
        if not settings.encoder:
            return corpus
        from clinray.risk.features.pretrained import Pretrained

        return Pretrained.load(settings.encoder).on(device).read_ahead(corpus, settings)

    def learn(self, data: TrainingData) -> HeldOut:
        from threadpoolctl import threadpool_limits

        corpus, targets = data.all_known()
        with threadpool_limits(1):  # so that sums round the same
            self.wide, outputs = Wide.fit(self._views(corpus), corpus, self.outcome, targets, self.settings, data.seed)
        if not self.settings.graph or self.settings.inputs == "numbers":
            self.initialise(data.seed)
            self._silence_graph()
            return HeldOut(outputs, targets)
        alone = self.wide.outputs(self._views(data.val)) if data.spares_val else outputs[len(data.train) :]
        self.held_out = (data.train, outputs[: len(data.train)]), (data.val, alone)
        try:
            with_graph = super().learn(data)
        finally:
            self.held_out = ()
        before, after = (self.outcome.derivatives(own, data.val_targets).losses for own in (alone, with_graph.outputs))
        if (before - after).mean() > _STANDARD_ERRORS * (before - after).std() / np.sqrt(len(alone)):
            return with_graph
        self._silence_graph()
        return HeldOut(outputs, targets)

    @property
    def uses_graph(self) -> bool:
        return self.settings.graph and (bool(self.held_out) or bool(self.head.weight.any()))

    def remarks(self) -> list[str]:
        outcome = "lowered the validation loss, and is used" if self.uses_graph else "did not help, and is not used"
        return [f"the hypergraph {outcome}"] if self.settings.graph else []

    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return super().word_states(corpus) if self.uses_graph else (np.empty(0, np.int64), {})

    def start_from(self, prior: Tensor) -> None:
        self._silence_graph()

    def _silence_graph(self) -> None:
        for parameter in self.head.parameters():
            parameter.data.zero_()

    @cached_property
    def _pretrained(self) -> "Pretrained":
        from clinray.risk.features.pretrained import Pretrained

        return Pretrained.restore(self.features.arrays).on(self.device.type if hasattr(self, "head") else "cpu")

    def _views(self, corpus: Corpus, keep_terms: bool = False) -> Views:
        vectors = None
        if self.settings.encoder and self.settings.inputs != "numbers":
            scale = self.features.arrays["encoder_scale"]
            vectors = np.asarray(
                (self._pretrained.frozen_vectors(corpus, self.settings) - scale[:-1]) / scale[-1], np.float32
            )
        return Views.read(corpus, self.terms, self.numbers, vectors, keep_terms)

    def encode(self, corpus: Corpus) -> Any:
        known = [outputs for stays, outputs in self.held_out if stays is corpus]
        return self._inputs(corpus, known[0] if known else self.wide.outputs(self._views(corpus)))

    def _inputs(self, corpus: Corpus, wide: np.ndarray) -> Inputs:
        return Inputs(TmHgnn.encode(self, corpus) if self.uses_graph else None, self.tensor(wide))

    def forward(self, inputs: Any, rows: np.ndarray, dropout: Dropout) -> Tensor:
        wide = inputs.wide[self.tensor(rows)]
        return wide + super().forward(inputs.graphs, rows, dropout) if inputs.graphs else wide

    def explainer(self, corpus: Corpus) -> tuple[np.ndarray, Explainer]:
        views = self._views(corpus, keep_terms=True)
        inputs, of_wide = self._inputs(corpus, self.wide.outputs(views)), self.wide.explainer(views, corpus)

        def explain(slopes: Slopes) -> Parts:
            tokens, numbers = of_wide(slopes)
            return Parts(
                tokens + self._token_parts(corpus, inputs.graphs, slopes) if inputs.graphs else tokens, numbers
            )

        with self.running():
            return self.evaluate(inputs, len(corpus)).cpu().numpy(), explain

    def embed(self, corpus: Corpus) -> np.ndarray:
        """The mean of a stay's word vectors, of unit length. The hypergraph's own states may never have been learnt."""
        tokens, offsets = self.features.known_tokens(corpus)
        counts = count_matrix(tokens, offsets[corpus.stay_offsets], len(self.features.words)).log1p()
        return unit(counts @ self.features.arrays["vectors"])

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        capped = super().capped_words(corpus) if self.uses_graph else {}
        return {f"{reason}, in the graph only": count for reason, count in capped.items()}

    def weights(self) -> dict[str, np.ndarray]:
        return super().weights() | self.wide.arrays()

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        self.wide = Wide.restore(weights, self.outputs)
        super().restore(
            {name: array for name, array in weights.items() if not name.startswith(("wide.", "trees.", "cues."))}
        )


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
        vectors *= _VECTOR_SCALE / vectors.std()
    return vectors
