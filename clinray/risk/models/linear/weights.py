"""A linear model over views of stays: its outputs, each input's part in them, and its arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from clinray.risk.features.runs import owners_of
from clinray.risk.features.sparse import Matrix, View, dense
from clinray.risk.features.tally import share_out
from clinray.risk.models.linear.ridge import Ridges
from clinray.risk.outcomes.outcome import Slopes

_MOST_WEIGHTS, _FEWEST_OF_AN_OUTPUT = 4_000_000, 500  # of one view; past that, each output keeps its largest
_AT_ONCE = 64  # outputs
_SPARSE = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Linear:
    weights: dict[str, Matrix]  # for each view, float32[columns, outputs]
    bias: np.ndarray  # float32[outputs]

    @classmethod
    def of(cls, views: Mapping[str, View], fits: Sequence[Ridges], shares: np.ndarray, bias: np.ndarray) -> Self:
        """The sum of the regressions, with a share for each of them at each of its penalties."""
        duals: dict[str, np.ndarray] = {}
        for fit, own in zip(fits, np.split(shares, np.cumsum([fit.duals.shape[2] for fit in fits])), strict=False):
            bias = bias + fit.intercepts @ own
            for name, weight in fit.kernel.items():
                duals[name] = duals.get(name, 0) + fit.duals @ np.asarray(own * weight, np.float32)
        return cls({name: _primal(views[name], own) for name, own in duals.items()}, np.asarray(bias, np.float32))

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], outputs: int) -> Self:
        weights = {}
        for name in dict.fromkeys(key.partition(".")[0] for key in arrays if key != "bias"):
            weights[name] = (
                arrays[name].reshape(-1, outputs) if name in arrays else restore_sparse(arrays, name, outputs)
            )
        return cls(weights, arrays["bias"].reshape(outputs))

    def arrays(self) -> dict[str, np.ndarray]:
        found = {"bias": self.bias}
        for name, weights in self.weights.items():
            found |= {name: weights} if isinstance(weights, np.ndarray) else sparse_arrays(weights, name)
        return found

    def outputs(self, views: Mapping[str, View]) -> np.ndarray:
        return sum((views[name].times(self.weights[name]) for name in sorted(self.weights)), self.bias)

    def explainer(self, views: Mapping[str, View]) -> Callable[[Slopes], dict[str, Matrix]]:
        """Gives, for each view, the part of each entry of its `rows` in `outputs · slopes`."""
        of_rows = {name: views[name].of_rows(weights) for name, weights in self.weights.items()}
        return lambda slopes: {name: entry_parts(views[name].rows, own, slopes) for name, own in of_rows.items()}


def entry_parts(rows: Matrix, weights: Matrix, slopes: Slopes) -> Matrix:
    if isinstance(rows, np.ndarray):
        return rows * dense(slopes.dense(weights.shape[1]) @ weights.T)
    owners, total = owners_of(rows.indptr), np.zeros(rows.size, np.float32)
    for columns, values in zip(slopes.columns.T, slopes.values.T, strict=True) if rows.size else ():
        total += weights[rows.indices, columns[owners]] * values[owners]
    return sparse.csr_array((rows.data * total, rows.indices, rows.indptr), rows.shape)


def token_parts(parts: sparse.csr_array, terms: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each entry of `parts` [S, columns], divided among the tokens' `terms` [T, k] of its column, float32[T, k]."""
    entries = parts.indices.astype(np.int32), parts.data.astype(np.float32), parts.indptr.astype(np.int64)
    return share_out(np.array(terms, order="C"), offsets, *entries, parts.shape[1])


def sparse_arrays(matrix: sparse.csr_array, name: str) -> dict[str, np.ndarray]:
    return {f"{name}.{part}": getattr(matrix, part) for part in _SPARSE}


def restore_sparse(arrays: Mapping[str, np.ndarray], name: str, outputs: int) -> sparse.csr_array:
    parts = tuple(arrays[f"{name}.{part}"] for part in _SPARSE)
    (matrix := sparse.csr_array(parts, shape=(len(parts[2]) - 1, outputs))).check_format(full_check=True)
    return matrix


def _primal(view: View, duals: np.ndarray) -> Matrix:
    columns, outputs = (view.rows if view.through is None else view.through).shape[1], duals.shape[1]
    if outputs <= _AT_ONCE or columns <= (kept := max(_MOST_WEIGHTS // outputs, _FEWEST_OF_AN_OUTPUT)):
        return view.transposed_times(duals)
    blocks = []
    for first in range(0, outputs, _AT_ONCE):
        weights = view.transposed_times(np.ascontiguousarray(duals[:, first : first + _AT_ONCE]))
        sizes = np.abs(weights)
        step = max(kept // 100, 1)  # A sample of the columns tells well enough how large the largest are.
        floors = np.quantile(sizes[::step], 1 - kept / columns, axis=0, method="lower")
        places = np.nonzero(sizes > floors)
        blocks.append(sparse.csr_array((weights[places], np.asarray(places, np.int32)), weights.shape))
    return sparse.hstack(blocks, format="csr")
