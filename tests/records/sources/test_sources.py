"""The same patients, written as each source holds them, give the same notes, times and labels."""

import shutil
from datetime import datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.records.schema import LEFT_OUT
from clinray.records.sources.meds import meds_predictions
from clinray.records.sources.registry import open_source
from clinray.records.vitals import BENCHMARK_VARIABLES
from tests.tables import hour, note, read_csv, stay, write_csv, write_tables


@pytest.fixture(scope="module")
def patients(hospital):
    """Each synthetic adult's first stay, if it is alone in its admission, with the radiology notes and summaries."""
    source = open_source(Location.of(hospital))
    stays = source.stays().to_pandas().query("age > 19 and age < 89 and not transferred")
    stays = stays.drop_duplicates("admission_id", keep=False).drop_duplicates("patient_id")
    stays["end"] = stays["death_time"].fillna(stays["end"])
    notes = pa.concat_tables(source.notes(source.note_parts[0])).to_pandas()
    notes = notes[notes.admission_id.isin(stays.admission_id) & notes.category.isin(["Radiology", "Discharge summary"])]
    return stays, notes[notes[LEFT_OUT].isna()].drop(columns=[LEFT_OUT, "midnight"])


def save(folder, **tables):
    for name, columns in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv.gz", index=False)


def as_plain(folder, stays, notes):
    save(folder, stays=stays.drop(columns=["prediction_time", "split"]), notes=notes)


def mimic_tables(stays):
    ids = {"subject_id": stays.patient_id, "hadm_id": stays.admission_id}
    admissions = ids | {"admittime": stays.start, "dischtime": stays.end, "deathtime": stays.death_time}
    return admissions, ids | {"intime": stays.start, "outtime": stays.end, "first_careunit": "M", "last_careunit": "M"}


def as_mimic3(folder, stays, notes):
    (admissions, icu), is_summary = mimic_tables(stays), notes.category == "Discharge summary"
    events = {
        "ROW_ID": notes.note_id,
        "SUBJECT_ID": notes.patient_id,
        "HADM_ID": notes.admission_id,
        "TEXT": notes.text,
    }
    save(
        folder,
        ADMISSIONS=admissions,
        ICUSTAYS=icu | {"icustay_id": stays.stay_id, "first_wardid": 1, "last_wardid": 1},
        PATIENTS={"subject_id": stays.patient_id, "gender": stays.sex, "dob": "2050-01-01", "dod": None},
        NOTEEVENTS=events
        | {"CATEGORY": notes.category, "CHARTDATE": notes.time.dt.date, "CHARTTIME": notes.time.mask(is_summary)},
    )


def as_mimic4(folder, stays, notes):
    (admissions, icu), is_summary = mimic_tables(stays), notes.category == "Discharge summary"
    notes = notes.rename(columns={"patient_id": "subject_id", "admission_id": "hadm_id"})
    notes = notes.assign(
        charttime=notes.time.mask(is_summary, notes.time.dt.floor("D")), storetime=notes.time - timedelta(hours=1)
    )
    people = {"subject_id": stays.patient_id, "gender": stays.sex, "anchor_age": 50, "anchor_year": stays.start.dt.year}
    tables = {"hosp/admissions": admissions, "hosp/patients": people, "icu/icustays": icu | {"stay_id": stays.stay_id}}
    save(folder, **tables, **{"note/discharge": notes[is_summary], "note/radiology": notes[~is_summary]})


def as_omop(folder, stays, notes):
    dead, is_summary = stays[stays.label == 1], notes.category == "Discharge summary"
    visits = {"visit_occurrence_id": stays.admission_id, "person_id": stays.patient_id}
    for name in ("start", "end"):
        visits |= {f"visit_{name}_date": stays[name].dt.date, f"visit_{name}_datetime": stays[name]}
    columns = {"note_id": notes.note_id, "person_id": notes.patient_id, "visit_occurrence_id": notes.admission_id}
    columns |= {"note_date": notes.time.dt.date, "note_datetime": notes.time.mask(is_summary, notes.time.dt.floor("D"))}
    columns |= {"note_title": notes.category.mask(is_summary, "Letter"), "note_class_concept_id": is_summary * 99}
    later = stays[stays.label == 0].head(5)  # Deaths after the visit are not deaths in hospital.
    death = pd.concat([dead.death_time, later.end + timedelta(days=3)])
    save(
        folder,
        VISIT_OCCURRENCE=visits,
        NOTE=columns | {"note_text": notes.text},
        DEATH={"person_id": pd.concat([dead, later]).patient_id, "death_date": death.dt.date, "death_datetime": death},
        CONCEPT={"concept_id": [99, 98], "concept_name": ["Discharge summary", "Other"]},
    )


def as_meds(folder, stays, notes):
    events = {"subject_id": notes.patient_id.astype(int), "time": notes.time, "code": "NOTE//" + notes.category}
    events = pd.DataFrame(events | {"text_value": notes.text, "numeric_value": float("nan")})
    others = events.head(3).assign(code="LAB//50912", numeric_value=1.5, text_value=["1.5", None, None])
    for name, part in {
        "train/0": events[events.subject_id < 60],
        "held_out/0": events[events.subject_id >= 60],
    }.items():
        (folder / "data" / name).parent.mkdir(parents=True)
        pd.concat([part, others[others.subject_id.isin(part.subject_id)]]).to_parquet(folder / f"data/{name}.parquet")
    stays = stays[stays.end >= stays.start + timedelta(hours=48)]
    labels = {"subject_id": stays.patient_id.astype(int), "prediction_time": stays.start + timedelta(hours=48)}
    pd.DataFrame(labels | {"boolean_value": stays.label == 1}).to_parquet(folder / "labels.parquet")


@pytest.mark.parametrize("write", [as_plain, as_mimic3, as_mimic4, as_omop, as_meds])
def test_every_source_gives_the_same_notes_times_and_labels(prepare, patients, tmp_path, write):
    stays, notes = patients
    notes = notes[notes.time > notes.admission_id.map(stays.set_index("admission_id").start) - timedelta(days=30)]
    write(data := tmp_path / "data", stays, notes)
    source = open_source(Location.of(data))
    read = [row for part in source.note_parts for block in source.notes(part) for row in block.to_pylist()]
    columns = ["patient_id", "category", "time", "text"]
    assert sorted(tuple(row[c] for c in columns) for row in read) == sorted(
        notes[columns].itertuples(index=False, name=None)
    )

    rows = notes.merge(stays, on="patient_id")
    cutoff = rows.start + timedelta(hours=48)
    rows = rows[(rows.end >= cutoff) & (rows.time <= cutoff) & (rows.category == "Radiology")]
    prepared = prepare(data)
    assert sorted((n["patient_id"], n["time"]) for n in prepared.notes.values()) == sorted(
        zip(rows.patient_id, rows.time, strict=True)
    )
    assert {s["patient_id"]: s["label"] for s in prepared.stays.values()} == dict(
        zip(rows.patient_id, rows.label, strict=True)
    )
    assert set(rows.label) == {0, 1}


def test_mimic3_notes_count_from_when_they_were_stored_and_retracted_ones_never(prepare, hospital, tmp_path):
    first = next(iter(prepare(hospital).stays.values()))
    shutil.copytree(hospital, data := tmp_path / "data")

    def row(name, charted, stored=None, **columns):
        charted, stored = (hours and first["start"] + timedelta(hours=hours) for hours in (charted, stored))
        ids = {"row_id": name, "subject_id": first["patient_id"], "hadm_id": first["admission_id"], "category": "ECG"}
        return ids | {"chartdate": charted.date(), "charttime": charted, "storetime": stored, "text": "x"} | columns

    rows = [row("in", 1, 47), row("stored-late", 47, 49), row("charted-late", 49, 47), row("retracted", 1, iserror=1)]
    rows += [row("dated", 20, charttime=None), row("dated-last-day", 48, charttime=None)]
    write_csv(data / "NOTEEVENTS.csv", rows)
    assert set(prepare(data).notes) == {"in", "dated"}


def test_the_mimic4_demo_gives_the_cohort_derived_here(prepare, open_data, tmp_path):
    (data := tmp_path / "data").mkdir()
    for module in ("hosp", "icu"):
        (data / module).symlink_to(open_data / "mimic-iv-demo" / module)
    with pytest.raises(InputError, match="MIMIC-IV-Note"):
        prepare(data)
    icu = pd.read_csv(data / "icu/icustays.csv.gz")
    ids = {"note_id": icu.stay_id, "subject_id": icu.subject_id, "hadm_id": icu.hadm_id}
    save(data, **{"note/radiology": ids | {"charttime": icu.intime, "storetime": icu.intime, "text": icu.stay_id}})
    expected = icu[icu.first_careunit == icu.last_careunit].drop_duplicates("hadm_id", keep=False).query("los >= 2")
    expected = expected.merge(pd.read_csv(data / "hosp/admissions.csv.gz"), on="hadm_id")
    expected = expected[~(pd.to_datetime(expected.deathtime) <= pd.to_datetime(expected.intime) + timedelta(hours=48))]
    prepared = prepare(data)
    assert {int(s): row["label"] for s, row in prepared.stays.items()} == dict(
        zip(expected.stay_id, expected.hospital_expire_flag, strict=True)
    )
    assert {row["diabetes"] for row in prepared.stays.values()} == {True, False}
    assert {row["label"] for row in prepare(data, "--task", "aki").stays.values()} == {0, 1}


def test_an_eicu_note_is_one_tables_rows_at_the_later_of_their_offsets(prepare, tmp_path):
    unit = {"patientunitstayid": 1, "uniquepid": "a", "age": "> 89", "hospitaldischargestatus": "Expired"}
    entries = [(5, 10, "first"), (10, 2, "second"), (20, 20, "third"), (30, 3000, "entered late")]
    notes = [
        {"patientunitstayid": 1, "noteoffset": a, "noteenteredoffset": b, "notepath": "path", "notetext": t}
        for a, b, t in entries
    ]
    patient = [unit | {"unitdischargeoffset": 4000, "hospitaldischargeoffset": 5000}]
    prepared = prepare(write_tables(tmp_path / "d", patient=patient, note=notes, carePlanEOL=notes))
    assert [row["text"] for row in prepared.notes.values()] == ["path first\npath second", "path third"]
    assert (prepared.stays["1"]["age"], prepared.stays["1"]["label"]) == (90, 1)


def test_the_benchmarks_variables_come_in_one_unit_each(open_data):
    events = pa.concat_tables(
        open_source(Location.of(open_data / "mimic-iii-demo")).events(BENCHMARK_VARIABLES)
    ).to_pandas()
    ranges = events.value.astype(float).groupby(events.variable).quantile([0.05, 0.95])
    usual = {"Temperature": (35, 39), "Fraction inspired oxygen": (0.2, 1), "Height": (140, 200), "Weight": (35, 160)}
    assert all(low <= ranges[name][0.05] < ranges[name][0.95] <= high for name, (low, high) in usual.items())
    assert len(set(events.variable)) >= 16


def test_a_single_file_is_a_stay_a_row_unless_it_has_admissions(prepare, tmp_path):
    rows = [{"text": "one", "label": "a", "ward": "East"}, {"text": "two", "label": "b", "ward": "West"}]
    prepared = prepare(write_csv(tmp_path / "rows.csv", rows))
    assert [(s["patient_id"], s["label"], s["ward"]) for s in prepared.stays.values()] == [
        ("1", "a", "East"),
        ("2", "b", "West"),
    ]
    grouped = write_csv(tmp_path / "grouped.csv", [row | {"admission_id": "x", "patient_id": "p"} for row in rows])
    with pytest.raises(InputError, match="several values of label"):
        prepare(grouped)
    write_csv(grouped, [row | {"admission_id": "x", "patient_id": "p", "label": 1} for row in rows])
    prepared = prepare(grouped, "--window-hours", "all")
    assert (list(prepared.stays), len(prepared.notes)) == (["x"], 2)


def test_readmission_is_predicted_at_discharge_from_a_file_of_labels(prepare, hospital, tmp_path):
    admissions = read_csv(hospital / "ADMISSIONS.csv")
    rows = [
        {
            "hadm_id": a["HADM_ID"],
            "label": "yes" if n % 3 else "no",
            "prediction_time": a["DISCHTIME"][:10] + " 23:59:59",
        }
        for n, a in enumerate(admissions)
    ]
    prepared = prepare(
        hospital, "--labels", write_csv(tmp_path / "labels.csv", [*rows, rows[0] | {"hadm_id": "nobody"}])
    )
    alive = {a["HADM_ID"]: int(n % 3 > 0) for n, a in enumerate(admissions) if not a["DEATHTIME"]}
    assert {name: row["label"] for name, row in prepared.stays.items()} == alive
    assert prepared.dropped == {"Not in the data": 1, "Died within the window": len(admissions) - len(alive)}
    assert sum(row["category"] == "Discharge summary" for row in prepared.notes.values()) == len(alive)  # no addenda


def test_a_patient_labelled_at_two_times_is_two_stays(prepare, tmp_path):
    data = write_tables(tmp_path / "d", stays=[stay("a")], notes=[note("early", "a", 1), note("late", "a", 9)])
    labels = [{"patient_id": "p-a", "prediction_time": hour(at), "label": at > 5} for at in (5, 10)]
    prepared = prepare(data, "--labels", write_csv(tmp_path / "labels.csv", labels))
    assert [(row["prediction_time"], row["label"]) for row in prepared.stays.values()] == [(hour(5), 0), (hour(10), 1)]
    assert set(prepared.notes) == {"early", "late"}


def test_the_benchmarks_list_files_give_the_cohort_labels_and_split(prepare, hospital, tmp_path):
    stays = open_source(Location.of(hospital)).stays().to_pandas().query("not transferred")
    stays = stays.drop_duplicates("admission_id", keep=False).query("age >= 18").sort_values("start")
    stays["stay"] = (
        stays.patient_id + "_episode" + (stays.groupby("patient_id").cumcount() + 1).astype(str) + "_timeseries.csv"
    )
    stays = stays[stays.stay_id.isin(prepare(hospital).stays)]
    stays = stays.assign(y_true=1 - stays.label, split=[("train", "val", "test")[int(p) % 3] for p in stays.patient_id])
    shutil.copytree(hospital, data := tmp_path / "data")
    for split, rows in stays.groupby("split"):
        rows[["stay", "y_true"]].to_csv(data / f"{split}_listfile.csv", index=False)
    found = {name: (row["label"], row["split"]) for name, row in prepare(data).stays.items()}
    assert found == {row.stay_id: (row.y_true, row.split) for row in stays.itertuples()}
    assert stays.stay.str.contains("episode2").any()


def test_predictions_in_the_meds_schema():
    predictions = pa.table(
        {"stay_id": ["s"], "patient_id": ["7"], "label": [1], "predicted": [0], "probability": [0.25]}
    )
    assert meds_predictions(
        predictions, pa.table({"stay_id": ["s"], "prediction_time": [datetime(2020, 1, 1)]})
    ).to_pylist() == [
        {"subject_id": 7, "prediction_time": datetime(2020, 1, 1), "boolean_value": True}
        | {"predicted_boolean_value": False, "predicted_boolean_probability": 0.25}
    ]
