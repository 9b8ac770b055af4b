import numpy as np
import pytest
import torch

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of
from clinray.risk.models.tm_hgnn.hypergraph import Hypergraphs
from clinray.risk.models.tm_hgnn.network import TmHgnn
from clinray.risk.models.tm_hgnn.pyg import PygTmHgnn
from clinray.risk.models.tm_hgnn.word_nodes import FusedWordNodes, PlainWordNodes
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import MODELS
from clinray.risk.training.trainable import Dropout

VARIANTS = [name for name, entry in MODELS.items() if entry.scorer == "tm_hgnn.TmHgnn"]


@pytest.fixture(scope="module")
def corpus(ward, written):
    """Enough nodes for several parts, and notes with no known word or category."""
    usual, odd = ward(90, words=40), written([("Echo", "unheard"), "w1 w2"], ["unheard of"])
    return usual, Corpus.concatenate([usual, odd])


@pytest.fixture
def network(corpus, small, request):
    settings = small(getattr(request, "param", "tm-hgnn"), hidden=32)
    network = TmHgnn(settings, TmHgnn.fit_features(settings, corpus[0], 0), Classes([0, 1, 2]))
    network.initialise(0)
    for layer in network.layers:
        layer.bias.data.copy_(torch.linspace(-0.3, 0.3, 32))
    return network


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("network", VARIANTS, indirect=True)
def test_outputs_and_gradients_equal_pygs(network, corpus, fused):
    network.fused, oracle = fused, PygTmHgnn(network).eval()
    inputs, rows = network.encode(corpus[1]), np.random.default_rng(0).permutation(len(corpus[1]))
    ours, theirs = network(inputs, rows, Dropout()), oracle(oracle.expand(inputs[0], rows))
    torch.testing.assert_close(ours, theirs, atol=2e-6, rtol=1e-5)
    gradients = [
        torch.autograd.grad(logits.sin().mean(), list(owner.parameters()), materialize_grads=True)
        for logits, owner in [(ours, network), (theirs, oracle.network)]
    ]
    torch.testing.assert_close(*gradients, atol=2e-6, rtol=1e-4)


@pytest.mark.parametrize("network", ["tm-hgnn", "tm-hgnn-no-initialisation"], indirect=True)
def test_word_states_equal_pygs(network, corpus):
    stay, oracle = corpus[0].take([3]), PygTmHgnn(network)
    categories, states = network.word_states(stay)
    expected = oracle.states(oracle.expand(network.encode(stay)[0], np.arange(1)))
    for ours, theirs in zip(states.values(), expected, strict=True):
        np.testing.assert_allclose(ours, theirs[: len(categories)].detach(), atol=1e-5)


def test_the_oracles_graph_is_the_papers(network, written):
    graphs = network.encode(written(["w1 w2 w1", ("ECG", "w1"), "w3"])).graphs
    nursing, ecg = (
        (7, 8) if network.features.categories.index("Nursing") < network.features.categories.index("ECG") else (8, 7)
    )
    notes, taxonomy = {(0, 4), (1, 4), (2, 5), (3, 6)}, {(0, nursing), (1, nursing), (2, ecg), (3, nursing)}
    layers = PygTmHgnn(network).expand(graphs, np.arange(1)).edges
    for edges, expected in zip(layers, [notes | taxonomy, notes, taxonomy], strict=True):
        assert set(map(tuple, edges.T.tolist())) == expected | {pair[::-1] for pair in expected}


def test_gradients_are_the_same_to_the_bit_with_any_number_of_threads(network, corpus):
    inputs, before, results = network.encode(corpus[1]), torch.get_num_threads(), []
    assert len(inputs[1]) > 4096
    for threads in (1, 3):
        torch.set_num_threads(threads)
        with network.running():
            loss = network(inputs, np.arange(len(corpus[1])), Dropout()).sin().sum()
            results.append(torch.autograd.grad(loss, list(network.parameters())))
        assert torch.get_num_threads() == threads
    torch.set_num_threads(before)
    torch.testing.assert_close(*results, atol=0, rtol=0)


@pytest.mark.parametrize("layers", [1, 2])
@pytest.mark.parametrize("width", [16, 64, 144])
def test_the_compiled_word_nodes_equal_plain_torch_at_any_width_and_note_length(width, layers):
    random, sizes = np.random.default_rng(width), np.array([0, 1, 2, 63, 64, 65, 128, 300, 0])
    graphs = Hypergraphs(
        random.integers(500, size=sizes.sum(), dtype=np.int32),
        offsets_of(sizes),
        np.array([0, 9]),
        0 * sizes,
        0 * sizes,
    )
    shapes = [(500, 21), (layers, 9, width), (layers, 9, width), (21, width), (width, width)][: 3 + layers]
    table, slopes, contexts, *weights = (torch.tensor(random.standard_normal(shape, np.float32)) for shape in shapes)
    inputs, results = (torch.from_numpy(graphs.words), graphs.batch(np.arange(1)), table), []
    for nodes in (FusedWordNodes(*inputs, threads=1), PlainWordNodes(*inputs)):
        wanted = [tensor.requires_grad_() for tensor in (contexts, *weights)]
        sums = nodes.sums([weight / 8 for weight in weights], contexts)
        results.append([sums, *torch.autograd.grad((sums * slopes).sum(), wanted)])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)
