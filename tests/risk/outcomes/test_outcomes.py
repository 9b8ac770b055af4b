"""Each kind of outcome's loss and scores, against libraries that specialise in them."""

import numpy as np
import pyarrow as pa
import pytest
import torch
from sklearn import metrics as peer
from sklearn.linear_model import LogisticRegression
from sksurv import metrics as survival
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from clinray.errors import InputError
from clinray.risk.evaluation.calibration import calibration
from clinray.risk.models.linear.stack import fit_stack
from clinray.risk.outcomes.areas import concordance
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.outcome import Chances
from clinray.risk.outcomes.resamples import Resamples
from clinray.risk.outcomes.survival import Survival, kaplan_meier
from clinray.risk.outcomes.thresholds import threshold_for

RANDOM = np.random.default_rng(0)
SIGNAL = RANDOM.normal(size=300).round(1)  # with ties, as the durations have
DURATIONS, EVENTS = np.ceil(RANDOM.exponential(20 * np.exp(-SIGNAL))), (RANDOM.random(300) < 0.6).astype(int)
TIMED, TIMES = pa.table({"duration": DURATIONS, "label": EVENTS}), Surv.from_arrays(EVENTS, DURATIONS)
MARKS = (RANDOM.random((300, 6)) < 0.3) | np.eye(6, dtype=bool)[np.arange(300) % 6]


def plain(outcome, stays, outputs):
    scores = outcome.resampled(pa.table(outcome.columns(stays, outputs)), Resamples.once(len(stays)))
    return {name: values[0] for name, values in scores.items()}


@pytest.mark.parametrize(
    ("outcome", "targets"),
    [
        (Classes([0, 1]), EVENTS),
        (Classes([0, 1, 2]), np.arange(300) % 3),
        (Survival(10), np.stack([DURATIONS, EVENTS], axis=1)),
        (Labels(list("abcdef")), MARKS),
        (Number(), SIGNAL[:, None]),
    ],
)
def test_the_two_forms_of_a_loss_agree(outcome, targets):
    outputs = torch.tensor(np.random.default_rng(1).normal(size=(300, outcome.outputs)), requires_grad=True)
    loss, found = outcome.loss(outputs, torch.tensor(targets)), outcome.derivatives(outputs.detach().numpy(), targets)
    assert found.losses.sum() == pytest.approx(loss.item())
    np.testing.assert_allclose(found.slopes, torch.autograd.grad(loss, outputs)[0], atol=1e-6)


def test_survival_equals_scikit_survivals():
    outcome, cox = Survival(10), CoxPHSurvivalAnalysis().fit(SIGNAL[:, None], TIMES)
    stack = fit_stack(SIGNAL[:, None, None], outcome, outcome.targets(TIMED), penalty=0)
    assert stack.shares == pytest.approx(cox.coef_, abs=0.01)
    outcome = outcome.settled(outputs := SIGNAL[:, None] * cox.coef_, outcome.targets(TIMED))
    risks = 1 - np.array([curve(10) for curve in cox.predict_survival_function(SIGNAL[:, None])])
    np.testing.assert_allclose(outcome.shown(outputs, outputs), risks, atol=1e-6)
    assert plain(outcome, TIMED, outputs) == pytest.approx(
        {
            "concordance": survival.concordance_index_censored(EVENTS > 0, DURATIONS, risks)[0],
            "auroc": survival.cumulative_dynamic_auc(TIMES, TIMES, risks, 10)[0][0],
            "brier": survival.brier_score(TIMES, TIMES, 1 - risks, 10)[1][0],
        }
    )
    times, surviving = kaplan_meier_estimator(EVENTS > 0, DURATIONS)
    np.testing.assert_allclose(kaplan_meier(DURATIONS, EVENTS, times), surviving)


def test_a_resamples_concordance_is_that_of_its_stays_repeated():
    draws = np.random.default_rng(2).integers(3, size=(300, 2)).astype(np.uint8)
    for found, counts in zip(
        concordance(SIGNAL, DURATIONS, EVENTS > 0, Resamples(np.arange(300), draws)), draws.T, strict=True
    ):
        repeated = (own.repeat(counts) for own in (EVENTS > 0, DURATIONS, SIGNAL))
        assert found == pytest.approx(survival.concordance_index_censored(*repeated)[0])


def test_several_labels_equal_scikit_learns():
    outcome, outputs = Labels(list("abcdef")), (MARKS + np.random.default_rng(1).normal(size=MARKS.shape)).round(1)
    scores = plain(outcome, pa.table({"label": [np.array(outcome.classes)[own].tolist() for own in MARKS]}), outputs)
    assert scores["map"] == pytest.approx(peer.label_ranking_average_precision_score(MARKS, outputs))
    for average, f1, auroc in [("micro", "micro_f1", "micro_auroc"), ("macro", "macro_f1", "auroc")]:
        assert scores[f1] == pytest.approx(peer.f1_score(MARKS, outputs >= 0, average=average))
        assert scores[auroc] == pytest.approx(peer.roc_auc_score(MARKS, outputs, average=average))


def test_a_label_that_the_model_does_not_know_counts_as_missed():
    assert plain(Labels(["a", "b"]), pa.table({"label": [["a", "new"]]}), np.array([[3.0, -3]]))["map"] == 0.5


def test_numbers_equal_scikit_learns():
    scores = plain(Number(centre=20, spread=10), pa.table({"label": DURATIONS}), -SIGNAL[:, None])
    for name, function in {
        "r2": peer.r2_score,
        "mae": peer.mean_absolute_error,
        "rmse": peer.root_mean_squared_error,
    }.items():
        assert scores[name] == pytest.approx(function(DURATIONS, 20 - 10 * SIGNAL))


def drawn(random, count):
    odds = random.normal(-2, 1.5, count)
    return odds[:, None], (random.logistic(size=count) < odds).astype(int)


@pytest.mark.parametrize(
    ("rule", "wanted"), [("sensitivity", 0.9), ("specificity", 0.8), ("precision", 0.5), ("alerts", 20)]
)
def test_a_threshold_and_a_coverage_hold_on_new_stays(rule, wanted):
    random, found = np.random.default_rng(0), []
    for _ in range(30):
        outcome, (outputs, labels) = (
            Classes([0, 1], f"{rule}={wanted}", 0.8).settled(*drawn(random, 600)),
            drawn(random, 2000),
        )
        found.append(plain(outcome, pa.table({"label": labels}), outputs))
    assert np.mean([own[rule] for own in found]) == pytest.approx(wanted, rel=0.04)
    assert np.mean([own["coverage"] for own in found]) == pytest.approx(0.8, abs=0.015)


def test_a_threshold_that_too_few_stays_could_vouch_for_is_refused():
    with pytest.raises(InputError, match="5 stays are too few"):
        threshold_for("sensitivity=0.9", np.arange(50) / 50, np.arange(50) >= 45)


def test_intervals_cover_a_skewed_number():
    errors = np.random.default_rng(0).exponential(size=(2, 3000, 1))
    outcome = Number().settled(0 * errors[0], errors[0])
    assert plain(outcome, pa.table({"label": errors[1, :, 0]}), 0 * errors[1])["coverage"] == pytest.approx(
        0.9, abs=0.02
    )


def test_calibration_finds_risks_that_are_too_extreme():
    outputs, labels = drawn(np.random.default_rng(0), 5000)
    risks = Classes([0, 1]).probabilities(2 * outputs)[:, 1:]
    found = calibration(Chances(risks, labels[:, None] > 0, np.ones(5000)), np.arange(5000), 0.95)
    assert found["slope"]["value"] == pytest.approx(
        LogisticRegression(C=1e9).fit(2 * outputs, labels).coef_[0, 0], abs=2e-3
    )
    assert found["slope"]["low"] < 0.5 < found["slope"]["high"] < 0.6
    assert found["observed_over_expected"]["value"] == pytest.approx(labels.sum() / risks.sum())
    assert [sum(own[name] for own in found["bins"]) for name in ("count", "positives")] == [5000, labels.sum()]
    assert found["bins"][-1]["from"] >= 0.8
