from pathlib import Path

import pandas as pd
import pytest

import clinray
from tests.tables import hour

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


def test_an_index_of_ids_tells_patients_apart(model):
    notes = pd.DataFrame({"admission_id": [7, 8], "note_id": ["a", "b"], "text": TEXTS})
    for indexed in (notes.set_index("admission_id"), notes.set_index(["admission_id", "note_id"]).text):
        assert model.predict(indexed) == model.predict(notes)
    assert len(model.predict(notes[["text"]].set_axis([5, 9]))) == 1
    with pytest.raises(clinray.InputError, match="fin may tell several admissions apart"):
        model.predict(notes[["text"]].set_axis(pd.Index([7001, 7002], name="FIN")))


def test_broken_unicode_is_refused_by_its_row(model):
    with pytest.raises(clinray.InputError, match=r"notes\[1\], text: not valid Unicode"):
        model.predict(["Well.", "Smiling \ud83d"])


@pytest.mark.parametrize(
    ("column", "message"),
    [("death_time", "died within the window"), ("end", "ended before"), ("deathtime", "rename it to death_time")],
)
def test_a_stay_that_is_over_is_not_scored(model, column, message):
    notes, stay = [{"admission_id": "a", "time": hour(1), "text": TEXTS[0]}], {"stay_id": "a", "start": hour(0)}
    assert len(model.predict(notes, [stay | {"death_time": hour(90), "end": hour(90)}])) == 1
    with pytest.raises(clinray.InputError, match=message):
        model.predict(notes, [stay | {column: hour(5)}])


def test_a_summary_without_line_breaks_is_no_source():
    summary = "Hospital Course~Diuresed.~Discharge Medications~Furosemide 40 mg daily."
    flags = clinray.audit(
        "Furosemide 40 mg daily.", ["Furosemide 20 mg daily.", summary], checker="none", encoder="none"
    )
    assert flags["reason"].to_pylist() == ["number"]
