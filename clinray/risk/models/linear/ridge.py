"""Ridge regressions for every inner fold, output and penalty at once, in the dual, where views of stays just add up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from clinray.risk.cohort.splits import stratified_parts
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.sparse import Matrix, View, dense

FOLDS = 5
Kernel = Mapping[str, float]  # views by name, with their weights
_DIRECT_STAYS = 2000  # up to which the Gram matrix is cheaper than two sparse products at every iteration
_MOST_WORK = 3e9  # multiplications in one such iteration; past it, blocks of stays are fitted apart and averaged
_BLOCK_STAYS, _AT_ONCE = 4000, 16  # outputs


def inner_folds(corpus: Corpus, seed: int) -> np.ndarray:
    stays = corpus.stays.select(["patient_id", "label"]).append_column("digest", [corpus.digests()])
    return stratified_parts(stays, FOLDS, seed, "inner")


@dataclass(frozen=True)
class Ridges:
    """For one kernel at P penalties. The model is the mean of the folds'."""

    kernel: Kernel
    duals: np.ndarray  # float32[S, outputs, P]
    intercepts: np.ndarray  # float32[outputs, P]
    held_out: np.ndarray  # float32[S, outputs, P], each stay's scores from the fold that left it out


@dataclass
class Regressions:
    views: Mapping[str, View]
    wanted: np.ndarray  # float32[S, outputs]
    weights: np.ndarray  # float32[S]
    folds: np.ndarray
    _grams: dict[str, np.ndarray] = field(default_factory=dict)

    def fit(self, kernel: Kernel, penalties: Sequence[float]) -> Ridges:
        stays, outputs = self.wanted.shape
        work = (sum(self.views[name].work for name in kernel) + 20 * stays) * outputs * FOLDS * len(penalties)
        if stays <= _DIRECT_STAYS or (stays <= _BLOCK_STAYS and work > _MOST_WORK / 10):
            return Ridges(kernel, *self._directly(kernel, penalties))
        if work <= _MOST_WORK:
            parts = [
                self._iteratively(kernel, penalties, slice(at, at + _AT_ONCE)) for at in range(0, outputs, _AT_ONCE)
            ]
            return Ridges(kernel, *(np.concatenate(own, axis=-2) for own in zip(*parts, strict=True)))
        blocks = -(-stays // _BLOCK_STAYS)  # Zhang, Duchi and Wainwright (2015)
        duals, held_out = np.empty((2, stays, outputs, len(penalties)), np.float32)
        intercepts = np.zeros(duals.shape[1:], np.float32)
        for rows in (np.arange(block, stays, blocks) for block in range(blocks)):
            views = {name: self.views[name].take(rows) for name in kernel}
            own = Regressions(views, self.wanted[rows], self.weights[rows], self.folds[rows])._directly(
                kernel, penalties
            )
            duals[rows], intercepts, held_out[rows] = own[0] / blocks, intercepts + own[1] / blocks, own[2]
        return Ridges(kernel, duals, intercepts, held_out)

    def _directly(self, kernel: Kernel, penalties: Sequence[float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        from scipy.linalg import cho_factor, cho_solve

        self._grams |= {name: _gram(self.views[name].whole()) for name in kernel if name not in self._grams}
        gram = np.asarray(sum(np.float32(weight) * self._grams[name] for name, weight in kernel.items()))
        duals, held_out = np.zeros((2, *self.wanted.shape, len(penalties)), np.float32)
        intercepts = np.zeros(duals.shape[1:], np.float32)
        for inside in (self.folds != fold for fold in range(FOLDS)):
            if not inside.any():
                continue
            shares, wanted = self.weights[inside] / self.weights[inside].sum(), self.wanted[inside]
            centred = gram[:, inside] - (means := shares @ (own := gram[inside][:, inside]))
            own -= means + means[:, None] - means @ shares
            for number, penalty in enumerate(penalties):
                system = own + np.diag(np.float32(penalty) / self.weights[inside])
                solved = cho_solve(cho_factor(system, overwrite_a=True, check_finite=False), wanted - shares @ wanted)
                duals[inside, :, number] += solved / FOLDS
                intercepts[:, number] += (shares @ wanted - means @ solved) / FOLDS
                held_out[~inside, :, number] = centred[~inside] @ solved + shares @ wanted
        return duals, intercepts, held_out

    def _iteratively(self, kernel: Kernel, penalties: Sequence[float], outputs: slice) -> tuple[np.ndarray, ...]:
        """All the regressions as one system, for conjugate gradients. Arrays are [S, folds, outputs, penalties]."""
        from scipy.sparse.linalg import LinearOperator, cg

        wanted, added = self.wanted[:, None, outputs, None], np.asarray(penalties, np.float32)
        shape = (len(wanted), FOLDS, wanted.shape[2], len(penalties))
        weights = ((self.folds[:, None] != np.arange(FOLDS)) * self.weights[:, None])[:, :, None, None]
        roots, shares = np.sqrt(weights), weights / weights.sum(axis=0).clip(1e-9)

        def scores(duals: np.ndarray) -> np.ndarray:
            flat, views = duals.reshape(len(duals), -1), self.views
            each = (
                np.float32(weight) * views[name].times(views[name].transposed_times(flat))
                for name, weight in kernel.items()
            )
            return np.asarray(sum(each)).reshape(shape)

        def mean(values: np.ndarray) -> np.ndarray:
            return (shares * values).sum(axis=0)

        def duals_of(solution: np.ndarray) -> np.ndarray:
            scaled = roots * solution.reshape(shape)
            return scaled - shares * scaled.sum(axis=0)

        def system(solution: np.ndarray) -> np.ndarray:
            fitted = scores(duals_of(solution))
            return (roots * (fitted - mean(fitted)) + added * solution.reshape(shape)).ravel()

        right = np.broadcast_to(roots * (wanted - mean(wanted)), shape).ravel()
        duals = duals_of(
            cg(LinearOperator((len(right),) * 2, system, dtype=np.float32), right, rtol=3e-3, maxiter=200)[0]
        )
        intercepts = mean(wanted) - mean(fitted := scores(duals))
        return duals.mean(axis=1), intercepts.mean(axis=0), (fitted + intercepts)[np.arange(len(fitted)), self.folds]


def _gram(matrix: Matrix) -> np.ndarray:
    """The few columns that many rows have take nearly all the work, and a dense product does it faster."""
    if isinstance(matrix, np.ndarray):
        return matrix @ matrix.T
    is_common = np.bincount(matrix.indices, minlength=matrix.shape[1]) > matrix.shape[0] / 30
    common, rare = dense(matrix[:, np.flatnonzero(is_common)]), sparse.csr_array(matrix[:, np.flatnonzero(~is_common)])
    return common @ common.T + dense(rare @ rare.T)
