"""What must hold for every model that reads tokens."""

import json
import pickle

import numpy as np
import pytest

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.risk.model import Model
from clinray.risk.outcomes.areas import plain_areas
from clinray.risk.settings import MODELS

NAMES = [name for name, entry in MODELS.items() if entry.reads == "tokens" and "-no-" not in name]
QUICK = {"epochs": 8, "learning_rate": 0.02, "batch_size": 16}


@pytest.fixture(scope="module", params=NAMES)
def model(request, trained):
    return trained(request.param, **QUICK)


def test_it_learns_a_word_that_gives_the_label_away(model, ward):
    test = ward(40, seed=2)
    assert plain_areas(model.probabilities(test), model.outcome.targets(test.stays))[0] > 0.9


def test_the_same_seed_gives_the_same_predictions(model, trained, ward):
    assert np.array_equal(trained(model.name, **QUICK).probabilities(ward(seed=2)), model.probabilities(ward(seed=2)))


def test_a_reloaded_model_gives_the_same_predictions(model, ward, tmp_path):
    model.about = {"task": "mortality"}
    model.save(Location.of(tmp_path / "model"))
    for again in (Model.load(Location.of(tmp_path / "model")), pickle.loads(pickle.dumps(model))):
        assert again.predictions(ward(seed=2)) == model.predictions(ward(seed=2))
        assert (again.about, again.settings) == (model.about, model.settings)
    assert all(path.stat().st_mode & 0o077 == 0 for path in tmp_path.rglob("*"))


def test_a_stays_result_does_not_depend_on_the_others(model, ward):
    test = ward(40, seed=2)
    alone = np.vstack([model.probabilities(test.take([row])) for row in (0, 17, 39)])
    np.testing.assert_allclose(alone, model.probabilities(test)[[0, 17, 39]], atol=1e-5)


def test_unknown_words_and_categories_are_counted_and_still_scored(model, written):
    strange = written([("Dietitian", "unheard of")], [(" NURSING", "shock unheard")])
    for corpus in (strange, strange.take([0])):
        np.testing.assert_allclose(model.probabilities(corpus).sum(axis=1), 1)
    assert model.unknown_words(strange) == 3
    assert len(model.predictions(strange.take([]))) == 0


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_several_classes(name, trained, ward):
    classes = ("ortho", "cardio", "neuro")
    predictions = trained(name, classes, **QUICK).predictions(ward(30, 2, classes), seed=4, fold=1).to_pylist()
    assert list(predictions[0]) == [
        "stay_id",
        "patient_id",
        "model",
        "seed",
        "fold",
        "label",
        "predicted",
        "probabilities",
    ]
    assert all(row["predicted"] == classes[np.argmax(row["probabilities"])] for row in predictions)
    assert np.mean([row["predicted"] == row["label"] for row in predictions]) > 0.6


@pytest.mark.parametrize("name", NAMES)
def test_a_cohort_too_small_for_any_vocabulary_still_trains(name, trained, ward):
    assert np.isfinite(trained(name, min_count=10**6, epochs=1).probabilities(ward(4, seed=2))).all()


@pytest.mark.parametrize("name", [name for name, entry in MODELS.items() if entry.reads == "tokens"])
def test_with_shuffled_labels_the_interval_covers_a_half(name, trained, ward, shuffled, at_chance):
    assert at_chance(trained(name, stays=shuffled(ward(70)), learning_rate=0.02), shuffled(ward(120, seed=2)))


def rewrite(**changes):
    return lambda text: json.dumps(json.loads(text) | changes).encode()


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.json", None, "has no model.json"),
        ("model.json", lambda text: text[:50], "damaged"),
        ("model.json", lambda _: b"[1]", "not a clinray model"),
        ("model.json", rewrite(version=99), "newer clinray"),
        ("model.json", rewrite(classes=[0, 1, 2]), "damaged"),
        ("model.safetensors", None, "incomplete"),
        ("model.safetensors", lambda data: data[:-3] + b"bad", "damaged"),
        ("vocabulary.json", lambda text: text.replace(b"shock", b"shook"), "damaged"),
    ],
)
def test_a_damaged_foreign_or_newer_model_is_refused(trained, tmp_path, file, damage, message):
    trained("tfidf", strength=1).save(Location.of(tmp_path))
    if damage:
        (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    else:
        (tmp_path / file).unlink()
    with pytest.raises(InputError, match=message):
        Model.load(Location.of(tmp_path))
