import json
import os
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import clinray.pipelines  # noqa: F401  Switches off the libraries' outside calls before any test imports them.
from clinray import cli
from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital

os.environ.update(HF_HUB_OFFLINE="1", AWS_EC2_METADATA_DISABLED="true")  # No test downloads or looks up anything.


@pytest.fixture(scope="session")
def open_data():
    """The folder of open data sets, which are not part of the repository."""
    folder = os.environ.get("CLINRAY_TEST_DATA")
    if not folder:
        pytest.skip("CLINRAY_TEST_DATA does not name the folder of open data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def hospital(tmp_path_factory):
    """120 synthetic patients as MIMIC-III files. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("hospital")
    write_hospital(Location.of(folder), patients=120, seed=0)
    return folder


@pytest.fixture
def clinray_without_ray(monkeypatch, tmp_path):
    """Runs a job's Ray Data steps in this process, one after another. Returns its folder, or raises InputError."""
    from clinray.pipelines.runtime import cluster as runtime
    from clinray.pipelines.runtime import runner

    @contextmanager
    def connected(scratch):
        yield runtime.Cluster(cpus=1, gpus=0)

    monkeypatch.setattr(runtime, "connected", connected)
    monkeypatch.setattr(runtime.Cluster, "warm_up", lambda cluster, load: None)
    monkeypatch.setattr("clinray.pipelines.risk.train._head_start", lambda job, options: None)
    monkeypatch.setattr(runtime, "check_every_node_sees", lambda locations: None)
    monkeypatch.setattr(runner, "_run", lambda runner, name, do, todo, gpus: [do(*each) for each in todo.items()])
    monkeypatch.setenv("CLINRAY_RUNS", str(tmp_path / "runs"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    numbers = count()

    def run(*arguments):
        arguments = [str(argument) for argument in arguments]
        if "--out" not in arguments:
            arguments += ["--out", str(tmp_path / f"out-{next(numbers)}")]
        cli.run(arguments)
        return Path(arguments[arguments.index("--out") + 1])

    return run


@pytest.fixture
def prepare(clinray_without_ray):
    """Runs `prepare`, and returns its stays by id, its notes by id, and its cohort.json."""

    def run(data, *options):
        out = clinray_without_ray("prepare", "--data", data, *options)
        stays, notes = (pq.read_table(out / f"{name}.parquet").to_pylist() for name in ("stays", "notes"))
        cohort = json.loads((out / "cohort.json").read_text())
        return SimpleNamespace(
            out=out,
            stays={stay["stay_id"]: stay for stay in stays},
            notes={note["note_id"]: note for note in notes},
            cohort=cohort,
            dropped={step["rule"]: step["dropped"] for step in cohort["flow"][1:]},
        )

    return run
