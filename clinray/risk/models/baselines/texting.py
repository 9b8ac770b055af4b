"""TextING (Zhang et al. 2020): a gated graph network over each stay's word co-occurrence graph."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch_geometric.nn import GatedGraphConv, global_max_pool, global_mean_pool

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.models.baselines.graphs import Graphs
from clinray.risk.models.baselines.sequences import SequenceNetwork, Sequences
from clinray.risk.training.trainable import Dropout

_WINDOW, _STEPS = 3, 2


class TextIng(SequenceNetwork):
    def build(self) -> None:
        hidden = self.settings.hidden
        self.embedding = self.make_embedding()
        self.encoder = nn.Linear(self.settings.vector_size, hidden)
        self.interaction = GatedGraphConv(hidden, _STEPS)
        self.gate, self.value = nn.Linear(hidden, 1), nn.Linear(hidden, hidden)
        self.norm = nn.LayerNorm(hidden)
        self.head = nn.Linear(hidden, self.outputs)

    def encode(self, corpus: Corpus) -> Graphs:
        return Graphs.build(self.sequences(corpus), _link)

    def forward(self, inputs: Graphs, rows: np.ndarray, dropout: Dropout) -> Tensor:
        stays, states = self._states(inputs, rows)
        nodes = self.gate(states[-1]).sigmoid() * self.value(states[-1]).tanh()
        pooled = global_mean_pool(nodes, stays, len(rows)) + global_max_pool(nodes, stays, len(rows))
        return self.head(dropout(self.norm(pooled)))

    @torch.no_grad()
    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        stay, layers = self.sequences(corpus), self._states(self.encode(corpus), np.arange(1))[1]
        states = dict(zip(["Input", "Last layer"], (state.numpy() for state in layers), strict=True))
        return stay.node_categories(self.features.note_categories(corpus)), states

    def _states(self, graphs: Graphs, rows: np.ndarray) -> tuple[Tensor, list[Tensor]]:
        """Each node's stay, and its state before and after the interaction, [nodes, H]."""
        stays, words, graph = graphs.batch(rows)
        distinct, places = map(self.tensor, np.unique(words, return_inverse=True))
        encoded = self.encoder(self.embedding(distinct)).tanh().index_select(0, places)
        if not len(words):
            return self.tensor(stays), [encoded, encoded]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse")  # torch calls its CSR tensors a beta
            offsets, columns, weights = map(self.tensor, (graph.indptr, graph.indices, graph.data))
            adjacency = torch.sparse_csr_tensor(offsets, columns, weights, graph.shape, check_invariants=False)
        return self.tensor(stays), [encoded, self.interaction(encoded, adjacency)]


def _link(
    stays: Sequences, owners: np.ndarray, words: np.ndarray, nodes: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    widths = np.bincount(owners, minlength=len(stays.stay_offsets) - 1)
    return co_occurrence(nodes, owners_of(stays.note_offsets), len(words)), widths


def co_occurrence(nodes: np.ndarray, notes: np.ndarray, count: int) -> sparse.csr_array:
    """How many windows two nodes share, normalised by the root of both degrees, given each word's node and note."""
    sources, targets, windows = [], [], []
    for distance in range(1, _WINDOW):
        linked = (notes[distance:] == notes[:-distance]) & (nodes[distance:] != nodes[:-distance])
        sources.append(nodes[:-distance][linked])
        targets.append(nodes[distance:][linked])
        windows.append(np.full(linked.sum(), _WINDOW - distance, np.float32))
    graph = sparse.csr_array((np.hstack(windows), (np.hstack(sources), np.hstack(targets))), shape=(count, count))
    graph = graph + graph.T
    scale = np.maximum(graph.sum(axis=1), 1) ** -0.5
    graph.data *= scale[graph.indices] * scale[owners_of(graph.indptr)]
    return graph
