"""A model remembers how its data was read, and whom it learnt from."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import clinray
from tests.browser import opened
from tests.tables import note, read_csv, stay, write_tables

MAPPINGS = ["--category", "Discharge summary=EOS", "--column", "text=body"]


def write_ward(folder, batch, patients):
    random, stays, notes = np.random.default_rng(list(batch.encode())), [], []
    for number, patient in enumerate(patients):
        name, died = f"{batch}{number}", int(number % 3 == 0)
        ward = f"ward {number % 25}" if number > 40 else "SECRETWARD" if number < 3 else "East"
        stays.append(stay(name, patient_id=f"MRN{patient}", label=died, ward=ward, bed=f"b{number}"))
        words = [
            *(f"w{word}" for word in random.integers(50, size=9)),
            *["shock"] * (random.random() < 0.2 + 0.4 * died),
        ]
        notes.append(note(name, name, text=" ".join(words)))
        notes.append(note(f"{name}-end", name, 30, category="EOS", text=["home", "lost"][died]))
    notes += [note(f"once{n}", f"{batch}0", category="Meeting about SECRETNAME", text="w1") for n in range(4)]
    return write_tables(folder / batch, stays=stays, notes=[{"body": row.pop("text"), **row} for row in notes])


@pytest.fixture(scope="module")
def model(launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("remembering")
    options = ["--data", write_ward(folder, "A", range(90)), *MAPPINGS, "--model", "tfidf", "--folds", "2"]
    launch("train", *options, "--out", folder / "out").ends()
    return folder / "out"


def scored(out):
    return pq.read_table(out / "predictions.parquet"), json.loads((out / "metrics.json").read_text())


def test_new_data_is_read_as_the_training_data_was(clinray_without_ray, model, tmp_path):
    data = write_ward(tmp_path, "B", range(100, 160))
    predictions, metrics = scored(clinray_without_ray("predict", "--model", model, "--data", data))
    assert metrics["cohort"]["notes"] == {"Discharge summary": 60}
    assert metrics["split"] == "Validation on patients that the model did not learn from"
    from_python = clinray.load_model(model).predict(read_csv(data / "notes.csv"), read_csv(data / "stays.csv"))
    assert from_python["stay_id"].to_pylist() == [row["stay_id"] for row in read_csv(data / "stays.csv")]
    np.testing.assert_allclose(from_python.sort_by("stay_id")["probability"], predictions["probability"], atol=1e-6)


def test_a_returning_patient_is_marked_and_not_scored(clinray_without_ray, model, tmp_path):
    assert "MRN" not in (model / "model" / "model.json").read_text()
    options = ["predict", "--model", model, "--data", write_ward(tmp_path, "C", range(70, 130))]
    predictions, metrics = scored(out := clinray_without_ray(*options))
    seen = predictions.filter(predictions["seen_in_training"])["patient_id"].to_pylist()
    assert sorted(seen) == [f"MRN{n}" for n in range(70, 90)]
    assert metrics["cohort"]["stays"] == 40
    with opened(out / "report.html") as page:
        assert page.evaluate("[...stays.values()].filter((stay) => stay.seen).length") == 20
    assert "external" not in (out / "validation.html").read_text().lower()
    _, metrics = scored(out := clinray_without_ray(*options, "--other-hospital"))
    assert metrics["cohort"]["stays"] == 60
    assert "External validation" in (out / "validation.html").read_text()


def test_a_model_that_kept_no_ids_claims_nothing_of_its_patients(clinray_without_ray, tmp_path):
    stored = Path(__file__).parents[2] / "stored/format-1/tfidf"
    out = clinray_without_ray("predict", "--model", stored, "--data", write_ward(tmp_path, "D", range(30)), *MAPPINGS)
    assert "its patients may be among them" in scored(out)[1]["split"]


def test_what_is_passed_on_names_nothing_rare_and_says_what_it_left(model):
    shared = [model / "report.html", model / "metrics.json", *(model / "tables").iterdir()]
    assert not [file.name for file in shared if "SECRET" in file.read_text()]
    metrics = json.loads((model / "metrics.json").read_text())
    assert list(metrics["models"]["tfidf"]["subgroups"]["ward"]) == ["East"]  # of 27 values
    assert [reason for reason in metrics["cohort"]["other"] if reason.startswith("Column bed of stays")]


@pytest.mark.parametrize("column", ["HADM_ID", "Fallnummer"])
def test_several_patients_under_an_unknown_id_are_never_pooled(model, column):
    with pytest.raises(clinray.InputError, match=f"{column.lower()} may tell several admissions apart"):
        clinray.load_model(model).predict(pd.DataFrame({column: [101, 102, 103], "body": ["w1", "w2", "shock"]}))


def test_the_python_calls_keep_the_limits(model):
    for call in (clinray.load_model(model).predict, lambda notes: clinray.trace("A summary.", notes)):
        with pytest.raises(clinray.InputError, match="over 1,000,000 characters"):
            call(["word " * 200_001])
        with pytest.raises(clinray.InputError, match="20,001 notes"):
            call(["word"] * 20_001)
