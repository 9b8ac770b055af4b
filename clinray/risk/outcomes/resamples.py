"""Resamples of patients, for a bootstrap. Resample 0 is the data itself."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Resamples:
    """Stay i counts `draws[patients[i], b]` times in resample b."""

    patients: np.ndarray  # int64[n]
    draws: np.ndarray  # uint8[patients, B]

    @classmethod
    def once(cls, stays: int) -> Self:
        return cls(np.zeros(stays, np.int64), np.ones((1, 1), np.uint8))

    @classmethod
    def drawn(cls, patients: np.ndarray, resamples: int, seed: int) -> Self:
        count, random = int(patients.max(initial=-1)) + 1, np.random.default_rng(seed)
        draws = np.ones((1 + resamples, count), np.uint8)
        for row in draws[1:] if count else []:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        return cls(patients, np.ascontiguousarray(draws.T))

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, patients=self.patients[rows])

    def totals(self, values: np.ndarray | sparse.csr_array) -> np.ndarray:
        """The sum of each row of `values` [k, n] over each resample's stays, float64[k, B]."""
        rows = sparse.csr_array(values, dtype=np.float64)
        by_patient = rows.data, self.patients[rows.indices], rows.indptr
        return sparse.csr_array(by_patient, shape=(rows.shape[0], len(self.draws))) @ self.draws

    def means(self, *values: np.ndarray) -> np.ndarray:
        """The mean of each of `values` [n] in each resample, float64[k, B]."""
        totals = self.totals(np.vstack([*values, np.ones(len(self.patients))]))
        return ratio(totals[:-1], totals[-1])


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN, and no warning, where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def mean_of_known(values: np.ndarray) -> np.ndarray:
    """The mean over the first axis without NaNs; NaN where there is nothing else."""
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))
