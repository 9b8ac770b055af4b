"""The wide path of tm-hgnn-plus: a calibrated linear model over words, phrases, numbers and severity.

A stay has two sparse views: all its terms, and its words weighted towards the opening of their notes. Each view gets a
ridge regression at a weak and at a strong penalty, in each inner fold. A logistic layer, fitted on out-of-fold scores,
weighs these four and the count of severity concepts, which also calibrates them. All of it is linear, so it is kept
as one matrix for each view.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from clinray.risk.cohort.splits import stratified_parts
from clinray.risk.features.corpus import Corpus, owners_of
from clinray.risk.features.sparse import token_parts
from clinray.risk.features.tally import tally
from clinray.risk.models.tm_hgnn_plus.terms import CONCEPT, KINDS, NUMBER, WORD, Terms
from clinray.risk.settings import PlusSettings

_FOLDS = 5
_DENSE_STAYS = 3000  # up to which the Gram matrix is cheaper than two sparse products at every iteration
_STACK_PENALTY = 2.0


@dataclass(frozen=True)
class Views:
    """Sparse [stays, terms] matrices."""

    whole: sparse.csr_array  # concepts apart, each kind of term has a set length
    opening: sparse.csr_array
    concepts: sparse.csr_array  # ones

    @classmethod
    def read(cls, terms: Terms, corpus: Corpus, settings: PlusSettings) -> Iterator[tuple[slice, np.ndarray, Self]]:
        """Runs of whole stays, with their tokens' terms and their views."""
        hours, idf = corpus.hours, terms.features.arrays["idf"]
        ages = np.maximum.reduceat(hours, corpus.stay_offsets[:-1])[owners_of(corpus.stay_offsets)] - hours
        recency = np.repeat(_fading(ages, settings.recency_hours), np.diff(corpus.note_offsets))
        lengths = np.sqrt([1, settings.phrase_weight, settings.number_weight, 0], dtype=np.float32)
        lengths /= np.linalg.norm(lengths)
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
            yield stays, of_tokens, cls(*(_matrix(view, columns, bounds, len(idf)) for view in views))


@dataclass(frozen=True)
class Wide:
    """logits = whole @ `whole` + opening @ `opening` + (number of concepts) * `severity` + `bias`."""

    whole: np.ndarray  # float32[terms, outputs]
    opening: np.ndarray  # float32[terms, outputs]
    severity: np.ndarray  # float32[outputs]
    bias: np.ndarray  # float32[outputs]

    def logits(self, views: Views) -> np.ndarray:
        concepts = views.concepts.sum(axis=1)[:, None]
        return views.whole @ self.whole + views.opening @ self.opening + concepts * self.severity + self.bias

    def token_parts(self, views: Views, slopes: np.ndarray, terms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Each token's part in `logits · slopes`, for each of its `terms`, float32[T, 6]."""
        of_concepts = np.broadcast_to(self.severity, self.whole.shape)
        words, concepts = terms[:, :1].copy(), terms[:, -1:].copy()
        parts = token_parts(views.whole, self.whole, slopes, terms, offsets)
        parts[:, :1] += token_parts(views.opening, self.opening, slopes, words, offsets)
        parts[:, -1:] += token_parts(views.concepts, of_concepts, slopes, concepts, offsets)
        return parts

    @classmethod
    def fit(
        cls, terms: Terms, train: Corpus, targets: np.ndarray, classes: int, settings: PlusSettings, seed: int
    ) -> tuple[Self, np.ndarray]:
        """The model, which is the mean over inner folds, and each training stay's out-of-fold logits."""
        from threadpoolctl import threadpool_limits

        parts = [vars(views).values() for _, _, views in Views.read(terms, train, settings)]
        whole, opening, concepts = (sparse.vstack(own, format="csr") for own in zip(*parts, strict=True))
        del parts
        stays = train.stays.select(["patient_id", "label"]).append_column("digest", [train.digests()])
        folds, outcomes = stratified_parts(stays, _FOLDS, seed, "inner"), np.eye(classes)[targets][:, classes == 2 :]
        penalties, counts = np.array([settings.weak_penalty, settings.strong_penalty]), concepts.sum(axis=1)
        with threadpool_limits(1):  # so that sums round the same
            fits = [_ridge(view, outcomes, folds, penalties) for view in (whole, opening)]
            held_out = np.concatenate([scores for _, _, scores in fits], axis=2)  # [stays, outputs, 4]
            shares, severity, bias = _stack(held_out, counts, targets, classes)
        weights = [duals @ share for (duals, _, _), share in zip(fits, np.split(shares, 2), strict=True)]
        intercept = np.concatenate([intercepts for _, intercepts, _ in fits], axis=1) @ shares
        arrays = whole.T @ np.float32(weights[0]), opening.T @ np.float32(weights[1]), severity, bias + intercept
        logits = held_out @ shares + counts[:, None] * severity + bias
        return cls(*(array.astype(np.float32) for array in arrays)), logits.astype(np.float32)


def _ridge(
    matrix: sparse.csr_array, outcomes: np.ndarray, folds: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Centred ridge regressions for every fold, output and penalty, as one system in the dual.

    Returns the folds' mean dual weights [stays, outputs, penalties] and intercepts [outputs, penalties], and each
    stay's scores from the fold that left it out [stays, outputs, penalties]. Scores are centred on the outcomes' mean.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    stays = len(folds)
    shape = (stays, _FOLDS, outcomes.shape[1], len(penalties))
    inside = (folds[:, None] != np.arange(_FOLDS))[:, :, None, None]
    gram = (matrix @ matrix.T).toarray() if stays <= _DENSE_STAYS else None

    def scores(duals: np.ndarray) -> np.ndarray:
        flat = duals.reshape(stays, -1).astype(np.float32)
        return (matrix @ (matrix.T @ flat) if gram is None else gram @ flat).reshape(shape).astype(np.float64)

    def mean(values: np.ndarray) -> np.ndarray:
        return (inside * values).sum(axis=0) / np.maximum(inside.sum(axis=0), 1)

    def centred(values: np.ndarray) -> np.ndarray:
        return inside * (values - mean(values))

    def system(duals: np.ndarray) -> np.ndarray:
        return (centred(scores(centred(duals.reshape(shape)))) + penalties * duals.reshape(shape)).ravel()

    wanted = centred(np.broadcast_to(outcomes[:, None, :, None], shape)).ravel()
    solution = cg(LinearOperator((len(wanted),) * 2, system, dtype=np.float64), wanted, rtol=1e-3, maxiter=200)[0]
    duals = centred(solution.reshape(shape))
    fitted = scores(duals)
    return duals.mean(axis=1), -mean(fitted).mean(axis=0), (fitted - mean(fitted))[np.arange(stays), folds]


def _stack(scores: np.ndarray, counts: np.ndarray, targets: np.ndarray, classes: int) -> list[np.ndarray]:
    """Logistic regression: a share, never negative, for each score; per output, a weight on `counts` and a bias."""
    from scipy.optimize import minimize

    _, outputs, members = scores.shape
    spreads, centre, spread = np.maximum(scores.std(axis=(0, 1)), 1e-6), counts.mean(), counts.std() or 1
    scores, extras = scores / spreads, np.stack([(counts - centre) / spread, np.ones(len(counts))], axis=1)
    truth, penalty = np.eye(classes)[targets], np.repeat([_STACK_PENALTY, 1e-3], [members + outputs, outputs])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = scores @ values[:members] + extras @ values[members:].reshape(2, outputs)
        logs = log_softmax(np.pad(logits, ((0, 0), (classes - outputs, 0))), axis=1)
        errors = (np.exp(logs) - truth)[:, classes - outputs :]
        slopes = np.concatenate([np.einsum("so,som->m", errors, scores), (extras.T @ errors).ravel()])
        return penalty @ values**2 - (truth * logs).sum(), slopes + 2 * penalty * values

    bounds = [(0, None)] * members + [(None, None)] * 2 * outputs
    best = minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", bounds=bounds).x
    shares, severity, bias = np.split(best, [members, members + outputs])
    return [shares / spreads, severity / spread, bias - severity * centre / spread]


def _fading(distances: np.ndarray, half: float | None) -> np.ndarray:
    """1 at no distance, 1/2 at `half`, and never quite 0."""
    return (1 / (1 + distances / (half or np.inf))).astype(np.float32)


def _unit(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values / np.sqrt(np.bincount(groups, values**2), dtype=np.float32).clip(1e-20)[groups]


def _matrix(values: np.ndarray, columns: np.ndarray, bounds: np.ndarray, width: int) -> sparse.csr_array:
    kept = np.flatnonzero(values)
    offsets = np.searchsorted(kept, bounds).astype(np.int32)
    return sparse.csr_array((values[kept], columns[kept], offsets), shape=(len(bounds) - 1, width))
