from pathlib import Path

import pandas as pd
import pytest

import clinray

TEXTS = ["Septic shock on pressors.", "Alert and eating."]


@pytest.fixture(scope="module")
def model():
    return clinray.load_model(Path(__file__).parents[1] / "stored/format-1/tm-hgnn-plus")


@pytest.mark.parametrize("column", ["admission_id", "ADMISSION_ID", "stay_id", "patient_id"])
def test_different_patients_are_never_merged(model, column):
    scored = model.predict(pd.DataFrame({column: [1, 2], "text": TEXTS, "unused": [1, "a"]}))
    assert scored["stay_id"].to_pylist() == ["1", "2"]
    assert scored["probability"].to_pylist() == pytest.approx(
        [model.predict(t)["probability"][0].as_py() for t in TEXTS]
    )


def test_what_pandas_gives_is_taken(model):
    frame = pd.DataFrame(
        {"text": TEXTS, "category": pd.Categorical(["Nursing", None]), "time": [pd.Timestamp(2020, 1, 1, 9), pd.NaT]}
    )
    assert model.predict(frame.text) == model.predict(TEXTS)
    assert model.predict(frame.to_dict("records")) == model.predict(frame)


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        (None, "should be an Arrow or pandas table"),
        ([], "at least one row"),
        ([{"text": ["SECRET"]}], "text of notes should hold single values"),
        ([{"text": "a", "admission_id": 1}, {"text": "b"}], "have no admission_id"),
        ([{"text": "a", "category": "SECRET"}], "does not know"),
    ],
)
def test_wrong_notes_are_refused_without_being_quoted(model, notes, message):
    with pytest.raises(clinray.InputError, match=message) as refusal:
        model.predict(notes)
    assert "SECRET" not in str(refusal.value)
