"""Bad input, the output folder and resuming, through `prepare`."""

import errno
import os
import re
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from clinray import cli
from clinray.errors import InputError
from clinray.pipelines.runtime import cluster as runtime
from clinray.pipelines.runtime import workspace
from clinray.records import limits
from clinray.steps import reading, shards
from clinray.studies import tokenising
from tests.tables import note, stay, write_csv, write_tables

STAYS = [stay(str(n), label=n % 2) for n in range(20)]
NOTES = [note(str(n), str(n)) for n in range(20)]


@pytest.fixture
def data(tmp_path):
    return write_tables(tmp_path / "data", stays=STAYS, notes=NOTES)


SEEN_FROM_HEADERS = {
    "no column text": {"notes": [{"note_id": 1, "admission_id": 1, "body": "x"}]},
    "row 2, column start: not a readable time": {"stays": [stay("a", start="SECRET")]},
    "repeats a stay_id, in records 1 and 2": {"stays": [stay("SECRET"), stay("SECRET")]},
    "same label": {"stays": [stay("1"), stay("2")]},
    "no end or death_time": {"stays": [stay("1", end=None), stay("2", end=None, label=1)]},
    "no stay has an outcome": {"stays": [{"stay_id": "SECRET", "patient_id": "SECRET"}]},
}
SEEN_IN_THE_NOTES = {
    "repeats a note_id, in records 1 and 21": {"notes": [*NOTES, note("0", "elsewhere", text="SECRET")]},
    "row 22, column time": {"notes": [*NOTES, note("x", "1", time="SECRET")]},
    "no stay has a note to read.*after the window": {"notes": [note("x", "1", 99)]},
    "record 21 of notes.csv has over 1,000,000 characters": {
        "notes": [*NOTES, note("x", "1", text="SECRET " * 150_000)]
    },
    "an admission has 20,001 notes": {"notes": [note(str(n), "1") for n in range(limits.ADMISSION_NOTES + 1)]},
}


@pytest.mark.parametrize(
    ("message", "tables"), (SEEN_FROM_HEADERS | SEEN_IN_THE_NOTES).items(), ids=lambda x: str(x)[:20]
)
def test_bad_input_gets_one_line_and_leaves_nothing(
    clinray_without_ray, monkeypatch, capsys, data, tmp_path, message, tables
):
    job = "train" if message in SEEN_FROM_HEADERS else "prepare"
    if message in SEEN_FROM_HEADERS:
        monkeypatch.setattr(runtime, "connected", lambda scratch: pytest.fail("Ray was started"))
    monkeypatch.setattr(cli.signal, "signal", lambda *handler: None)
    assert cli.main([job, "--data", str(write_tables(data, **tables)), "--out", str(tmp_path / "out")]) == 2
    printed = capsys.readouterr().err
    assert re.match(f"clinray: .*{message}", printed.splitlines()[-1])
    assert "SECRET" not in printed
    assert not (tmp_path / "out").exists()


def test_missing_data_is_named(clinray_without_ray, data, tmp_path):
    for where, message in {tmp_path / "nowhere": "does not exist", tmp_path: "no data that clinray knows"}.items():
        with pytest.raises(InputError, match=message):
            clinray_without_ray("prepare", "--data", where)
    with pytest.raises(InputError, match="no table has the column wen"):
        clinray_without_ray("prepare", "--data", data, "--column", "time=wen")
    (data / "notes.csv").write_text("note_id,admission_id,text\n")
    with pytest.raises(InputError, match="a header but no notes"):
        clinray_without_ray("prepare", "--data", data)
    (data / "notes.csv").unlink()
    with pytest.raises(InputError, match="has no notes table"):
        clinray_without_ray("prepare", "--data", data)


def test_results_are_for_their_owner_only_and_the_config_repeats_them(clinray_without_ray, data):
    out = clinray_without_ray("prepare", "--data", data, "--seed", "3", "--window-hours", "12")
    assert {file.name for file in out.iterdir()} == {
        ".gitignore",
        "cohort.json",
        "config.yaml",
        "notes.parquet",
        "run.json",
        "stays.parquet",
    }
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [out, *out.iterdir()])
    again = clinray_without_ray("prepare", "--config", out / "config.yaml")
    assert all((again / name).read_bytes() == (out / name).read_bytes() for name in ("stays.parquet", "cohort.json"))


def test_other_results_are_never_overwritten(clinray_without_ray, data, capsys):
    out = clinray_without_ray("prepare", "--data", data)
    before = {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in out.iterdir()}
    clinray_without_ray("prepare", "--data", data, "--out", out)
    assert "already finished" in capsys.readouterr().err
    with pytest.raises(InputError, match="results of other data or settings"):
        clinray_without_ray("prepare", "--data", data, "--out", out, "--seed", "1")
    times = (data / "notes.csv").stat()
    (data / "notes.csv").write_bytes((data / "notes.csv").read_bytes().replace(b"text 1", b"tent 1"))
    os.utime(data / "notes.csv", ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.raises(InputError, match="results of other data or settings"):
        clinray_without_ray("prepare", "--data", data, "--out", out)
    assert before == {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in out.iterdir()}
    with pytest.raises(InputError, match="holds other files"):
        clinray_without_ray("prepare", "--data", data, "--out", data)
    assert {file.name for file in data.iterdir()} == {"notes.csv", "stays.csv"}


def test_a_second_job_on_one_folder_is_turned_away(clinray_without_ray, data, tmp_path):
    (out := tmp_path / "out").mkdir()
    with FileLock(out / ".lock"), pytest.raises(InputError, match="another job is writing"):
        clinray_without_ray("prepare", "--data", data, "--out", out)


@pytest.mark.parametrize("changed", [False, True])
def test_unfinished_work_is_resumed_unless_the_data_has_changed(prepare, monkeypatch, data, tmp_path, changed):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tokenising.Window, "assign", interrupt)
        with pytest.raises(KeyboardInterrupt):
            prepare(data, "--out", tmp_path / "out")
    assert not (tmp_path / "out" / "notes.parquet").exists()
    if changed:
        write_csv(data / "notes.csv", [row | {"text": f"new {row['text']}"} for row in NOTES])
    else:
        monkeypatch.setattr(reading, "_store", lambda *arguments: pytest.fail("the notes were read again"))
    assert prepare(data, "--out", tmp_path / "out").notes["3"]["text"] == "new " * changed + "text 3"


def test_the_number_of_shards_changes_nothing(prepare, hospital, monkeypatch):
    few = prepare(hospital)
    monkeypatch.setattr(tokenising, "gather", partial(shards.gather, shard_bytes=100_000))
    monkeypatch.setattr(reading, "_STORED_BLOCK_BYTES", 1)
    many = prepare(hospital)
    assert (many.stays, many.notes, many.cohort) == (few.stays, few.notes, few.cohort)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --model bert", "no model called bert"),
        ("train --set epoch=3", "did you mean epochs"),
        ("train --set epochs=many", "epochs: Input should be a valid integer"),
        ("train --window-hours 0", "hours above 0, or all"),
        ("train --folds 5 --split-after 2020-01-01", "give one of them"),
        ("train --fold 5", "unrecognized arguments"),
        ("predict", "needs --model"),
        ("prepare --column text", "OURS=THEIRS"),
        ("prepare --config nowhere.yaml", "cannot read"),
        ("compare --models tfidf --set hidden=32", "none of the models"),
    ],
)
def test_a_wrong_option_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        cli.parse(arguments.split())


def test_options_are_checked_without_the_heavy_libraries():
    code = "import sys, clinray.cli as c; c.main(['tune', '--space', 'tm-hgnn', '--trials', '0']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "clinray.cli" in loaded
    assert {"numpy", "pyarrow", "ray", "torch", "mlflow"}.isdisjoint(loaded)


@pytest.mark.parametrize("name", [".gitignore", ".work/draft.txt"])
def test_a_folder_of_someones_hidden_files_is_left_alone(clinray_without_ray, data, tmp_path, name):
    (file := tmp_path / "out" / name).parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        clinray_without_ray("prepare", "--data", data, "--out", tmp_path / "out")
    assert file.read_text() == "mine"


def test_an_edited_word_list_makes_another_run(clinray_without_ray, monkeypatch, data, tmp_path):
    (listed := tmp_path / "package" / "words.yaml").parent.mkdir()
    monkeypatch.setattr(workspace, "resources", SimpleNamespace(files=lambda package: listed.parent))
    listed.write_text("one")
    out = clinray_without_ray("prepare", "--data", data)
    listed.write_text("two")
    with pytest.raises(InputError, match="results of other data or settings"):
        clinray_without_ray("prepare", "--data", data, "--out", out)


def test_a_database_is_made_whole_or_not_at_all(monkeypatch, tmp_path):
    from clinray.pipelines.runtime import tracking

    def killed(uri):
        Path(uri.removeprefix("sqlite:///")).write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(tracking, "MlflowClient", killed)
        with pytest.raises(KeyboardInterrupt):
            tracking._create_whole(tmp_path / "mlflow.db")
    tracking._create_whole(tmp_path / "mlflow.db")
    assert [file.name for file in tmp_path.iterdir()] == ["mlflow.db"]
    assert tracking.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db").search_experiments()


def test_a_full_disk_gets_one_line_whichever_library_meets_it(monkeypatch, capsys):
    def run(arguments):
        raise RuntimeError("a worker failed") from OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(cli, "run", run)
    monkeypatch.setattr(cli.signal, "signal", lambda *handler: None)
    assert cli.main([]) == 2
    assert re.fullmatch("clinray: the disk is full[^\n]*\n", capsys.readouterr().err)


def test_compiled_loops_have_a_folder_where_nothing_else_is_writable():
    code = "import os; os.access = lambda *_: False; import clinray, numba; print(numba.config.CACHE_DIR)"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    folder = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=environment
    ).stdout.strip()
    assert "clinray-compiled-" in folder
    assert not Path(folder).exists()


def test_values_in_a_config_file_are_read_as_they_were_typed(tmp_path):
    (file := tmp_path / "config.yaml").write_text("admissions: [00123, 1_000, 12:30]\nseed: 010\nno_flags: yes\n")
    options = cli.parse(["provenance", "--config", str(file)])[1]
    assert (options.admissions, options.seed, options.no_flags) == ("00123,1_000,12:30", 10, True)


def test_a_model_with_two_names_is_compared_once():
    lineup = cli.parse(["compare", "--data", "cohort"])[1].lineup()
    assert len({"t-hgnn", "tm-hgnn-no-hierarchy"} & set(lineup)) == 1


def test_a_value_that_a_space_fixes_holds_in_the_first_trial(tmp_path):
    (file := tmp_path / "space.yaml").write_text("model: tm-hgnn\nsearch: {epochs: 3, dropout: [0.1, 0.2]}\n")
    defaults = cli.parse(["tune", "--space", str(file)])[1].defaults
    assert (defaults.epochs, defaults.dropout) == (3, 0.3)


def test_without_data_compare_keeps_to_a_few_models():
    assert set(cli.parse(["compare"])[1].lineup()) == {"tm-hgnn-plus", "word2vec-mlp", "tfidf"}
    assert "bilstm" in cli.parse(["compare", "--data", "cohort"])[1].lineup()
