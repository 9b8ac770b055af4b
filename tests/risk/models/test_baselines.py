"""Each baseline's own arithmetic. What holds for every model is in test_model.py."""

import dataclasses

import numpy as np
import pytest
import torch
from torch import nn

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.risk.features.events import Events
from clinray.risk.features.vocabulary import Features
from clinray.risk.learning import fit_features, train_model
from clinray.risk.model import Model
from clinray.risk.models.baselines.sequences import Sequences
from clinray.risk.models.baselines.texting import co_occurrence
from clinray.risk.outcomes.areas import plain_areas
from clinray.risk.outcomes.classes import Classes
from clinray.risk.training.trainable import Dropout


def test_a_stays_first_words_are_kept_and_the_rest_counted(written, trained):
    stays = Sequences.build(written(["a ? b", "c a", "b"], ["x c"]), Features(list("abc"), []), 0, cap=3)
    assert (stays.words.tolist(), stays.note_offsets.tolist()) == ([0, 1, 2, 2], [0, 2, 3, 3, 4])
    model = trained("bilstm", epochs=1, words_per_stay=2)
    assert list(model.capped_words(written(["w1 w2", "w3 unheard w4 w5"], ["w1"])).values()) == [3]


def test_textcnn_equals_plain_convolutions(trained, ward):
    network = trained("textcnn", epochs=1).scorer
    stays, expected = network.encode(ward(5, seed=2)), []
    for words in np.split(stays.words, stays.offsets[1:-1]):
        vectors = nn.functional.pad(network.embedding(torch.tensor(words)).T, (0, 5))
        maxima = [convolution(vectors)[:, : len(words)].amax(dim=1) for convolution in network.filters]
        expected.append(network.head(torch.cat(maxima).relu()))
    both = network(stays, np.arange(5), Dropout()), torch.stack(expected)
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(out.sum(), list(network.filters.parameters())) for out in both))


def test_bilstm_equals_torchs_bidirectional_lstm(trained, ward):
    network, peer = trained("bilstm", epochs=1).scorer, nn.LSTM(12, 16, bidirectional=True)
    forward, backward = (direction.state_dict() for direction in network.directions)
    peer.load_state_dict(forward | {f"{name}_reverse": value for name, value in backward.items()})
    stays = network.encode(ward(11, seed=2))
    states = [peer(network.embedding(torch.tensor(words)))[0] for words in np.split(stays.words, stays.offsets[1:-1])]
    expected = network.head(torch.stack([sum(own.chunk(2, dim=1)).amax(dim=0) for own in states]))
    torch.testing.assert_close(network(stays, np.arange(11), Dropout()), expected)


def test_texting_links_words_within_a_window_of_one_note():
    graph = co_occurrence(np.array([0, 1, 2, 3]), np.array([0, 0, 0, 1]), 4).toarray()
    shared, degrees = np.array([[0, 2, 1, 0], [2, 0, 2, 0], [1, 2, 0, 0], [0, 0, 0, 0]]), np.array([3, 4, 3, 1])
    np.testing.assert_allclose(graph, shared / np.sqrt(np.outer(degrees, degrees)), rtol=1e-6)


def test_induct_gcn_on_training_stays_equals_a_gcn_on_the_whole_graph(trained, ward):
    from clinray.risk.models.baselines.induct_gcn import _positive_pmi

    network, train = trained("induct-gcn", epochs=1).scorer, ward(70)
    links = network.encode(train).toarray()
    between_words = _positive_pmi(Sequences.build(train, network.features, 1), links.shape[1])
    graph = np.block([[np.eye(len(links)), links], [links.T, between_words]])
    graph /= np.sqrt(np.outer(graph.sum(axis=1), graph.sum(axis=1)))
    hidden = np.maximum(graph @ np.vstack([links, np.eye(links.shape[1])]) @ network.weights()["first"], 0)
    expected = network.head(torch.tensor(graph @ hidden, dtype=torch.float32))[: len(links)]
    np.testing.assert_allclose(network.predict(train), expected.detach(), atol=1e-5)


@pytest.mark.parametrize("name", ["texting", "hypergat"])
def test_word_states_have_a_row_for_each_distinct_word(name, trained, written):
    model = trained(name, epochs=1)
    categories, states = model.scorer.word_states(written([("ECG", "w1 w2 w1"), ("Nursing", "w2 w3")]))
    assert sorted(model.categories[category] for category in categories) == ["ECG", "ECG", "Nursing"]
    assert {len(state) for state in states.values()} == {3}


def with_events(corpus, *stays):
    return dataclasses.replace(corpus, events=Events.of(*stays))


def test_structured_lstm_learns_from_events(ward, small, shuffled, at_chance, tmp_path):
    def measured(corpus):
        labels = corpus.stays["label"].to_pylist()
        return with_events(
            corpus, *([(hour, "Heart Rate", 70 + 40 * label + hour) for hour in (0.5, 4)] for label in labels)
        )

    settings = small("structured-lstm", epochs=8, learning_rate=0.02)
    train, val, test = (measured(ward(40, seed)) for seed in range(3))
    features = fit_features("structured-lstm", settings, train, 0)
    model = train_model("structured-lstm", settings, features, train, val, Classes([0, 1]), 0)
    assert plain_areas(model.probabilities(test), Classes([0, 1]).targets(test.stays))[0] == 1
    model.save(Location.of(tmp_path))
    assert Model.load(Location.of(tmp_path)).predictions(test) == model.predictions(test)

    misled = train_model("structured-lstm", settings, features, shuffled(train), val, Classes([0, 1]), 0)
    assert at_chance(misled, shuffled(measured(ward(120, 3))))

    readings = [(1.9, "Heart Rate", 100), (1.1, "Heart Rate", 50), (3.0, "Other", 1)]
    grid = model.scorer.encode(with_events(ward(2, 5), readings, []))
    centre, spread = features.arrays["scales"][0]
    value = (100 - centre) / spread
    np.testing.assert_allclose(grid, [[[0, 0], [value, 1], [value, 0], [value, 0]], [[0, 0]] * 4], rtol=1e-5)
    with pytest.raises(InputError, match="needs events"):
        model.probabilities(ward())
