import dataclasses

import numpy as np
import pyarrow as pa
import pytest

from clinray.risk.learning import fit_features, train_model
from clinray.risk.models.tm_hgnn_plus import terms as terms_module
from clinray.risk.models.tm_hgnn_plus.severity import CONCEPTS
from clinray.risk.models.tm_hgnn_plus.terms import CONCEPT, Terms
from clinray.risk.outcomes.areas import plain_areas
from clinray.risk.outcomes.classes import Classes


@pytest.fixture
def study(written, small):
    """Trains on stays that `write(random, label)` makes, and returns the model, new stays and their labels."""

    def run(write, count=200, prevalence=0.5, **changes):
        random, parts = np.random.default_rng(0), []
        for _ in range(3):
            labels = (random.random(count) < prevalence).astype(int)
            corpus = written(*(write(random, label) for label in labels))
            parts.append(dataclasses.replace(corpus, stays=corpus.stays.append_column("label", pa.array(labels))))
        settings = small("tm-hgnn-plus", **{"skip_commonest": 0} | changes)
        features = fit_features("tm-hgnn-plus", settings, parts[0], 0)
        return train_model("tm-hgnn-plus", settings, features, *parts[:2], Classes([0, 1]), 0), parts[2], labels

    return run


def auroc(model, stays, labels):
    return plain_areas(model.probabilities(stays), labels)[0]


def filler(random, words=5):
    return " ".join(f"w{i}" for i in random.integers(30, size=words))


def numbers(random, label):
    return [f"lactate {random.uniform(1, 2) + 3 * label:.4f} ph {random.uniform(1, 2) + 3 * (1 - label):.4f}"]


def negated(random, label):
    first, second = ("seen", "no") if label else ("no", "seen")
    return [f"{filler(random)} then {first} a fever and then {second} a cough"]


def recent(random, label):
    return [f"{word} {filler(random)}" for word in ["better", *["same"] * 9, "worse"][:: 1 if label else -1]]


def phrased(random, label):
    return [f"{filler(random)} {'high pulse low urine' if label else 'low pulse high urine'}"]


def by_category(random, label):
    first, second = ("irregular", "calm") if label else ("calm", "irregular")
    return [(category, f"{word} w{random.integers(30)}") for category, word in [("ECG", first), ("Nursing", second)]]


@pytest.mark.parametrize(
    ("write", "without"),
    [
        (numbers, {"number_weight": 0}),
        (negated, {"negation": False}),
        (recent, {"recency_hours": None}),
        (phrased, {"phrase_weight": 0}),
    ],
)
def test_each_part_of_the_wide_path_reads_what_a_bag_of_words_cannot(study, write, without):
    plain = {"graph": False, "epochs": 1, "opening_words": None}
    assert auroc(*study(write, **plain)) > 0.95
    assert auroc(*study(write, **plain | without)) < 0.65


def test_the_graph_is_used_where_a_words_category_decides(study):
    options = {"recency_hours": None, "epochs": 25, "patience": 25, "learning_rate": 0.02}
    model, stays, labels = study(by_category, **options)
    assert model.scorer.uses_graph
    assert auroc(model, stays, labels) > 0.95
    assert auroc(*study(by_category, **options, graph=False)) < 0.65


def test_on_noise_the_graph_is_dropped_and_probabilities_stay_near_the_prevalence(study):
    model, stays, _ = study(lambda random, _: [filler(random, 20)], count=400, prevalence=0.2)
    assert not model.scorer.uses_graph
    assert np.abs(model.probabilities(stays)[:, 1] - 0.2).mean() < 0.05


def test_probabilities_are_calibrated(study):
    def write(random, label):  # The sign is right four times in five.
        return [f"{filler(random)} {'worse' if label == (random.random() < 0.8) else 'better'}"]

    model, stays, _ = study(write, count=2500)
    worse = np.array(["worse" in text for text in stays.notes["text"].to_pylist()])
    assert model.probabilities(stays)[worse, 1].mean() == pytest.approx(0.8, abs=0.03)
    assert model.probabilities(stays)[~worse, 1].mean() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (["Septic. No sign of pneumonia. Do not resuscitate"], ["sepsis", "limits of care"]),
        (["no renal failure, but then heart", "failure"], []),
        (["No fever. Intubated overnight"], ["ventilation"]),
        (["Gram negative septic shock"], ["sepsis", "shock"]),
        (["Extubated, off pressors, shock resolved"], []),
        (["Her mother had a cardiac arrest"], []),
    ],
)
def test_concepts_count_unless_absent_even_in_words_that_training_never_saw(ward, written, small, notes, expected):
    terms = Terms.fit(ward(), small("tm-hgnn-plus"), seed=0)
    found = next(terms.of_tokens(written(notes)))[2][:, 5]
    assert [list(CONCEPTS)[column - terms.bounds[CONCEPT]] for column in found[found >= 0]] == expected


def test_chunks_change_nothing(trained, ward, monkeypatch):
    model = trained("tm-hgnn-plus")
    whole = model.probabilities(ward(seed=2))
    monkeypatch.setattr(terms_module, "_CHUNK_TOKENS", 50)
    assert np.array_equal(model.probabilities(ward(seed=2)), whole)
