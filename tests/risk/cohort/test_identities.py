"""Who a row is about, however their id is written or named."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinray.errors import InputError
from clinray.risk.seen import remember, was_seen
from tests.tables import note, stay, write_csv, write_tables


def export(folder, stays):
    return write_tables(folder, stays=stays, notes=[note(row["stay_id"], row["stay_id"]) for row in stays])


def test_an_id_without_its_zeros_is_the_same_patient(prepare, tmp_path):
    stays = [stay(f"s{n}", patient_id=str(100 + n // 2).zfill(5 * (n % 2)), label=n // 2 % 2) for n in range(40)]
    found = prepare(export(tmp_path / "d", stays)).stays
    assert len({(int(row["patient_id"]), row["split"]) for row in found.values()}) == 20
    with pytest.raises(InputError, match="on two sides"):
        prepare(export(tmp_path / "given", [stays[0] | {"split": "train"}, stays[1] | {"split": "test"}]))


@pytest.mark.parametrize(("then", "now"), [("000100", "100"), ("100", "000100")])
def test_a_model_knows_a_patient_in_either_spelling(then, now):
    about = remember(pa.table({"patient_id": [then], "digest": np.array([1], np.uint64)}), True, {})
    later = pa.table({"stay_id": ["a", "b"], "patient_id": [now, "1000"], "digest": np.array([2, 3], np.uint64)})
    assert was_seen(about, later, by_id=True).tolist() == [True, False]


def test_tables_join_though_one_has_lost_its_zeros(prepare, tmp_path):
    stays = [stay(name, patient_id=name) for name in ("007", "008", "8")]
    notes = [note("a", "7", patient_id="7"), note("b", "008"), note("c", "8")]
    labels = write_csv(tmp_path / "labels.csv", [{"stay_id": name, "label": 1} for name in ("7", "008", "8")])
    found = prepare(write_tables(tmp_path / "d", stays=stays, notes=notes), "--labels", labels)
    assert {name: row["admission_id"] for name, row in found.notes.items()} == {"a": "007", "b": "008", "c": "8"}


def rows_with(tmp_path, name, value):
    rows = [{"text": f"note {n}", "label": n % 2, name: value(n)} for n in range(120)]
    return write_csv(tmp_path / "rows.csv", rows)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("nhs_number", lambda n: f"485 777 {3400 + n % 50}"),
        ("FIN", lambda n: 70_000 + n % 50 * 13),
        ("hospital_no", lambda n: n % 50),
        ("Account", lambda n: f"A{n % 50}"),
        ("who", lambda n: n // 3),
    ],
)
def test_a_single_files_patients_are_told_by_their_values(prepare, tmp_path, name, value):
    file = rows_with(tmp_path, name, value)
    with pytest.raises(InputError, match=f"--column patient_id={name.lower()}"):
        prepare(file)
    assert prepare(file, "--column", f"patient_id={name}").cohort["patients"] <= 50


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("year", lambda n: 1980 + n % 40),
        ("pulse", lambda n: 60 + n * 7 % 55),
        ("ward_no", lambda n: n % 6),
        ("seen", lambda n: f"3/{n % 28 + 1}/2024"),
        ("accession", lambda n: 90_000 + n),
    ],
)
def test_measurements_and_groups_are_no_patients(prepare, tmp_path, name, value):
    assert prepare(rows_with(tmp_path, name, value)).cohort["patients"] == 120


def test_the_labels_patients_must_be_the_datas(prepare, tmp_path):
    asked = [{"stay_id": "a", "patient_id": "p-a", "label": 1}, {"stay_id": "b", "patient_id": "p-a", "label": 0}]
    labels = write_csv(tmp_path / "labels.csv", asked)
    with pytest.raises(InputError, match="another patient_id than the data does, in 1 rows"):
        prepare(export(tmp_path / "d", [stay("a"), stay("b")]), "--labels", labels)
    unnamed = export(tmp_path / "unnamed", [stay(name, patient_id=None) for name in "ab"])
    assert prepare(unnamed, "--labels", labels).cohort["patients"] == 1


def test_predict_reads_outcomes_and_patients_under_other_names(clinray_without_ray, tmp_path):
    model = Path(__file__).parents[2] / "stored/format-1/tm-hgnn-plus"
    later = [stay(f"t{n}", label=["Survived", "died"][n % 2]) for n in range(8)]
    out = clinray_without_ray("predict", "--model", model, "--data", export(tmp_path / "later", later))
    assert pq.read_table(out / "predictions.parquet")["label"].to_pylist() == [0, 1] * 4
    assert json.loads((out / "metrics.json").read_text())["classes"] == [0, 1]
    renamed = [row | {"PAT_ID": row["patient_id"], "patient_id": None} for row in later]
    with pytest.raises(InputError, match=r"own patients could be scored; add --column patient_id=pat_id$"):
        clinray_without_ray("predict", "--model", model, "--data", export(tmp_path / "renamed", renamed))
