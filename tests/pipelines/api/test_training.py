"""Every kind of question, from tables in memory. The jobs run the same code."""

import json
import os
import signal
import socket
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import urllib3
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

import clinray
from tests.tables import START, rows

QUICK = {"model": "tm-hgnn-plus", "settings": {"epochs": 1}}


def ward(count=240, seed=0):
    """Notes, stays and events. Half of a stay's gravity is in its words, and half in its lactate."""
    random, ids = np.random.default_rng(seed), [f"{seed}-{number}" for number in range(count)]
    told, measured = random.integers(2, size=count), random.normal(size=count)
    gravity = 2 * told + measured + random.normal(size=count) / 2 - 1
    texts = [
        " ".join([["calm", "shock"][sign], *(f"w{word}" for word in random.integers(40, size=8))]) for sign in told
    ]
    notes = pd.DataFrame({"note_id": ids, "admission_id": ids, "time": START + timedelta(hours=1), "text": texts})
    stays = pd.DataFrame({"stay_id": ids, "patient_id": ids, "start": START, "label": (gravity > 0.7).astype(int)})
    stays = stays.assign(
        end=START + pd.to_timedelta(random.integers(5, 300, count) + 0.5, "h"), gravity=gravity, told=told
    )
    stays = stays.assign(ward_id=random.integers(100, 106, count), sofa=(3 * measured + 9).round())
    events = pd.DataFrame(
        {"admission_id": ids, "time": notes.time, "variable": "Lactate", "value": (measured + 4).round(2)}
    )
    return notes, stays, events


def value(trained, score, model="tm-hgnn-plus"):
    return trained.metrics["models"][model][score]["value"]


@pytest.fixture(scope="module")
def with_events():
    notes, stays, events = ward()
    return clinray.train(notes, stays, events=events, window_hours=4, folds=3, **QUICK)


def test_notes_and_numbers_together_beat_either_alone(with_events):
    alone = [value(with_events, "auroc", f"tm-hgnn-plus, {inputs} alone") for inputs in ("notes", "numbers")]
    assert value(with_events, "auroc") > max(alone) + 0.05 > min(alone) > 0.7
    assert value(with_events, "auroc", "tfidf") > max(alone)
    assert "numbers alone" in with_events._repr_html_()


def test_evidence_names_values_and_a_saved_model_gives_the_same(with_events, tmp_path):
    notes, stays, events = ward(20, seed=1)
    evidence = with_events.explain(notes, stays, events).to_pandas().query("variable == 'Lactate'").set_index("stay_id")
    levels = events.set_index("admission_id").value
    assert evidence.weight[levels.idxmax()] > 0 > evidence.weight[levels.idxmin()]
    assert evidence.text[levels.idxmax()].endswith(f" {levels.max():g}")
    with_events.save(tmp_path / "model")
    assert clinray.load_model(tmp_path / "model").predict(notes, stays, events) == with_events.predict(
        notes, stays, events
    )
    assert with_events.embed(notes, stays, events).shape == (20, 64)


def test_only_events_within_the_window_count_in_any_order_and_spelling(with_events):
    notes, stays, events = ward(20, seed=1)
    late = events.assign(time=START + timedelta(hours=4, seconds=1), value=99)
    dated, old = late.assign(time=f"{START:%Y-%m-%d}"), late.assign(time=START - timedelta(days=31))
    written = events.assign(
        variable="LACTATE ", value=[f"{level} H".replace(".", ",") for level in events.value], unit="mmol/L"
    )
    messy = pd.concat([late, dated, old, late.assign(time=None), written]).astype({"time": str, "value": str})[::-1]
    assert with_events.predict(notes, stays, messy) == with_events.predict(notes, stays, events)
    with pytest.raises(clinray.InputError, match="most events are of variables"):
        with_events.predict(notes, stays, events.assign(variable="LAC"))
    with pytest.raises(clinray.InputError, match="learnt from events"):
        with_events.predict(notes, stays)


def test_unknown_words_are_warned_of(with_events):
    notes, stays, events = ward(3, seed=1)
    with pytest.warns(UserWarning, match="100% of these words are unknown"):
        with_events.predict(notes.assign(text="unheard of"), stays, events)


def as_survival(stays):
    random = np.random.default_rng(0)
    return stays.assign(
        duration=random.exponential(30 * np.exp(-2.0 * stays.told)), event=random.random(len(stays)) < 0.7
    )


KINDS = {
    "survival": (as_survival, "concordance", 0.62),
    "regression": (lambda stays: stays.assign(label=1000 + 50 * stays.told + 20 * stays.gravity), "r2", 0.25),
    "multilabel": (lambda stays: stays.assign(label=np.where(stays.told, "a; b", "c")), "map", 0.95),
}


@pytest.mark.parametrize("model", ["tm-hgnn-plus", "tm-hgnn", "tfidf", "fasttext"])
@pytest.mark.parametrize("task", KINDS)
def test_every_kind_of_outcome_is_learnt_saved_and_explained(task, model, tmp_path):
    (relabel, score, floor), (notes, stays, _) = KINDS[task], ward()
    settings = {"tm-hgnn": {"skip_commonest": 0, "word2vec_words": 5000}, "tfidf": None}.get(model, {})
    settings = settings if settings is None else settings | {"epochs": 8, "learning_rate": 0.03}
    trained = clinray.train(notes, relabel(stays), task=task, model=model, settings=settings, window_hours="all")
    assert value(trained, score, model) > floor
    json.dumps(trained.metrics, allow_nan=False)
    trained.save(tmp_path)
    assert clinray.load_model(tmp_path).predict(["shock w1"]) == trained.predict(["shock w1"])
    if model != "fasttext":
        assert "shock" in trained.explain(["w1. shock. w2"])["text"][0].as_py()


def test_a_row_for_each_label_is_one_stay():
    notes, stays, _ = ward(90)
    long = pd.concat([notes[["text"]].assign(label=np.where(stays.told, *names)) for names in ("ab", "cc")])
    predictions = clinray.train(long, task="multilabel", model="tfidf", folds=2).predictions
    assert sorted(predictions["label"].to_pylist()) == sorted(["a", "c"] if told else ["b", "c"] for told in stays.told)


def test_sites_are_held_out_whole_beside_a_comparator():
    notes, stays, _ = ward()
    stays.loc[1, ["patient_id", "ward_id"]] = stays.patient_id[0], 99
    stays.loc[200:, "sofa"] = None
    trained = clinray.train(
        notes, stays.assign(sofa=-stays.sofa), window_hours=4, model="tfidf", site="ward_id", comparator="sofa", folds=3
    )
    assert trained.predictions.to_pandas().groupby("site").fold.nunique().tolist() == [1] * 6
    assert {"rule": "Patient was seen at several sites", "dropped": 2, "left": 238} in trained.metrics["cohort"]["flow"]
    assert trained.metrics["models"]["tfidf"]["site_spread"]["sites"] == 6
    compared = trained.metrics["compared"]
    assert (compared["stays"], compared["reversed"]) == (198, True)
    assert compared["models"]["tfidf"]["added"]["auroc"]["low"] > 0
    assert trained.model.scorer.numbers is None


def test_each_hour_scores_those_still_at_risk():
    notes, stays, _ = ward()
    trained = clinray.train(notes, stays, at_hours=[4, 100], model="tfidf", folds=2)
    at_risk = {str(hours): int((stays.end >= START + timedelta(hours=hours)).sum()) for hours in (4, 100)}
    assert {hours: own["stays"] for hours, own in trained.metrics["models"]["tfidf"]["at_hours"].items()} == at_risk
    assert trained.predictions.to_pandas().groupby("stay_id").fold.nunique().to_dict() == dict.fromkeys(
        stays.stay_id, 1
    )
    assert len(trained.predict(notes, stays)) == sum(at_risk.values())


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"covariates": "gravity"}, 'covariate "gravity" all but gives the outcome away'),
        (
            {"went_to": lambda stays: np.where(stays.label, "morgue", "home")},
            {"covariates": "went_to"},
            "all but gives",
        ),
        (
            {"went_to": lambda stays: [f"{label}-{n % 5}" for n, label in enumerate(stays.label)]},
            {"covariates": "went_to"},
            "all but gives",
        ),
        (
            {"days": lambda stays: np.where(stays.index % 10, stays.gravity + 9, -1)},
            {"covariates": "days"},
            "one cut of it",
        ),
        (
            {"label": lambda stays: [["a", "b"][: 1 + told] for told in stays.told]},
            {"task": "multilabel", "covariates": "told"},
            "it is one of the labels",
        ),
        ({"label": lambda stays: [[1, 0, told] for told in stays.told]}, {"task": "multilabel"}, "ones and zeros"),
        ({"duration": 5, "event": lambda stays: stays.label.where(stays.label > 0)}, {"task": "survival"}, "write 0"),
        ({}, {"covariates": "end"}, "not known at the prediction time"),
        ({}, {"covariates": "weight"}, "no stay has the covariate weight"),
        ({}, {"covariates": "sofa", "model": "tm-hgnn"}, "cannot read events or covariates"),
        ({"duration": 5, "event": lambda stays: stays.label + 1}, {"task": "survival"}, "could mean either"),
        ({}, {"task": "survival"}, 'column={"duration": "NAME"}'),
        ({"label": "high"}, {"task": "regression"}, "column label: not a number"),
        ({"label": lambda stays: [["a", "b"][: 1 + told] for told in stays.told]}, {}, 'add task="multilabel"'),
        ({"label": lambda stays: stays.gravity}, {"task": "regression", "threshold": "alerts=5"}, "two classes"),
        ({}, {"site": "hospital"}, "no stay has a hospital"),
    ],
)
def test_what_would_leak_or_mislead_is_refused(changes, options, message):
    notes, stays, _ = ward(120)
    with pytest.raises(clinray.InputError, match=message):
        clinray.train(notes, stays.assign(**changes), window_hours=4, **{"model": "tfidf"} | options)


def test_inputs_that_a_model_would_read_as_missing_are_refused(with_events):
    notes, stays, events = ward(120)
    with pytest.raises(clinray.InputError, match="none of the events is of these stays"):
        with_events.predict(notes, stays, events.assign(admission_id="x" + events.admission_id))
    stays = stays.assign(kind=np.where(stays.index % 2, "Emergency", "Elective"))
    events = pd.concat([events.assign(unit="mmol/L"), *(events.assign(variable=name, value=1) for name in "AB")])
    trained = clinray.train(notes, stays, events=events, covariates="kind", window_hours=4, model="tfidf")
    with pytest.raises(clinray.InputError, match="no stay has a value of kind that the model knows"):
        trained.predict(notes, stays.assign(kind=stays.kind.str[:4]), events)
    with pytest.raises(clinray.InputError, match="learnt Lactate in mmol/L"):
        trained.predict(notes, stays, events.replace("mmol/L", "mg/dL"))


def test_to_rescale_a_comparator_is_no_gain_of_the_models():
    notes, stays, _ = ward()
    stays = stays.assign(label=stays.gravity, biased=(10 * stays.gravity + stays.sofa).where(stays.index % 9 > 0, 9999))
    useless = notes.assign(text=notes.text.sample(frac=1, random_state=0).to_numpy())
    asked = {"task": "regression", "comparator": "biased", "model": "tfidf", "folds": 3, "window_hours": 4}
    compared = clinray.train(useless, stays, **asked).metrics["compared"]
    assert compared["stays"] == 213
    assert abs(compared["models"]["tfidf"]["added"]["r2"]["value"]) < 0.02


def test_days_are_counted_as_they_were_given():
    notes, stays, _ = ward()
    stays = stays.assign(start=stays.start.dt.date, end=stays.end.dt.date)
    days = (pd.to_datetime(stays.end) - pd.to_datetime(stays.start)).set_axis(stays.stay_id)
    found = clinray.train(notes, stays, task="long-stay", model="tfidf", folds=2).predictions.to_pandas()
    assert found.label.tolist() == (days.dt.days > 7)[found.stay_id].tolist()
    labelled = stays.assign(label=days.to_numpy())
    found = clinray.train(notes, labelled, task="regression", model="tfidf", window_hours=20).predictions.to_pandas()
    assert found.label.tolist() == days.dt.days[found.stay_id].tolist()


def test_it_gives_the_jobs_model_and_the_jobs_read_each_others_results(
    launch, clinray_without_ray, tmp_path, monkeypatch
):
    import mlflow

    (data := tmp_path / "data").mkdir()
    for name, table in zip(("notes", "stays", "events"), tables := ward(), strict=True):
        table.to_csv(data / f"{name}.csv", index=False)
    prepared = clinray_without_ray(
        "prepare", "--data", data, "--window-hours", 4, "--events", "source", "--covariates", "ward_id"
    )
    printed = launch("train", "--data", prepared, "--set", "epochs=1", "--log-model", "--out", tmp_path / "job").ends()
    trained = clinray.train(*tables[:2], events=tables[2], covariates=["ward_id"], window_hours=4, **QUICK)
    assert trained.predictions.to_pylist() == rows(tmp_path / "job", "predictions")
    assert "Lactate: over" in (tmp_path / "job/private.html").read_text()

    notes, stays, events = ward(150, seed=1)
    stays["label"] = (stays.gravity > -0.5).astype(int)  # a site where the outcome is far commoner
    for name, table in {"notes": notes, "stays": stays, "events": events}.items():
        table.to_csv(data / f"{name}.csv", index=False)
    out = clinray_without_ray("predict", "--model", tmp_path / "job", "--data", data, "--recalibrate")
    after, before = (
        own["calibration"]["observed_over_expected"]["value"]
        for own in json.loads((out / "metrics.json").read_text())["models"].values()
    )
    assert before > 1.4 > 1.1 > after > 0.9
    assert all(clinray.load_model(out).predict(notes, stays, events)["seen_in_training"].to_pylist())

    monkeypatch.setenv("MLFLOW_TRACKING_URI", launch.mlflow)
    logged = mlflow.register_model(printed.split("The model is ")[1].split()[0], "risk")
    one_table = pd.concat(
        [notes.merge(stays[["stay_id", "start", "ward_id"]], left_on="admission_id", right_on="stay_id"), events]
    ).astype({"time": str, "start": str})
    by_id = trained.predict(notes, stays, events).to_pandas().set_index("stay_id").probability
    expected = by_id[one_table[one_table.variable.isna()].stay_id.unique()].tolist()
    address = f"models:/risk/{logged.version}"
    assert mlflow.pyfunc.load_model(address).predict(one_table).probability.tolist() == pytest.approx(expected)
    assert [row["probability"] for row in served(address, one_table)] == pytest.approx(expected)


def served(address, table):
    """What `mlflow models serve` answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "models",
        "serve",
        "-m",
        address,
        "-p",
        str(port),
        "--env-manager",
        "local",
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    server = subprocess.Popen(command, start_new_session=True, env=os.environ | {"PATH": path})
    try:
        body = {"dataframe_records": json.loads(table.to_json(orient="records"))}
        retries = urllib3.Retry(connect=200, total=None, backoff_factor=0.1, backoff_max=0.5)
        answer = urllib3.request(
            "POST", f"http://127.0.0.1:{port}/invocations", json=body, retries=retries, timeout=120
        ).json()
        assert "predictions" in answer, answer
        return answer["predictions"]
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_the_calls_import_neither_ray_nor_mlflow():
    code = (
        "import sys, clinray; clinray.train, clinray.NotesClassifier; assert not {'ray', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_estimator_works_as_scikit_learns_own():
    notes, stays, _ = ward(90)
    estimator = clinray.NotesClassifier(settings={"epochs": 1})
    with pytest.warns(estimator_checks.SkipTestWarning):  # Most checks need a matrix of numbers.
        estimator_checks.check_estimator(estimator)
    for check in (
        "parameters_default_constructible",
        "no_attributes_set_in_init",
        "get_params_invariance",
        "set_params",
        "estimators_unfitted",
        "estimator_repr",
        "valid_tag_types",
        "mixin_order",
    ):
        getattr(estimator_checks, f"check_{check}")("NotesClassifier", estimator)
    labels = np.where(stays.told, "grave", "well")
    assert cross_val_score(estimator, notes[["text"]], labels, cv=2).min() > 0.95
    assert estimator.fit(list(notes.text), labels).predict(["shock"]).tolist() == ["grave"]
