"""What a release stored opens whole in every later one. The files, of made-up patients, are never regenerated."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import clinray

STORED = Path(__file__).parent / "format-1"
PROBABILITIES = json.loads((STORED / "probabilities.json").read_text())


@pytest.mark.parametrize("model", PROBABILITIES)
def test_a_stored_model_gives_the_probabilities_that_it_gave_then(clinray_without_ray, model):
    out = clinray_without_ray("predict", "--model", STORED / model, "--data", STORED / "prepared")
    found = pq.read_table(out / "predictions.parquet")["probability"][:8].to_pylist()
    assert found == pytest.approx(PROBABILITIES[model], abs=1e-5)


def test_stored_prepared_data_keeps_its_stays_notes_and_split(prepare):
    prepared = prepare(STORED / "prepared")
    assert list(prepared.stays.values()) == pq.read_table(STORED / "prepared/stays.parquet").to_pylist()
    assert (len(prepared.notes), prepared.cohort["window_hours"]) == (120, 24)


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_a_stored_model_reads_denials_and_numbers_as_it_did_then(version):
    expected = json.loads((STORED.parent / version / "readings.json").read_text())
    model = clinray.load_model(STORED.parent / version / "tm-hgnn-plus")
    found = {text: model.predict([text])["probability"][0].as_py() for text in expected}
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_stored_model_of_events_and_survival_gives_the_same():
    folder = STORED.parent / "format-3"
    case = json.loads((folder / "readings.json").read_text())
    found = clinray.load_model(folder / "tm-hgnn-plus").predict(case["notes"], case["stays"], case["events"])
    assert found["risk"].to_pylist() == pytest.approx(case["risk"], abs=1e-5)
