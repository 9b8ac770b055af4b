"""Word mover flows between two notes (Kusner et al. 2015), solved exactly."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from clinray.text.vectors.encoders import unit

_ITERATIONS = 10**9  # POT's default of 100,000 stops short of the optimum on long notes.


@dataclass(frozen=True)
class Words:
    """A note's content words, in order. Words with the same terms share a bin of its histogram."""

    tokens: np.ndarray  # int64[n], in the chart
    positions: np.ndarray  # float64[n], i / |T|
    vectors: np.ndarray  # float16[n, dimensions], unit
    bins: np.ndarray  # int64[n], from 0 without gaps

    def histogram(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bin's share of the note, float64[bins], and its words' mean direction, float32[bins, dimensions]."""
        members = sparse.csr_array((np.ones(len(self.bins), np.float32), (self.bins, np.arange(len(self.bins)))))
        return np.bincount(self.bins) / len(self.bins), unit(members @ self.vectors.astype(np.float32))


@dataclass(frozen=True)
class Flows:
    summary_bins: np.ndarray  # int64[flows], ascending
    source_bins: np.ndarray  # int64[flows]
    amounts: np.ndarray  # float64[flows]


def word_flows(summary: tuple[np.ndarray, np.ndarray], source: tuple[np.ndarray, np.ndarray]) -> Flows:
    """The cheapest plan that moves one histogram onto the other, by Euclidean distance between unit vectors.

    A flow's amount is the mass moved times the cosine of the two words, so identical notes have a total of 1.
    """
    import ot

    cosines = (summary[1] @ source[1].T).astype(np.float64)  # [summary bins, source bins]
    plan = ot.emd(summary[0], source[0], np.sqrt((2 - 2 * cosines).clip(0)), numItermax=_ITERATIONS)
    amounts = plan * cosines
    rows, columns = np.nonzero(amounts > 1e-12)
    return Flows(rows, columns, amounts[rows, columns])
