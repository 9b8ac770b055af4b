"""TM-HGNN (Kim, Piao and Kim, ACL 2023): graph convolutions over all hyperedges, then notes, then categories.

It computes what `tm_hgnn_pyg` computes on the explicit graph, but builds no graph:

- A word node touches one note and one taxonomy hyperedge. So its degree is a constant, all words of a note receive the
  same message (the note's *context*), and a hyperedge receives sums over notes.
- The first layer is linear in its input, so each distinct word of a batch is projected once.
- The last layer has no ReLU and is followed by a mean, so it is applied after pooling, once a stay.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.tally import share_out
from clinray.risk.models.network import Network
from clinray.risk.models.scorer import Explainer, Parts
from clinray.risk.models.tm_hgnn.hypergraph import Batch, Hypergraphs, words_past_cap
from clinray.risk.models.tm_hgnn.word_nodes import FusedWordNodes, PlainWordNodes
from clinray.risk.outcomes.outcome import Slopes
from clinray.risk.training.trainable import Dropout

POSITIONS = 4  # the multi-level positional encoding: type of entry, then word, note and taxonomy position


@dataclass(frozen=True)
class Level:
    """One layer's normalised adjacency over E = N + C hyperedges, notes first. Every entry has a self-loop."""

    word_loop: float  # 1 / a word's degree
    loop: Tensor  # [E, 1], 1 / the hyperedge's degree
    link: Tensor  # [E, 1], 1 / sqrt(both degrees); 0 for hyperedges that the layer masks
    taxonomy: Tensor  # int64[N], each note's taxonomy hyperedge, from N upwards

    def to_words(self, edges: Tensor) -> Tensor:
        """What every word of each note receives from its hyperedges, [N, width]."""
        sent = self.link * edges
        return sent[: len(self.taxonomy)] + sent.index_select(0, self.taxonomy)

    def to_edges(self, edges: Tensor, sums: Tensor) -> Tensor:
        """What each hyperedge receives from itself and its words, [E, width], given each note's sum of words."""
        members = nn.functional.pad(sums, (0, 0, 0, len(edges) - len(sums))).index_add_(0, self.taxonomy, sums)
        return torch.addcmul(self.loop * edges, self.link, members)


class Placed(NamedTuple):
    """Hypergraphs, with what is kept of them on the device."""

    graphs: Hypergraphs
    words: Tensor  # int32[W]
    sums: Tensor  # float32[N, D], each note's sum of its words' rows of the table, which no step changes


class TmHgnn(Network):
    table: Tensor
    layers: Any  # a ModuleList of Linear
    fused = True  # on a CPU; tests turn it off to check the GPU's path
    threads = 1

    def build(self) -> None:
        settings, vectors = self.settings, self.features.arrays["vectors"]
        # The part of a word node's input that its word decides, [words, POSITIONS + vector_size].
        table = np.pad(vectors, ((0, 0), (POSITIONS, 0)))
        table[:, 1] = np.arange(len(table)) / max(len(table), 1)
        self.register_buffer("table", torch.from_numpy(table), persistent=False)
        self.note_embedding = nn.Linear(2, vectors.shape[1])
        unknown = len(self.features.categories)
        self.taxonomy_embedding = nn.Embedding(unknown + 1, vectors.shape[1], padding_idx=unknown)

        # Whether each layer passes messages through (notes, categories).
        self.present = both = (settings.hyperedges != "taxonomy", settings.hyperedges != "note")
        self.masks = [both, (True, False), (False, True)] if settings.hierarchy and all(both) else [both] * 3
        self.masks = self.masks[0 if settings.initialisation else 1 :]
        widths = [table.shape[1]] + [settings.hidden] * (len(self.masks) - 1)
        self.layers = nn.ModuleList(nn.Linear(width, settings.hidden) for width in widths)
        for parameter in self.layers.parameters():  # as PyG's GCNConv begins
            (nn.init.xavier_uniform_ if parameter.dim() == 2 else nn.init.zeros_)(parameter)
        self.head = nn.Linear(settings.hidden, self.outputs)

    def encode(self, corpus: Corpus) -> Any:
        settings = self.settings
        return self.place(Hypergraphs.build(corpus, self.features, settings.skip_commonest, settings.words_per_note))

    def place(self, graphs: Hypergraphs) -> Placed:
        words = self.tensor(graphs.words)
        sums = embedding_bag(words, self.table, self.tensor(graphs.note_offsets[:-1]).to(words.dtype), mode="sum")
        return Placed(graphs, words, sums)

    def forward(self, inputs: Placed, rows: np.ndarray, dropout: Dropout) -> Tensor:
        batch = inputs.graphs.batch(rows)
        nodes: FusedWordNodes | PlainWordNodes
        if self.fused and inputs.words.is_cpu:
            nodes = FusedWordNodes(inputs.words, batch, self.table, self.threads)
        else:
            nodes = PlainWordNodes(inputs.words, batch, self.table)
        return self._classify(batch, nodes, inputs.sums.index_select(0, self.tensor(batch.notes)), len(rows), dropout)

    def explainer(self, corpus: Corpus) -> tuple[np.ndarray, Explainer]:
        placed = TmHgnn.encode(self, corpus)
        with self.running():
            outputs = self.evaluate(placed, len(corpus)).cpu().numpy()
        return outputs, lambda slopes: Parts(self._token_parts(corpus, placed, slopes))

    def _token_parts(self, corpus: Corpus, placed: Placed, slopes: Slopes) -> np.ndarray:
        """Gradient times input: a word node against one with the mean word vector."""
        (graphs, words, all_sums), parts, size = placed, [], self.settings.batch_size
        with self.running(), torch.enable_grad():
            for rows in np.split(np.arange(len(corpus)), range(size, len(corpus), size)):
                nodes = PlainWordNodes(words, batch := graphs.batch(rows), self.table)
                sums = all_sums[self.tensor(batch.notes)].requires_grad_()
                outputs = self._classify(batch, nodes, sums, len(rows), Dropout())
                explained = (
                    outputs.gather(1, self.tensor(slopes.columns[rows])) * self.tensor(slopes.values[rows])
                ).sum()
                d_sums, d_projected = torch.autograd.grad(explained, [sums, nodes.projected])
                through_notes = torch.linalg.vecdot(self.table[nodes.words], d_sums[nodes.notes])
                parts.append((through_notes + torch.linalg.vecdot(nodes.projected.detach(), d_projected)).cpu().numpy())
        tokens = self.features.lookup(corpus, self.settings.skip_commonest)[corpus.tokens, None]
        of_nodes = graphs.words, np.concatenate(parts), graphs.note_offsets
        return share_out(tokens, corpus.note_offsets.copy(), *of_nodes, len(self.table))[:, 0]

    def _classify(
        self, batch: Batch, nodes: FusedWordNodes | PlainWordNodes, input_sums: Tensor, stays: int, dropout: Dropout
    ) -> Tensor:
        levels, sizes = self._levels(batch), self._column(batch.sizes)
        weights, contexts, edges = self._contexts(batch, levels, sizes, input_sums)
        sums = nodes.sums(weights, contexts).unbind()
        if len(sums) == 2:
            edges = self.layers[1](levels[1].to_edges(edges, sums[0])).relu()

        # What the last layer's entries receive, summed by stay. Its weights are applied to the mean.
        last, kept = levels[-1], np.repeat(self.present, [len(batch.stays), len(batch.first_notes)])
        edge_stays = np.concatenate([batch.stays, batch.stays[batch.first_notes]])
        entries = np.bincount(batch.stays, batch.sizes, stays) + np.bincount(edge_stays, kept, stays)
        owners = self.tensor(edge_stays)
        total = edges.new_zeros(stays, edges.shape[1])
        total.index_add_(0, owners[: len(sizes)], last.word_loop * sums[-1] + sizes * last.to_words(edges))
        total.index_add_(0, owners, self._column(kept) * last.to_edges(edges, sums[-1]))
        return self.head(dropout(self.layers[-1](total / self._column(np.maximum(entries, 1)))))

    def inputs(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """What each note adds to its words' rows of `table`, [N, D], and the hyperedges' inputs, [E, D].

        Positions are scaled to about 0..1, and are -1 for a level below the entry's own.
        """
        notes, unknown = len(batch.stays), len(self.features.categories)
        index = np.log1p(batch.index) / np.log(30)
        category = np.where(batch.categories < unknown, batch.categories / unknown, 0.5)
        encoding = np.full((notes + len(batch.first_notes), POSITIONS), -1, np.float32)
        encoding[:notes, 0], encoding[:notes, 2], encoding[:notes, 3] = 1, index, category
        encoding[notes:, 0], encoding[notes:, 3] = 2, category[batch.first_notes]
        of_words = np.zeros((notes, self.table.shape[1]), np.float32)
        of_words[:, 2:POSITIONS] = encoding[:notes, 2:]
        when = np.stack([index, np.arcsinh(batch.hours / 24)], axis=1, dtype=np.float32)
        categories = self.tensor(batch.categories[batch.first_notes])
        learned = torch.cat([self.note_embedding(self.tensor(when)), self.taxonomy_embedding(categories)])
        return self.tensor(of_words), torch.cat([self.tensor(encoding), learned], dim=1)

    @torch.no_grad()
    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        graphs, words, input_sums = TmHgnn.encode(self, corpus)
        batch = graphs.batch(np.arange(1))
        nodes, levels = PlainWordNodes(words, batch, self.table), self._levels(batch)
        weights, contexts, edges = self._contexts(batch, levels, self._column(batch.sizes), input_sums[batch.notes])
        states = nodes.states(weights, contexts)
        if len(states) == 2:
            edges = self.layers[1](levels[1].to_edges(edges, nodes.sums(weights, contexts)[0])).relu()
        states.append(self.layers[-1](levels[-1].word_loop * states[-1] + levels[-1].to_words(edges)[nodes.notes]))
        named = {"Input": self.table[nodes.words] + self.inputs(batch)[0][nodes.notes]}
        named |= {f"Layer {number}": state for number, state in enumerate(states, 1)}
        return np.repeat(batch.categories, batch.sizes), {name: state.numpy() for name, state in named.items()}

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        return words_past_cap(corpus, self.features, self.settings.skip_commonest, self.settings.words_per_note)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Give torch's threads to the word nodes. What is left is too small to share, and then rounds the same."""
        self.threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(self.threads)

    def _contexts(
        self, batch: Batch, levels: list[Level], sizes: Tensor, input_sums: Tensor
    ) -> tuple[list[Tensor], Tensor, Tensor]:
        """The weights and contexts of the layers before the last, and the hyperedges after the first, [E, H]."""
        of_words, edges = self.inputs(batch)
        contexts = [self.layers[0](levels[0].word_loop * of_words + levels[0].to_words(edges))]
        edges = self.layers[0](levels[0].to_edges(edges, input_sums + sizes * of_words)).relu()
        if len(levels) == 3:
            contexts.append(self.layers[1](levels[1].to_words(edges)))
        weights = [level.word_loop * layer.weight.T for level, layer in zip(levels[:-1], self.layers, strict=False)]
        return weights, torch.stack(contexts), edges

    def _levels(self, batch: Batch) -> list[Level]:
        counts = [len(batch.stays), len(batch.first_notes)]
        members = np.concatenate([batch.sizes, np.bincount(batch.taxonomy, batch.sizes)])  # [E]
        used = np.repeat(self.masks, counts, axis=1)  # [layers, E]
        word_degrees, degrees = 1 + np.sum(self.masks, axis=1), 1 + used * members
        norms = np.stack([1 / degrees, used / np.sqrt(word_degrees[:, None] * degrees)], axis=1)
        taxonomy = self.tensor(batch.taxonomy + counts[0])
        pairs = zip(word_degrees.tolist(), self._column(norms), strict=True)
        return [Level(1 / degree, loop, link, taxonomy) for degree, (loop, link) in pairs]

    def _column(self, values: np.ndarray) -> Tensor:
        return self.tensor(values.astype(np.float32)[..., None])
