"""TM-HGNN in its plain form: PyG's GCNConv on the hypergraph's star expansion, as the paper's authors run it.

No job uses it. It is the oracle for `tm_hgnn`'s outputs and gradients, and the peer in its benchmark.
"""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import GCNConv, global_mean_pool

from clinray.risk.features.runs import owners_of
from clinray.risk.models.tm_hgnn.hypergraph import Batch, Hypergraphs
from clinray.risk.models.tm_hgnn.network import TmHgnn


@dataclass(frozen=True)
class StarGraph:
    """A batch with a vertex for each of its W word nodes, then for each note and taxonomy hyperedge."""

    batch: Batch
    words: Tensor  # [W, D], the word nodes' inputs
    kept: Tensor  # bool[E], the hyperedges that are vertices
    edges: list[Tensor]  # int64[2, edges] for each layer, in both directions
    stays: Tensor  # int64[vertices]


class PygTmHgnn(nn.Module):
    def __init__(self, network: TmHgnn) -> None:
        """Begin with a copy of the network's weights."""
        super().__init__()
        self.network = copy.deepcopy(network)
        self.convolutions = nn.ModuleList()
        for layer in self.network.layers:
            convolution = GCNConv(layer.in_features, layer.out_features)
            convolution.lin.weight, convolution.bias = layer.weight, layer.bias
            self.convolutions.append(convolution)

    def expand(self, graphs: Hypergraphs, rows: np.ndarray) -> StarGraph:
        batch, network = graphs.batch(rows), self.network
        notes = owners_of(batch.offsets)
        words = network.table[graphs.words[batch.positions]] + network.inputs(batch)[0][notes]
        kept = np.repeat(network.present, [len(batch.stays), len(batch.first_notes)])
        vertices = len(notes) + np.cumsum(kept) - 1
        spokes = [
            np.stack([np.arange(len(notes)), vertices[hyperedges]])
            for hyperedges in (notes, len(batch.stays) + batch.taxonomy[notes])
        ]
        edges = []
        for mask in network.masks:
            used = np.hstack([level for level, use in zip(spokes, mask, strict=True) if use])
            edges.append(torch.from_numpy(np.hstack([used, used[::-1]])))
        edge_stays = np.concatenate([batch.stays, batch.stays[batch.first_notes]])
        stays = np.concatenate([batch.stays[notes], edge_stays[kept]])
        return StarGraph(batch, words, torch.from_numpy(kept), edges, torch.from_numpy(stays))

    def states(self, graph: StarGraph) -> list[Tensor]:
        """Every vertex's input, and its state after each layer."""
        states = [torch.cat([graph.words, self.network.inputs(graph.batch)[1][graph.kept]])]
        for convolution, edges in zip(self.convolutions, graph.edges, strict=True):
            state = convolution(states[-1], edges)
            states.append(state if convolution is self.convolutions[-1] else state.relu())
        return states

    def forward(self, graph: StarGraph) -> Tensor:
        pooled = global_mean_pool(self.states(graph)[-1], graph.stays)
        return self.network.head(nn.functional.dropout(pooled, self.network.settings.dropout, self.training))
