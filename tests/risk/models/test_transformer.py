import shutil

import numpy as np
import pytest
import transformers

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.risk.learning import read_ahead
from clinray.risk.model import Model
from clinray.risk.outcomes.areas import plain_areas
from clinray.risk.outcomes.classes import Classes

TINY = {"window": 16, "epochs": 12, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    """A folder with a tiny BERT."""
    folder = tmp_path_factory.mktemp("encoder")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "stable", "shock", "pulse", "w1", "w2"]
    transformers.BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    transformers.set_seed(1)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    "options", [{}, {"pretrained": False}, {"fine_tune": True, "fine_tune_rate": 0.01, "epochs": 4}]
)
def test_it_learns_and_predicts_without_its_source(options, encoder, trained, ward, tmp_path):
    source, test = shutil.copytree(encoder, tmp_path / "source"), ward(30, seed=2)
    model = trained("transformer", encoder=str(source), **TINY | options)
    original = transformers.AutoModel.from_pretrained(encoder).embeddings.word_embeddings.weight
    assert model.scorer.encoder.embeddings.word_embeddings.weight.equal(original) == (not options)
    model.save(Location.of(tmp_path / "model"))
    shutil.rmtree(source)
    probabilities = Model.load(Location.of(tmp_path / "model")).probabilities(test)
    assert np.array_equal(probabilities, model.probabilities(test))
    assert plain_areas(probabilities, Classes([0, 1]).targets(test.stays))[0] > 0.9
    np.testing.assert_allclose(model.probabilities(test.take([7])), probabilities[[7]], atol=1e-5)


def test_the_default_model_takes_an_encoder_and_keeps_it(encoder, trained, ward, tmp_path):
    source, test = shutil.copytree(encoder, tmp_path / "source"), ward(30, seed=2)
    model = trained("tm-hgnn-plus", encoder=str(source), epochs=1)
    model.save(Location.of(tmp_path / "model"))
    shutil.rmtree(source)
    probabilities = Model.load(Location.of(tmp_path / "model")).probabilities(test)
    np.testing.assert_allclose(probabilities, model.probabilities(test), atol=1e-6)
    assert not np.allclose(probabilities, trained("tm-hgnn-plus", epochs=1).probabilities(test), atol=1e-4)
    assert plain_areas(probabilities, Classes([0, 1]).targets(test.stays))[0] > 0.9


def test_with_shuffled_labels_it_is_at_chance(encoder, trained, ward, shuffled, at_chance):
    model = trained("transformer", stays=shuffled(ward(70)), encoder=str(encoder), **TINY)
    assert at_chance(model, shuffled(ward(120, seed=2)))


def test_vectors_read_ahead_stand_in_for_the_text(encoder, trained, ward):
    model, test = trained("transformer", encoder=str(encoder), **TINY), ward(12, seed=2)
    ahead = read_ahead("transformer", model.settings, test).take([9, 2])
    object.__setattr__(ahead, "notes", ahead.notes.drop_columns("text"))
    np.testing.assert_allclose(model.probabilities(ahead), model.probabilities(test)[[9, 2]], atol=1e-5)


def test_long_notes_are_read_in_windows_up_to_the_cap(encoder, trained, written):
    model = trained("transformer", encoder=str(encoder), window=8, pieces_per_stay=9, epochs=1)
    stay = written(["w1 " * 7, "shock w2 w2 w2"])
    assert [own.tolist() for own in model.scorer.pretrained.windows(stay, model.settings).pieces] == [
        [2, *[8] * 6, 3],
        [2, 8, 6, 9, 3],
    ]
    assert list(model.capped_words(stay).values()) == [2]


def test_an_encoder_that_cannot_be_loaded_is_refused(trained, tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        trained("transformer", encoder=str(tmp_path))
