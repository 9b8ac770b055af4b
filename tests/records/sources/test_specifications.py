"""Each source as its own specification has it, and as the real converters write it."""

import shutil
from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pytest

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.records.sources.registry import open_source
from tests.tables import hour, write_csv, write_tables


def labels(prepared):
    return {name: row["label"] for name, row in prepared.stays.items()}


def copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in [target, *(path for path in target.rglob("*") if path.is_dir())]:
        folder.chmod(0o700)
    return target


def test_eicu_has_one_unit_stay_for_each_hospital_stay(prepare, open_data):
    prepared, units = (
        prepare(open_data / "eicu-demo", "--window-hours", "24"),
        pd.read_csv(open_data / "eicu-demo/patient.csv.gz"),
    )
    alone = units.drop_duplicates("patienthealthsystemstayid", keep=False).query(
        "unitstaytype not in ('transfer', 'readmit')"
    )
    assert set(map(int, prepared.stays)) <= set(alone.patientunitstayid)
    assert prepared.cohort["notes"]["Cancelled order"] == 2636
    assert not any("Dialysis Net 0" in row["text"] for row in prepared.notes.values())
    history = pd.read_csv(open_data / "eicu-demo/pastHistory.csv.gz")
    diabetic = set(history[history.pasthistorypath.str.contains("Dependent Diabetes")].patientunitstayid)
    assert all(row["diabetes"] for name, row in prepared.stays.items() if int(name) in diabetic)


def test_eicus_two_statuses_must_agree(prepare, tmp_path):
    statuses = {1: ("Expired", "Alive"), 2: ("Expired", None), 3: ("Alive", "Expired"), 4: ("Alive", None)}
    units = [
        {
            "patientunitstayid": n,
            "uniquepid": n,
            "age": 70,
            "unitdischargestatus": unit,
            "hospitaldischargestatus": hospital,
        }
        | {"unitdischargeoffset": 4000, "hospitaldischargeoffset": 4500}
        for n, (unit, hospital) in statuses.items()
    ]
    treated = [{"patientunitstayid": n, "treatmentoffset": 5, "treatmentstring": f"line {n}"} for n in statuses]
    prepared = prepare(write_tables(tmp_path / "d", patient=units, treatment=treated))
    assert labels(prepared) == {"2": 1, "3": 1}
    assert prepared.dropped == {"Records of death contradict each other": 1, "Outcome unknown": 1}


def test_mimic4s_masked_and_unattached_results_are_read(open_data, tmp_path):
    data = copy(open_data / "mimic-iv-demo", tmp_path / "mimic")
    columns = ["note_id", "subject_id", "hadm_id", "charttime", "storetime", "text"]
    write_csv(data / "note/radiology.csv", [dict.fromkeys(columns)])
    source, labs = open_source(Location.of(data)), pd.read_csv(data / "hosp/labevents.csv.gz")
    events = pa.concat_tables(source.events()).to_pandas()
    assert not (events.value == "___").any()
    assert labs.hadm_id.notna().sum() < len(events) == len(labs) - source.left_out().total()


def visit(number, hours=(0, 100), **columns):
    times = {f"visit_{name}_datetime": hour(at) for name, at in zip(("start", "end"), hours, strict=True)}
    ids = {"visit_occurrence_id": number, "person_id": number, "visit_concept_id": 9201}
    return ids | {"visit_start_date": hour(hours[0]).date(), **times} | columns


def omop_note(name, person, **columns):
    ids = {"note_id": name, "person_id": person, "visit_occurrence_id": person}
    return ids | {"note_date": hour(2).date(), "note_datetime": hour(2), "note_text": f"note {name}"} | columns


def death(person, hours):
    return {"person_id": person, "death_date": hour(hours).date(), "death_datetime": hour(hours)}


def test_omops_outcomes(prepare, tmp_path):
    visits = [
        *map(visit, (1, 2, 3, 4)),
        visit(5, visit_end_datetime=None, visit_end_date=hour(48).date()),
        visit(6, visit_type_concept_id=32220),
        visit(7, visit_concept_id=9202),
        visit(8, discharged_to_concept_id=4216643),
        visit(9, discharged_to_concept_id=581476),
        visit(10),
        visit(11, (3, 4), person_id=1, visit_concept_id=32036),
    ]
    deaths = [death(1, 100), death(1, 900), death(2, 900), death(2, 100), death(3, 100.2), death(4, 900)]
    deaths += [death(5, 55), death(9, 103), death(10, -500)]
    notes = [omop_note(n, n) for n in range(1, 11)]
    prepared = prepare(write_tables(tmp_path / "d", visit_occurrence=visits, death=deaths, note=notes))
    assert labels(prepared) == {"1": 1, "2": 1, "3": 1, "4": 0, "5": 1, "8": 1}
    assert prepared.dropped == {
        "Not an inpatient visit": 2,
        "Records of death contradict each other": 2,
        "Outcome unknown": 1,
    }


def test_omops_notes_are_placed_and_its_summaries_known(prepare, tmp_path):
    loose = {"visit_occurrence_id": None}
    notes = [
        omop_note("by-time", 1, **loose),
        omop_note("by-detail", 1, **loose, visit_detail_id=70, note_datetime=hour(-3)),
        omop_note("before", 1, **loose, note_datetime=hour(-3)),
        omop_note("by-source", 1, note_title="Letter", note_source_value="DISCHARGE_SUMMARY"),
        omop_note("by-class", 1, note_class_concept_id=55),
    ]
    details = [{"visit_detail_id": 70, "visit_occurrence_id": 1}]
    data = write_tables(
        tmp_path / "d", visit_occurrence=[visit(1)], death=[death(9, 0)], note=notes, visit_detail=details
    )
    concepts = [
        "concept_id\tconcept_name\tconcept_code",
        '54\t"Open quote\tX',
        "55\tEntlassbrief\tLP173221-5",
        '56\t5" gauze\tY',
    ]
    (data / "CONCEPT.csv").write_text("\n".join(concepts))
    prepared = prepare(data)
    assert set(prepared.notes) == {"by-time", "by-detail"}
    assert prepared.cohort["notes"] == {"Discharge summary": 2, "No admission": 1}


def test_the_omop_converters_admissions_are_mimics(prepare, open_data, tmp_path):
    """It files many admissions under the emergency or observation room, and outpatient results as visits."""
    data = copy(open_data / "omop-mimic-iv-demo", tmp_path / "omop")
    visits = pd.read_csv(data / "visit_occurrence.csv.gz")
    ids = {"note_id": visits.index, "person_id": visits.person_id, "visit_occurrence_id": visits.visit_occurrence_id}
    times = {"note_date": visits.visit_start_date, "note_datetime": visits.visit_start_datetime}
    pd.DataFrame(ids | times | {"note_text": visits.index}).to_csv(data / "note.csv.gz", index=False)
    long = pd.to_datetime(visits.visit_end_datetime) - pd.to_datetime(visits.visit_start_datetime) >= timedelta(
        hours=48
    )
    admitted = visits[long & (visits.visit_concept_id != 38004207)]
    died = (admitted.discharge_to_source_value == "DIED").astype(int)
    assert labels(prepare(data)) == dict(zip(admitted.visit_occurrence_id.astype(str), died, strict=True))


def test_meds_notes_are_chosen_by_code(prepare, open_data, tmp_path):
    data = copy(open_data / "meds-mimic-iv-demo", tmp_path / "meds")
    with pytest.raises(InputError, match="no code whose texts are notes"):
        prepare(data)
    asked = pd.read_parquet(data / "labels/short_LOS/train/0.parquet")
    written = {"subject_id": asked.subject_id, "time": asked.prediction_time - timedelta(minutes=90.5)}
    kinds = {
        "LOINC/11506-3": "Stable.",
        "X//1": "A long account of the night, which was quiet, and of the day's plans.",
        "X//2": "Yes",
    }
    pd.concat(pd.DataFrame(written | {"code": code, "text_value": text}) for code, text in kinds.items()).to_parquet(
        data / "data/train/1.parquet"
    )
    pd.DataFrame({"code": ["LOINC/11506-3"], "description": ["Progress note"]}).to_parquet(
        data / "metadata/codes.parquet"
    )
    splits = pd.read_parquet(data / "metadata/subject_splits.parquet")
    splits.loc[splits.subject_id == asked.subject_id[0], "split"] = "pretraining"
    splits.to_parquet(data / "metadata/subject_splits.parquet")
    prepared = prepare(data)
    assert set(prepared.cohort["categories"]) == {"LOINC/11506-3", "X//1"}
    assert prepared.dropped["In no split for training or testing"] == (asked.subject_id == asked.subject_id[0]).sum()
    assert "Nursing" in prepare(data, "--category", "Nursing=X//2").cohort["categories"]
    shutil.copytree(data / "labels/short_LOS", data / "labels/another_task")
    with pytest.raises(InputError, match="labels of 2 tasks"):
        prepare(data)


def test_omops_deaths_however_they_are_recorded(prepare, tmp_path):
    visits = [visit(1, discharged_to_concept_id=0, discharged_to_source_value="EXPIRED"), visit(2), visit(3), visit(4)]
    visits += [visit(5, (-900, -700), person_id=2)]
    notes = [omop_note(n, n) for n in range(1, 5)]
    notes.append(omop_note(5, 2, visit_occurrence_id=5, note_datetime=hour(-899)))
    deaths = [{"person_id": 2, "death_date": None}, {"person_id": 3, "death_date": "1900-01-01"}]
    prepared = prepare(write_tables(tmp_path / "d", visit_occurrence=visits, death=deaths, note=notes))
    assert (labels(prepared), prepared.dropped) == ({"1": 1, "4": 0, "5": 0}, {"Died at an unknown time": 2})
    data = write_tables(tmp_path / "none", visit_occurrence=visits[1:], note=notes)
    (data / "death.csv").write_text("person_id,death_date\n")
    with pytest.raises(InputError, match="no death is recorded"):
        prepare(data)


def test_mimics_stays_of_unlisted_patients_are_counted(prepare, hospital, tmp_path):
    data = copy(hospital, tmp_path / "mimic")
    gone = next(iter(prepare(data).stays.values()))["patient_id"]
    [file] = data.glob("PATIENTS.*")
    patients = pd.read_csv(file, dtype=str)
    patients[gone != patients.SUBJECT_ID].to_csv(file, index=False)
    prepared = prepare(data)
    assert prepared.dropped["Patient is not in PATIENTS"] >= 1
    assert gone not in {row["patient_id"] for row in prepared.stays.values()}


def test_a_stray_number_costs_a_meds_code_none_of_its_notes(prepare, tmp_path):
    (tmp_path / "meds/data").mkdir(parents=True)
    events = {"subject_id": [1, 2, 3], "time": hour(1), "code": "NOTE//Nursing", "text_value": ["Ate", "Slept", "Fell"]}
    pd.DataFrame(events | {"numeric_value": [None, 1.0, None]}).to_parquet(tmp_path / "meds/data/0.parquet")
    asked = [{"subject_id": n, "prediction_time": hour(9), "boolean_value": n == 1} for n in (1, 2, 3)]
    assert len(prepare(tmp_path / "meds", "--labels", write_csv(tmp_path / "labels.csv", asked)).notes) == 3
