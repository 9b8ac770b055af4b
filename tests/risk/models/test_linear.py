import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from clinray.risk.features.characters import character_view, fit_runs
from clinray.risk.features.sparse import View, word_counts
from clinray.risk.models.linear import ridge, weights
from clinray.risk.models.linear.stack import fit_stack
from clinray.risk.outcomes.areas import plain_areas
from clinray.risk.outcomes.classes import Classes


@pytest.mark.parametrize("direct_stays", [0, 100])
def test_the_folds_ridge_regressions_equal_scikit_learns(direct_stays, monkeypatch):
    monkeypatch.setattr(ridge, "_DIRECT_STAYS", direct_stays)
    random, folds = np.random.default_rng(0), np.arange(40) % 5
    matrix, wanted, given = (random.random(shape, np.float32) for shape in [(40, 25), (40, 2), 40])
    views = {"a": View(sparse.csr_array(matrix[:, :10])), "b": View(matrix[:, 10:])}
    fit = ridge.Regressions(views, wanted, given + 0.5, folds).fit({"a": 1, "b": 1}, [0.5, 10])
    for index, penalty in enumerate([0.5, 10]):
        peers = [Ridge(penalty).fit(matrix[own], wanted[own], given[own] + 0.5) for own in folds != np.c_[:5]]
        np.testing.assert_allclose(fit.held_out[folds == 3, :, index], peers[3].predict(matrix[folds == 3]), atol=1e-2)
        linear = weights.Linear.of(views, [fit], np.eye(2)[index], np.zeros(2))
        np.testing.assert_allclose(linear.outputs(views), np.mean([p.predict(matrix) for p in peers], 0), atol=1e-2)


def test_past_a_budget_blocks_of_stays_and_the_largest_weights_stand_in(monkeypatch):
    for name, value in {"_DIRECT_STAYS": 0, "_MOST_WORK": 0, "_BLOCK_STAYS": 200}.items():
        monkeypatch.setattr(ridge, name, value)
    monkeypatch.setattr(weights, "_MOST_WEIGHTS", 0)
    monkeypatch.setattr(weights, "_FEWEST_OF_AN_OUTPUT", 10)
    matrix = np.float32(np.random.default_rng(0).random((600, 80)) < 0.3)
    views = {"a": View(sparse.csr_array(matrix))}
    fit = ridge.Regressions(views, matrix[:, :70], np.ones(600, np.float32), np.arange(600) // 3 % 5).fit(
        {"a": 1}, [0.1]
    )
    linear = weights.Linear.restore(weights.Linear.of(views, [fit], np.ones(1), np.zeros(70)).arrays(), 70)
    assert linear.weights["a"].nnz <= 70 * 11
    for scores in (fit.held_out[..., 0], linear.outputs(views)):
        assert np.abs(scores - matrix[:, :70]).mean() < 0.02


def test_the_layer_over_scores_is_a_logistic_regression():
    random = np.random.default_rng(0)
    scores = random.normal(size=(2000, 1, 2))
    targets = (random.logistic(size=2000) < scores[:, 0] @ [1, 0.5] - 2).astype(int)
    stack, peer = (
        fit_stack(scores, Classes([0, 1]), targets, penalty=0),
        LogisticRegression(C=1e6).fit(scores[:, 0], targets),
    )
    np.testing.assert_allclose([*stack.shares, *stack.bias], [*peer.coef_[0], *peer.intercept_], atol=0.02)


def test_runs_of_characters_are_scikit_learns_where_no_word_repeats(written):
    texts = ["septic shock", "aseptic stock", "shocking sepsis"] * 30
    corpus = written(*([text] for text in texts))
    counts = word_counts(corpus)
    arrays = fit_runs(corpus.words, counts)
    ours = character_view(arrays | {"runs.idf": np.ones_like(arrays["runs.idf"])}, corpus.words, counts).whole()
    theirs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), use_idf=False).fit_transform(texts)
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


@pytest.mark.parametrize("name", ["tfidf", "tm-hgnn-plus"])
def test_a_misspelt_word_is_read_by_its_characters(name, trained, written):
    misspelt = written(*([f"{word} w{n}"] for n in range(20) for word in ("stabl", "shocks")))
    areas = [
        plain_areas(trained(name, characters=on).probabilities(misspelt), np.arange(40) % 2)[0] for on in (True, False)
    ]
    assert areas[0] > 0.95 > 0.6 > areas[1]


def test_a_class_without_training_stays_is_not_predicted(trained, ward):
    model = trained("tfidf", classes=("a", "b", "c"), stays=ward(40, classes=("a", "c")), options={"spares_val": True})
    assert model.probabilities(ward(9, 2, ("a", "c")))[:, 1].max() < 0.01
