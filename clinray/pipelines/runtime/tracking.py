"""MLflow gets settings, metrics and aggregate figures, and only from the driver. It never gets text or ids."""

import errno
import logging
import os
import re
import secrets
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from clinray.errors import InputError
from clinray.pipelines.runtime.folder import lasting, runs_folder
from clinray.records.files.storage import Location, without_password

EXPERIMENT = "clinray"
_PRIVATE_OPTIONS = ("tuned_on", "admissions", "drop", "allow")  # these identify patients, or are their words
_BATCH = 100
_ROOM = 4 << 20  # bytes; a new database takes less


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        key = prefix + re.sub(r"[^\w.-]+", "_", str(name), flags=re.ASCII)
        if isinstance(value, Mapping):
            yield from _flat(value, f"{key}.")
        else:
            yield key.removesuffix(".value"), value


class _Client:
    """An `MlflowClient` in a thread of its own, since Ctrl-C in the middle of a write would leave SQLite locked."""

    def __init__(self, uri: str) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._client = self._thread.submit(MlflowClient, uri).result()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._thread.submit(getattr(self._client, name), *args, **kwargs).result()


@dataclass
class Tracker:
    client: _Client
    run_id: str
    directions: list[str] = field(default_factory=list)  # the command and address that show the run

    def page(self, run_id: str) -> str:
        """Without the query, MLflow opens on its pages for language models, which list no runs."""
        experiment = self.client.get_run(run_id).info.experiment_id
        return f"#/experiments/{experiment}/runs/{run_id}?workflowType=machine_learning"

    def settings(self, values: Mapping[str, Any]) -> None:
        public = {name: value for name, value in values.items() if name not in _PRIVATE_OPTIONS}
        params = [Param(key.removeprefix("settings."), without_password(str(value))) for key, value in _flat(public)]
        for first in range(0, len(params), _BATCH):
            self.client.log_batch(self.run_id, params=params[first : first + _BATCH])

    def metrics(self, values: Mapping[str, Any], step: int = 0) -> None:
        """The numbers of a nested mapping, under dotted names."""
        self.curve([values], [step])

    def curve(self, points: list[Any], steps: list[int]) -> None:
        now = int(time.time() * 1000)
        metrics = [
            Metric(key, value, now, step)
            for point, step in zip(points, steps, strict=True)
            for key, value in _flat(point)
            if isinstance(value, int | float) and isfinite(value)
        ]
        for first in range(0, len(metrics), 10 * _BATCH):
            self.client.log_batch(self.run_id, metrics=metrics[first : first + 10 * _BATCH])

    def last_step(self, metric: str) -> int:
        return max((point.step for point in self.client.get_metric_history(self.run_id, metric)), default=-1)

    def artifact(self, path: Path) -> None:
        self.client.log_artifact(self.run_id, str(path))

    def discard_unfinished_children(self) -> None:
        """Remove what an interruption left half logged. A resumed job logs it again."""
        for child in self.children("attributes.status != 'FINISHED'"):
            self.client.set_terminated(child.info.run_id, "KILLED")
            self.client.delete_run(child.info.run_id)

    def children(self, where: str = "attributes.status = 'FINISHED'") -> list[Any]:
        run = self.client.get_run(self.run_id)
        return self.client.search_runs(
            [run.info.experiment_id], f"tags.mlflow.parentRunId = '{self.run_id}' and {where}", max_results=50_000
        )

    @contextmanager
    def child(self, name: str, tags: dict[str, str]) -> Iterator["Tracker"]:
        parent = self.client.get_run(self.run_id)
        tags = tags | {"mlflow.parentRunId": self.run_id, "synthetic": parent.data.tags["synthetic"]}
        run = self.client.create_run(parent.info.experiment_id, tags=tags, run_name=name)
        with Tracker(self.client, run.info.run_id).until_it_ends() as child:
            yield child

    @contextmanager
    def until_it_ends(self) -> Iterator["Tracker"]:
        status = "FAILED"
        try:
            yield self
            status = "FINISHED"
        except KeyboardInterrupt:
            status = "KILLED"
            raise
        finally:
            self.client.set_terminated(self.run_id, status)


@contextmanager
def tracked(job: str, name: str, config: dict[str, Any], tags: dict[str, Any], work: Location) -> Iterator[Tracker]:
    """The job's run. A resumed job goes on with the run that it began."""
    logging.getLogger("mlflow").setLevel(logging.ERROR)
    home = Path((runs_folder() if runs_folder().is_local else lasting("runs")).path)
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{home / 'mlflow.db'}"
    is_server = not uri.startswith(("sqlite", "postgresql", "mysql", "mssql"))
    if uri.startswith("sqlite:///"):
        home = Path(uri.removeprefix("sqlite:///")).resolve().parent
    try:
        with ExitStack() as stack:
            if not uri.startswith(("http:", "https:")):
                home.mkdir(parents=True, exist_ok=True)
                # Processes that open a fresh database together crash its migrations.
                stack.enter_context(FileLock(home / ".mlflow.lock"))
            if uri.startswith("sqlite:///"):
                _create_whole(Path(uri.removeprefix("sqlite:///")))
            client = _Client(uri)
            experiment = _experiment(client, None if is_server else (home / "mlflow-artifacts").as_uri())
    except (MlflowException, SQLAlchemyError, OSError) as error:
        raise _explained(error, uri, home) from None
    note = work / "mlflow.json"
    begun = note.exists() and client.search_runs([experiment], f"attributes.run_id = '{note.read_json()}'")
    run = (
        begun[0]
        if begun
        else client.create_run(experiment, None, {"job": job} | {k: str(v) for k, v in tags.items()}, name)
    )
    note.write_json(run.info.run_id)
    client.update_run(run.info.run_id, "RUNNING")
    tracker = Tracker(client, run.info.run_id)
    shown, page = without_password(uri), tracker.page(run.info.run_id)
    command = f"mlflow ui --backend-store-uri {shlex.quote(shown)}"
    tracker.directions += [f"{shown.rstrip('/')}/{page}"] if is_server else [command, f"http://127.0.0.1:5000/{page}"]
    with tracker.until_it_ends():
        tracker.settings(config)
        try:
            yield tracker
        finally:
            tracker.discard_unfinished_children()


def _explained(error: Exception, uri: str, home: Path) -> Exception:
    """SQLite reports a full disk in several ways, and only a few of its errors mean damage."""
    said, is_local = str(error).lower(), uri.startswith("sqlite") or isinstance(error, OSError)
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "disk is full" in said
    if is_local and (is_full or (home.is_dir() and shutil.disk_usage(home).free < _ROOM)):
        # No InputError, which would discard the work done so far.
        return OSError(f"the disk of {home} is full; make room for MLflow's database, and the same command resumes")
    if is_local and (isinstance(error, OSError) or re.search("readonly|unable to open|disk i/o", said)):
        return InputError(
            f"cannot write MLflow's records to {home} ({getattr(error, 'strerror', None) or 'it refuses writes'}); "
            "set CLINRAY_RUNS to a folder that you can write to, or MLFLOW_TRACKING_URI"
        )
    if re.search("malformed|not a database|no such table|already exists", said):
        cause = "its database is damaged; move it away"
    elif "locked" in said:
        cause = "another program has locked its database"
    else:
        cause = error.error_code if isinstance(error, MlflowException) else "its database does not answer"
    return InputError(
        f"MLflow at {without_password(uri)} cannot be used ({cause}); "
        "set MLFLOW_TRACKING_URI to a running server or a database, or unset it"
    )


def _create_whole(database: Path) -> None:
    """MLflow makes a database in many steps, and one that a killed job left half made could never be opened."""
    if not database.exists():
        for stale in database.parent.glob(f".{database.name}.*"):
            stale.unlink()
        draft = database.with_name(f".{database.name}.{secrets.token_hex(4)}")
        _Client(f"sqlite:///{draft}").search_experiments()
        draft.rename(database)


def _experiment(client: _Client, artifacts: str | None) -> str:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
    found = client.get_experiment_by_name(name)
    if found is None:
        return client.create_experiment(name, artifacts, {"mlflow.experimentKind": "custom_model_development"})
    if found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    return found.experiment_id
