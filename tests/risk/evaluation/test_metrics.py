import json

import numpy as np
import pyarrow as pa
import pytest
from sklearn import metrics as peer

from clinray.report.terminal import score_lines
from clinray.risk.evaluation.groups import subgroups
from clinray.risk.evaluation.metrics import score
from clinray.risk.outcomes.areas import areas
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.resamples import Resamples
from clinray.risk.outcomes.thresholds import threshold_for

YES_OR_NO = Classes([0, 1])


def study(count=300, copies=1, models=("tfidf", "better"), seeds=2):
    """Stays, and predictions in which each model is better than the one before. Each patient has `copies` stays."""
    random = np.random.default_rng(0)
    labels = (random.random(count) < 0.3).astype(int).repeat(copies)
    columns = {
        "stay_id": [f"stay{i}" for i in range(count * copies)],
        "patient_id": [f"patient{i // copies}" for i in range(count * copies)],
        "label": labels,
    }
    tables = []
    for skill, model in enumerate(models, 1):
        for seed in range(seeds):
            probability = (1 / (1 + np.exp(1 - skill * labels - random.normal(size=count).repeat(copies)))).round(2)
            scores = {"predicted": (probability > 0.4).astype(int), "probability": probability}
            tables.append(pa.table(columns | scores | {"model": [model] * len(labels), "seed": [seed] * len(labels)}))
    groups = {"survivor": labels == 0, "comfort_care": np.arange(len(labels)) < 40, "words": np.arange(len(labels)) * 7}
    return pa.concat_tables(tables), pa.table(columns | groups)


def test_scores_equal_scikit_learns():
    predictions, stays = study()
    result = score(predictions, stays, YES_OR_NO, 0)["models"]
    runs = [predictions.slice(300 * run, 300).to_pydict() for run in range(4)]
    functions = {"auroc": peer.roc_auc_score, "auprc": peer.average_precision_score, "brier": peer.brier_score_loss}
    for name, function in (functions | {"f1": peer.f1_score, "sensitivity": peer.recall_score}).items():
        values = [function(run["label"], run["probability" if name in functions else "predicted"]) for run in runs]
        assert result["better"][name]["value"] == pytest.approx(np.mean(values[2:]))
        assert result["better"][name]["sd"] == pytest.approx(np.std(values[2:], ddof=1))
    without = np.mean([peer.roc_auc_score(run["label"][40:], run["probability"][40:]) for run in runs[:2]])
    assert result["tfidf"]["without_comfort_care"]["auroc"]["value"] == pytest.approx(without)
    difference = result["better"]["minus_tfidf"]["auroc"]
    assert difference["value"] == pytest.approx(result["better"]["auroc"]["value"] - result["tfidf"]["auroc"]["value"])
    assert 0 < difference["low"] < difference["value"] < difference["high"]
    assert [group["stays"] for group in result["tfidf"]["lengths"].values()] == [86, 143, 71]


def test_a_resample_is_a_weighting_of_the_stays():
    random = np.random.default_rng(1)
    positive, targets, draws = random.random(50).round(1), random.integers(2, size=50), random.integers(4, size=(50, 3))
    ours = areas(positive, targets == 1, Resamples(np.arange(50), draws.astype(np.uint8)))
    for function, values in zip([peer.roc_auc_score, peer.average_precision_score], ours, strict=True):
        assert values == pytest.approx([function(targets, positive, sample_weight=weights) for weights in draws.T])


def test_copies_of_a_patients_stay_do_not_narrow_the_interval():
    def width(copies):
        auroc = score(*study(copies=copies, models=["tfidf"], seeds=1), YES_OR_NO, 0)["models"]["tfidf"]["auroc"]
        return auroc["high"] - auroc["low"]

    assert width(copies=4) == pytest.approx(width(copies=1), rel=0.15)


def test_a_model_differs_from_its_own_copy_by_nothing_in_any_resample():
    predictions, stays = study(models=["tfidf"])
    twin = predictions.set_column(predictions.column_names.index("model"), "model", pa.repeat("twin", len(predictions)))
    difference = score(pa.concat_tables([predictions, twin]), stays, YES_OR_NO, 0)["models"]["twin"]["minus_tfidf"][
        "auroc"
    ]
    assert difference["low"] == difference["high"] == 0


def test_metrics_are_json_without_ids_whatever_the_order_of_rows():
    predictions, stays = study()
    metrics = score(predictions, stays, YES_OR_NO, 0)
    text = json.dumps(metrics, allow_nan=False)
    assert "stay1" not in text
    assert "patient1" not in text
    assert metrics["models"]["tfidf"]["subgroups"]["survivor"]["yes"]["auroc"]["value"] is None
    assert metrics == score(predictions[::-1], stays[::-1], YES_OR_NO, 0)
    assert f"{metrics['models']['better']['auroc']['value']:.3f}" in score_lines(metrics)[2]


def test_a_group_with_very_few_of_a_class_gets_no_interval():
    predictions, stays = study()
    rare = (stays["label"].to_numpy() == 0) | (stays["label"].to_numpy().cumsum() <= 2)
    group = score(predictions, stays.append_column("rare", [rare]), YES_OR_NO, 0)["models"]["tfidf"]["subgroups"][
        "rare"
    ]["yes"]
    assert (group["positives"], group["auroc"]["low"]) == (2, None)
    assert 0 <= group["auroc"]["value"] <= 1


def test_several_classes_are_macro_averaged():
    random, classes = np.random.default_rng(0), np.array(["a", "b", "c"])
    probabilities, labels = random.dirichlet([1, 1, 1], 90), random.choice(classes, 90)
    stays = {"stay_id": [*map(str, range(90))], "patient_id": [*map(str, range(90))], "label": labels}
    predicted = classes[probabilities.argmax(axis=1)]
    scores = {"model": ["m"] * 90, "seed": [0] * 90, "predicted": predicted, "probabilities": probabilities.tolist()}
    result = score(pa.table(stays | scores), pa.table(stays), Classes(classes.tolist()), seed=0)["models"]["m"]
    assert result["auroc"]["value"] == pytest.approx(peer.roc_auc_score(labels, probabilities, multi_class="ovr"))
    assert result["f1"]["value"] == pytest.approx(peer.f1_score(labels, predicted, average="macro"))


def test_no_threshold_has_a_higher_f1_than_the_best():
    random = np.random.default_rng(0)
    probabilities = random.random(80).round(1)
    positive = random.random(80) < probabilities
    best = max(peer.f1_score(positive, probabilities >= threshold) for threshold in probabilities)
    assert peer.f1_score(positive, probabilities >= threshold_for(None, probabilities, positive)) == pytest.approx(best)


def test_ids_free_text_and_tiny_groups_are_not_subgroups():
    columns = {
        "mrn": [*map(str, range(60))],
        "weight": np.arange(60.0),
        "unit": ["A"] * 30 + ["B"] * 27 + ["C", None, None],
    }
    groups = subgroups(pa.table(columns))
    assert {column: [mask.sum() for mask in own.values()] for column, own in groups.items()} == {
        "weight": [20, 20, 20],
        "unit": [30, 27],
    }
