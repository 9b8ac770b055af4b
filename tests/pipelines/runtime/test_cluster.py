"""Jobs on a cluster of several nodes, some of which die."""

import json
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml
from mlflow import MlflowClient

from tests.pipelines.conftest import ROOT
from tests.tables import read_csv, write_csv

MARKER = "zyxmarkerqua"
MODEL = ["--model", "tm-hgnn", "--set", "word2vec_words=1", "--set", "hidden=16"]


@pytest.fixture(scope="module")
def data(hospital, tmp_path_factory):
    """The hospital with a marker word in every note, and its notes in parts, so that there are many steps."""
    folder = tmp_path_factory.mktemp("marked")
    shutil.copytree(hospital, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("NOTEEVENTS.csv"))
    notes = [note | {"TEXT": f"{note['TEXT']} {MARKER}"} for note in read_csv(hospital / "NOTEEVENTS.csv")]
    for part in range(8):
        write_csv(folder / "NOTEEVENTS" / f"{part}.csv", notes[part::8])
    return folder


def same(first, second, *names):
    return all(pq.read_table(first / f"{name}.parquet") == pq.read_table(second / f"{name}.parquet") for name in names)


def runs(launch, **tags):
    client = MlflowClient(launch.mlflow)
    found = client.search_runs([client.get_experiment_by_name("clinray").experiment_id])
    return [run for run in found if all(run.data.tags.get(name) == str(value) for name, value in tags.items())]


@pytest.mark.parametrize(("job", "tables"), [("prepare", ["stays", "notes"]), ("provenance", ["matches"])])
def test_a_node_dies_under_ray_data(launch, cluster, clinray_without_ray, data, tmp_path, job, tables):
    running = launch(job, "--data", data, "--out", out := tmp_path / "disturbed", on=cluster)
    if job == "provenance":
        running.wait_until(lambda: len(list(out.glob(".work/reading/*/done.json"))) == 8)
    cluster.replace(running.wait_until(lambda: cluster.busy_with("Map(attempt)")))
    running.ends()
    assert same(out, clinray_without_ray(job, "--data", data), *tables)


def test_a_node_and_then_the_driver_die_during_training(launch, cluster, data, tmp_path):
    options = ["--data", data, *MODEL, "--set", "epochs=900", "--set", "patience=900"]
    launch("train", *options, "--out", calm := tmp_path / "calm", on=cluster).ends()

    def epochs():
        curves = list(out.glob(".work/fits/*/curve.json"))
        return len(json.loads(curves[0].read_text())) if curves else 0

    running = launch("train", *options, "--out", out := tmp_path / "disturbed", on=cluster)
    running.wait_until(lambda: epochs() > 1)
    cluster.replace(cluster.busy_with("RayTrainWorker"))
    reached = epochs()
    running.wait_until(lambda: epochs() > reached)
    running.kill()
    assert not (out / "predictions.parquet").exists()

    reached, running = epochs(), launch("train", *options, "--out", out, on=cluster)
    assert running.wait_until(lambda: epochs() != reached and epochs()) > reached  # It did not start over.
    assert "Resuming" in running.ends()
    assert same(out, calm, "predictions")
    assert (out / "model/model.safetensors").read_bytes() == (calm / "model/model.safetensors").read_bytes()
    curves = []
    for folder in (out, calm):
        [run] = runs(launch, out=folder)
        history = MlflowClient(launch.mlflow).get_metric_history(run.info.run_id, "train_loss")
        curves.append((run.info.status, sorted((point.step, point.value) for point in history)))
    assert curves[0] == curves[1]
    assert (curves[0][0], len(curves[0][1])) == ("FINISHED", 900)


def test_a_search_outlives_ctrl_c_and_a_killed_driver(launch, cluster, data, tmp_path):
    space = {
        "model": "tm-hgnn",
        "search": {"learning_rate": {"low": 1e-3, "high": 0.1, "log": True}, "dropout": [0, 0.5]},
    }
    (tmp_path / "space.yaml").write_text(yaml.safe_dump(space))
    out = tmp_path / "search"
    options = ["--data", data, *MODEL[2:], "--space", tmp_path / "space.yaml", "--trials", "24", "--out", out]

    def finished():
        return {int(file.stem): json.loads(file.read_text()) for file in out.glob(".work/trials/[0-9]*.json")}

    running = launch("tune", *options, on=cluster)
    running.wait_until(lambda: len(finished()) >= 2)
    running.process.send_signal(signal.SIGINT)
    running.ends(130)
    assert [run.info.status for run in runs(launch, out=out)] == ["KILLED"]
    assert not [run for run in runs(launch) if run.info.status == "RUNNING"]

    before, running = len(finished()), launch("tune", *options, on=cluster)
    running.wait_until(lambda: len(finished()) >= before + 2)
    running.kill()
    before = finished()
    launch("tune", *options, on=cluster).ends()

    trials = pq.read_table(out / "trials.parquet").to_pylist()
    assert [trial["trial"] for trial in trials] == list(range(24))
    assert all(trials[number]["seconds"] == trial["seconds"] for number, trial in before.items())
    assert (trials[0]["learning_rate"], trials[0]["dropout"], trials[0]["state"]) == (0.001, 0.3, "finished")
    [parent] = runs(launch, out=out)
    children = runs(launch, **{"mlflow.parentRunId": parent.info.run_id})
    assert Counter(int(run.data.tags["trial"]) for run in children) == Counter(range(24))
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    [best] = [run for run in children if run.info.run_name.startswith("BEST")]
    assert best.data.metrics["score"] == max(trial["score"] for trial in trials if trial["state"] == "finished")
    assert "tuned_on" not in parent.data.params

    config = yaml.safe_load((out / "best.yaml").read_text())
    assert (config["model"], str(config["settings"]["learning_rate"])) == ("tm-hgnn", best.data.params["learning_rate"])


def test_more_than_the_cluster_can_have_fails_at_once(launch, cluster, data):
    for option, message in {"--workers=3": "at most 2", "--device=gpu": "at most 0"}.items():
        assert message in launch("train", "--data", data, option, on=cluster).ends(2)


@pytest.mark.parametrize("working_dir", [False, True])
def test_ray_job_submit_keeps_its_results(cluster, data, working_dir):
    ray = [Path(sys.executable).parent / "ray", "job", "submit", "--address", cluster.dashboard]
    script = (
        ["--working-dir", ROOT, "--", "python", "jobs/prepare.py"]
        if working_dir
        else ["--", "python", ROOT / "jobs/prepare.py"]
    )
    done = subprocess.run(
        [*ray, *script, "--data", data, "--out", "cohort"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (cluster.home / ("clinray" if working_dir else "") / "cohort" / "stays.parquet").exists()


def test_after_all_that_no_word_of_a_note_is_in_a_log_or_in_mlflow(launch, cluster, data):
    (data / "NOTEEVENTS" / "8.csv").write_text(f"{','.join(read_csv(data / 'NOTEEVENTS/0.csv')[0])}\n1,2,{MARKER}\n")
    assert "row 2 has 3 cells" in launch("prepare", "--data", data, on=cluster).ends(2)
    files = [file for folder in (launch.folder, cluster.logs) for file in folder.rglob("*") if file.is_file()]
    assert any(file.name.startswith("worker-") for file in files)
    assert [file for file in files if MARKER.encode() in file.read_bytes()] == []
