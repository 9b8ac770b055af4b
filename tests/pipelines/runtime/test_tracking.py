import errno
import sqlite3
from pathlib import Path

import pytest
from sqlalchemy.exc import OperationalError

from clinray.errors import InputError
from clinray.pipelines.runtime import tracking
from clinray.records.files.storage import Location


@pytest.fixture
def begin(monkeypatch, tmp_path):
    monkeypatch.setenv("CLINRAY_RUNS", str(tmp_path / "runs"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return lambda: tracking.tracked("train", "run", {}, {}, Location.of(tmp_path)).__enter__()


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ("database or disk is full", "disk of .* is full"),
        ("attempt to write a readonly database", "cannot write MLflow's records"),
        ("database is locked", "has locked"),
        ("file is not a database", "damaged"),
    ],
)
def test_sqlites_errors_are_told_apart(begin, monkeypatch, said, message):
    monkeypatch.setattr(tracking, "MlflowClient", raising(OperationalError("", None, sqlite3.OperationalError(said))))
    with pytest.raises((InputError, OSError), match=message):
        begin()


def test_a_read_only_working_folder_names_the_way_out(begin, monkeypatch):
    monkeypatch.setattr(Path, "mkdir", raising(OSError(errno.EROFS, "Read-only file system")))
    with pytest.raises(InputError, match=r"Read-only file system.*CLINRAY_RUNS"):
        begin()
