"""`train`, `predict` and `compare` on the embedded Ray."""

import ipaddress
import json
import stat
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired
from types import SimpleNamespace

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
from mlflow import MlflowClient

import clinray
from clinray.errors import InputError
from clinray.records.hashes import hashes_of, pack
from clinray.studies.tokenising import Tokenised
from tests.tables import note, read_csv, stay, write_csv, write_tables

MARKER = "zyxmarkerqua"
SETTINGS = [
    "--allow",
    "mottled",
    "--allow",
    "alert",
    "--set",
    "epochs=12",
    "--set",
    "learning_rate=0.02",
    "--set",
    "min_count=2",
]
SETTINGS += ["--set", "skip_commonest=0"]


def write_patients(folder, first=0, count=90, labelled=True, category="Nursing"):
    """Those who die are `mottled` within the window, and everyone is after it."""
    random, stays, notes = np.random.default_rng(first), [], []
    for number in range(first, first + count):
        died = int(number % 3 == 0)
        stays.append(
            stay(f"stay{number}", patient_id=f"{MARKER}{number}", label=died if labelled else None, transferred=0)
        )
        for hours, sign in {2: ["alert", "mottled"][died], 20: "resting", 30: "mottled"}.items():
            words = [MARKER, sign, *(f"word{n}" for n in random.integers(0, 30, 6))]
            notes.append(note(f"{number}-{hours}", f"stay{number}", hours, text=" ".join(words), category=category))
    return write_tables(folder, stays=stays, notes=notes)


def watched(running):
    """Watch a job to its end, and return the addresses that it listened on or spoke to, and what its Ray was given."""
    seen = SimpleNamespace(listening=set(), peers=set(), head={}, scratch=None, logs={}, homes=[])
    while running.process.poll() is None:
        with suppress(psutil.Error, FileNotFoundError):
            for process in [driver := psutil.Process(running.process.pid), *driver.children(recursive=True)]:
                for connection in process.net_connections("inet"):
                    if connection.status == psutil.CONN_LISTEN:
                        seen.listening.add(connection.laddr.ip)
                    if connection.raddr:
                        seen.peers.add(connection.raddr.ip)
                if process.name() == "gcs_server":
                    seen.head = process.environ()
                    seen.scratch = Path(seen.head["HOME"])
                    seen.mode = stat.S_IMODE(seen.scratch.parent.stat().st_mode)
                    seen.homes.append((seen.scratch / "ray_bootstrap_config.yaml").exists())
                    seen.logs |= {
                        f.name: f.read_bytes() for f in seen.scratch.glob("session_latest/logs/**/*") if f.is_file()
                    }
        with suppress(TimeoutExpired):
            running.process.wait(1)
    seen.printed = running.ends()
    return seen


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_patients(tmp_path_factory.mktemp("patients"))


@pytest.fixture(scope="module")
def trained(launch, data, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    seen = watched(
        launch("train", "--data", data, "--window-hours", "24", "--model", "tm-hgnn", *SETTINGS, "--out", out)
    )
    return SimpleNamespace(out=out, seen=seen, predictions=pq.read_table(out / "predictions.parquet").to_pandas())


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def test_train_writes_scores_a_model_and_an_mlflow_run(launch, trained):
    metrics = json.loads((trained.out / "metrics.json").read_text())
    assert trained.predictions.groupby("model").size().to_dict() == {"tfidf": 18, "tm-hgnn": 18}
    assert all(scores["auroc"]["value"] > 0.9 for scores in metrics["models"].values())
    assert (metrics["task"], metrics["window_hours"], metrics["synthetic"]) == ("mortality", 24, False)
    client = MlflowClient(launch.mlflow)
    [run] = client.search_runs([client.get_experiment_by_name("clinray").experiment_id], f"tags.out = '{trained.out}'")
    assert (run.info.status, run.data.params["epochs"]) == ("FINISHED", "12")
    assert run.data.tags["data_fingerprint"] == metrics["data_fingerprint"]
    assert run.data.metrics["tfidf.auroc"] == metrics["models"]["tfidf"]["auroc"]["value"]
    assert len(client.get_metric_history(run.info.run_id, "val_loss")) == 12
    *_, command, address = lines = trained.seen.printed.splitlines()
    assert run.info.run_id in address
    assert command == f"MLflow:  mlflow ui --backend-store-uri {launch.mlflow}"
    assert not [line for line in lines if "ray" in line.replace("clinray", "") or "Warning" in line]


def test_a_default_run_stays_on_this_machine_and_cleans_up(trained):
    seen = trained.seen
    assert seen.listening
    assert all(map(is_loopback, seen.listening | seen.peers))
    guards = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
    guards |= {"MLFLOW_DISABLE_TELEMETRY": "true", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
    guards |= {"RAY_API_SERVER_ADDRESS": "http://127.0.0.1:9"}  # and never another cluster's dashboard
    assert guards.items() <= seen.head.items()
    assert len(seen.head["RAY_AUTH_TOKEN"]) == 64
    assert seen.homes[0]  # The file that keeps Ray from asking the cloud metadata addresses was in place.
    assert seen.mode == 0o700  # Ray opens its own folder to all, so that lies within one of ours.
    assert not seen.scratch.parent.exists()


def test_no_word_or_patient_is_in_the_terminal_rays_logs_or_mlflow(launch, trained):
    assert MARKER in (trained.out / "model" / "vocabulary.json").read_text()
    assert any(name.startswith("worker-") for name in trained.seen.logs)
    written = {file.name: file.read_bytes() for file in launch.folder.rglob("*") if file.is_file()} | trained.seen.logs
    assert {"mlflow.db", "job-0.log"} <= set(written)
    assert [name for name, content in written.items() if MARKER.encode() in content] == []


def test_two_workers_repeat_one_workers_run_on_loopback(launch, trained, tmp_path):
    seen = watched(launch("train", "--config", trained.out / "config.yaml", "--workers", "2", "--out", tmp_path))
    again = pq.read_table(tmp_path / "predictions.parquet").to_pandas()
    assert again.stay_id.tolist() == trained.predictions.stay_id.tolist()
    np.testing.assert_allclose(again.probability, trained.predictions.probability, atol=1e-3)
    assert all(map(is_loopback, seen.listening | seen.peers))


def test_a_reloaded_model_repeats_its_probabilities_and_is_not_scored_on_its_own_patients(
    clinray_without_ray, trained, data
):
    out = clinray_without_ray("predict", "--model", trained.out / "model", "--data", data)
    again, before = (
        pq.read_table(out / "predictions.parquet").to_pandas(),
        trained.predictions.query("model == 'tm-hgnn'"),
    )
    assert len(again) == 90
    np.testing.assert_allclose(again.set_index("stay_id").probability[before.stay_id], before.probability, atol=1e-6)
    metrics, original = (json.loads((folder / "metrics.json").read_text()) for folder in (out, trained.out))
    assert metrics["cohort"]["flow"][-1] == {"rule": "Patient was seen in training", "dropped": 72, "left": 18}
    assert metrics["models"]["tm-hgnn"]["auroc"] == original["models"]["tm-hgnn"]["auroc"]


def test_new_stays_are_scored_alike_by_the_job_and_from_python(clinray_without_ray, trained, tmp_path, capsys):
    new = write_patients(tmp_path / "new", first=500, count=6, labelled=False)
    out = clinray_without_ray("predict", "--model", trained.out, "--data", new)
    predictions = pq.read_table(out / "predictions.parquet")
    assert predictions["label"].null_count == 6
    assert not (out / "metrics.json").exists()
    assert "0.0% of their words are unknown" in capsys.readouterr().out
    model, notes = clinray.load_model(trained.out / "model"), read_csv(new / "notes.csv")
    from_python = model.predict(notes, read_csv(new / "stays.csv"))
    np.testing.assert_allclose(from_python["probability"], predictions["probability"], atol=1e-6)
    assert model.predict(["mottled", "resting"]).num_rows == 1
    summary = {"admission_id": "stay500", "category": "Discharge summary", "text": "expired", "time": notes[0]["time"]}
    assert model.predict([*notes[:2], summary]) == model.predict(notes[:2])
    with pytest.raises(clinray.InputError, match="no note that the model may read"):
        model.predict([summary])


def test_unknown_categories_are_refused_until_they_are_mapped(clinray_without_ray, trained, tmp_path):
    options = ["--model", trained.out / "model", "--data", write_patients(tmp_path / "other", 700, 9, category="RN")]
    with pytest.raises(InputError, match=r"does not know \(RN 18\).*--category.*Nursing"):
        clinray_without_ray("predict", *options)
    out = clinray_without_ray("predict", *options, "--category", "Nursing=RN")
    assert json.loads((out / "metrics.json").read_text())["cohort"]["stays"] == 9


def test_patients_who_chose_the_settings_are_never_tested(clinray_without_ray, monkeypatch, trained, data, tmp_path):
    tested = set(trained.predictions.patient_id)
    choosers = [row["patient_id"] for row in read_csv(data / "stays.csv") if row["patient_id"] not in tested]
    (best := tmp_path / "best.yaml").write_text(
        f"{(trained.out / 'config.yaml').read_text()}tuned_on: {pack(hashes_of(choosers))}\n"
    )

    def stop(tokenised):
        raise InputError("the split was accepted")

    monkeypatch.setattr(Tokenised, "corpus", stop)
    for options, message in {
        (): "accepted",
        ("--seed", "1"): "helped to choose",
        ("--folds", "3"): "helped to choose",
    }.items():
        with pytest.raises(InputError, match=message):
            clinray_without_ray("train", "--config", best, *options)


def test_compare_tests_every_model_and_seed_on_the_same_folds_of_several_classes(launch, tmp_path):
    rows = [
        {"text": f"{kind} {kind} case {n} {n % 7}", "label": kind}
        for n, kind in enumerate(["heart", "bone", "skin"] * 20)
    ]
    own = "tests.own_model:naive_bayes"
    options = ["--models", f"t-hgnn,{own}", "--seeds", "2", "--folds", "3"]
    options += ["--set", "epochs=2", "--set", "t-hgnn.skip_commonest=0"]
    launch(
        "compare", "--data", write_csv(tmp_path / "rows.csv", rows), *options, "--out", out := tmp_path / "out"
    ).ends()
    predictions = pq.read_table(out / "predictions.parquet").to_pandas()
    assert predictions.groupby(["model", "seed"]).stay_id.nunique().tolist() == [60] * 6
    assert (predictions.groupby("stay_id").fold.nunique() == 1).all()
    np.testing.assert_allclose(np.stack(predictions.probabilities).sum(axis=1), 1)
    assert (predictions.label == predictions.predicted)[predictions.model.isin(["tfidf", own])].all()
    assert json.loads((out / "metrics.json").read_text())["classes"] == ["bone", "heart", "skin"]
