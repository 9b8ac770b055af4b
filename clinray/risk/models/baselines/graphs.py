"""Each stay's graph, built once and kept end to end, so that a batch is only a matter of picking stays."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from clinray.risk.features.runs import offsets_of, owners_of, ranges
from clinray.risk.models.baselines.sequences import Sequences

_AT_ONCE = 256  # stays

# Takes stays with their `nodes()`. Gives a matrix from nodes to what they are linked to, stay by stay, and how many of
# its columns each stay has.
Linker = Callable[[Sequences, np.ndarray, np.ndarray, np.ndarray], tuple[sparse.csr_array, np.ndarray]]


@dataclass(frozen=True)
class Graphs:
    """S stays with N nodes, one for each distinct word of a stay, and L links."""

    words: np.ndarray  # int32[N]
    node_offsets: np.ndarray  # int64[S + 1]
    widths: np.ndarray  # int64[S], how many things a stay's nodes can be linked to
    targets: np.ndarray  # int32[L], counted within the stay
    weights: np.ndarray  # float32[L]
    link_offsets: np.ndarray  # int64[N + 1]

    @classmethod
    def build(cls, stays: Sequences, link: Linker) -> Self:
        parts, count = [], len(stays.stay_offsets) - 1
        for rows in np.split(np.arange(count), range(_AT_ONCE, count, _AT_ONCE)):
            owners, words, _ = nodes = (some := stays.take(rows)).nodes()
            links, widths = link(some, *nodes)
            targets = links.indices - offsets_of(widths)[owners[owners_of(links.indptr)]]
            sizes = np.bincount(owners, minlength=len(rows))
            parts.append((np.int32(words), sizes, widths, np.int32(targets), links.data, np.diff(links.indptr)))
        words, sizes, widths, targets, weights, degrees = map(np.concatenate, zip(*parts, strict=True))
        return cls(words, offsets_of(sizes), widths, targets, weights, offsets_of(degrees))

    @cached_property
    def stay_links(self) -> np.ndarray:
        return self.link_offsets[self.node_offsets]

    def batch(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
        """These stays as one graph: its nodes' stays and words, and its links."""
        nodes, node_offsets = ranges(self.node_offsets, rows)
        links, stay_links = ranges(self.stay_links, rows)
        columns, degrees = offsets_of(self.widths[rows]), self.link_offsets[nodes + 1] - self.link_offsets[nodes]
        targets = self.targets[links] + np.repeat(columns[:-1], np.diff(stay_links))
        matrix = sparse.csr_array((self.weights[links], targets, offsets_of(degrees)), (len(nodes), columns[-1]))
        return owners_of(node_offsets), self.words[nodes].astype(np.int64), matrix
