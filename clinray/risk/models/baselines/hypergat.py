"""HyperGAT (Ding et al. 2020): two layers of node-level and edge-level attention over each stay's hypergraph.

Sequential hyperedges are runs of words within a note, where the paper has sentences. A semantic hyperedge joins those
of an LDA topic's ten likeliest words that the stay has.
"""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu
from torch_geometric.nn import SimpleConv, global_mean_pool
from torch_geometric.utils import softmax

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of, owners_of
from clinray.risk.features.sparse import count_matrix
from clinray.risk.features.vocabulary import Features, fit_word_vectors
from clinray.risk.models.baselines.graphs import Graphs
from clinray.risk.models.baselines.sequences import SequenceNetwork, Sequences
from clinray.risk.training.trainable import Dropout

_TOPIC_WORDS, _TOPIC_STAYS, _SLOPE = 10, 2000, 0.2


class DualAttention(nn.Module):
    """The paper's equations 3 to 6."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.of_nodes, self.of_edges = nn.Linear(width, hidden, bias=False), nn.Linear(hidden, hidden, bias=False)
        # The paper's edge-level score also has a term for the node, which cancels in the softmax over its edges.
        self.node_score, self.edge_score = nn.Linear(hidden, 1, bias=False), nn.Linear(hidden, 1, bias=False)
        self.gather = SimpleConv("sum")

    def forward(self, nodes: Tensor, members: Tensor, edge_count: int) -> Tensor:
        """`members` is int64[2, M]: a node, and a hyperedge that has it."""
        nodes = self.of_nodes(nodes)
        edges = self.of_edges(self._attend(nodes, self.node_score, members, edge_count))
        return self._attend(edges, self.edge_score, members.flip(0), len(nodes))

    def _attend(self, senders: Tensor, score: nn.Linear, links: Tensor, receivers: int) -> Tensor:
        weights = softmax(score(leaky_relu(senders, _SLOPE))[:, 0][links[0]], links[1], num_nodes=receivers)
        return elu(self.gather((senders, None), links, weights, size=(len(senders), receivers)))


class HyperGat(SequenceNetwork):
    feature_kind, feature_settings = "word2vec+topics", (*SequenceNetwork.feature_settings, "topics")

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        from sklearn.decomposition import LatentDirichletAllocation

        features = fit_word_vectors(settings, train, seed)
        sample = train.take(np.random.default_rng(seed).permutation(len(train))[:_TOPIC_STAYS])
        stays = Sequences.build(sample, features, settings.skip_commonest)
        topics = np.zeros((len(features.words), settings.topics), bool)
        if len(stays.words):
            counts = count_matrix(stays.words, stays.offsets, len(features.words))
            lda = LatentDirichletAllocation(settings.topics, learning_method="online", max_iter=3, random_state=seed)
            likeliest = np.argsort(-lda.fit(counts).components_, kind="stable")[:, :_TOPIC_WORDS]
            topics[likeliest, np.arange(settings.topics)[:, None]] = True
        return features.adding(topics=topics)

    def build(self) -> None:
        hidden = self.settings.hidden
        self.embedding = self.make_embedding()
        self.layers = nn.ModuleList(DualAttention(width, hidden) for width in (self.settings.vector_size, hidden))
        self.norm = nn.LayerNorm(hidden)
        self.head = nn.Linear(hidden, self.outputs)

    def encode(self, corpus: Corpus) -> Graphs:
        return Graphs.build(self.sequences(corpus), self._link)

    def forward(self, inputs: Graphs, rows: np.ndarray, dropout: Dropout) -> Tensor:
        stays, states = self._states(inputs, rows)
        return self.head(dropout(self.norm(global_mean_pool(states[-1], stays, len(rows)))))

    @torch.no_grad()
    def word_states(self, corpus: Corpus) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        stay, layers = self.sequences(corpus), self._states(self.encode(corpus), np.arange(1))[1]
        states = zip(["Input", "Layer 1", "Layer 2"], (state.numpy() for state in layers), strict=True)
        return stay.node_categories(self.features.note_categories(corpus)), dict(states)

    def _link(
        self, stays: Sequences, owners: np.ndarray, words: np.ndarray, nodes: np.ndarray
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """A stay's hyperedges are its runs, and then the topics."""
        runs, topics = stays.windows(self.settings.run_length), self.settings.topics
        widths = np.diff(np.searchsorted(runs, stays.offsets)) + topics
        in_topic, topic = self.features.arrays["topics"][words].nonzero()
        sequential = owners_of(runs) + topics * owners[nodes]
        semantic = offsets_of(widths)[owners[in_topic] + 1] - topics + topic
        members = np.concatenate([nodes, in_topic]), np.concatenate([sequential, semantic])
        return sparse.csr_array((np.ones(len(members[0]), bool), members), (len(words), widths.sum())), widths

    def _states(self, graphs: Graphs, rows: np.ndarray) -> tuple[Tensor, list[Tensor]]:
        """Each node's stay, and its input and its state after each layer."""
        stays, words, links = graphs.batch(rows)
        members = self.tensor(np.stack([owners_of(links.indptr), links.indices]))
        states = [self.embedding(self.tensor(words))]
        for layer in self.layers:
            states.append(layer(states[-1], members, links.shape[1]))
        return self.tensor(stays), states
