"""The outcomes that are worked out from stays, and the events that each source has."""

import shutil

import pyarrow.parquet as pq
import pytest

from clinray import cli
from clinray.errors import InputError
from clinray.risk.tasks.registry import TASKS
from tests.tables import hour, note, stay, write_csv, write_tables


def test_the_command_line_offers_every_task():
    assert [cli.parse(["train", "--task", name])[1].task for name in TASKS] == list(TASKS)


def test_readmission_follows_each_patient_and_reads_the_summary(prepare, tmp_path):
    spans = {
        "a1": (0, 50),
        "a2": (700, 800),
        "a3": (1600, 1700),
        "b1": (0, 50),
        "b2": (52, 90),
        "died": (0, 60),
        "last": (2500, 2600),
    }
    stays = [
        stay(
            name, patient_id=name[0], start=hour(start), end=hour(end), death_time=hour(60) if name == "died" else None
        )
        for name, (start, end) in spans.items()
    ]
    notes = [note(name, name, end + 1, category="Discharge summary") for name, (_, end) in spans.items()]
    data = write_tables(tmp_path / "d", stays=stays, notes=[*notes, note("clinic", "a1", 100)])
    prepared = prepare(data, "--task", "readmission")
    assert {name: own["label"] for name, own in prepared.stays.items()} == {"a1": 1, "a2": 0, "a3": 0, "b2": 0}
    assert prepared.dropped == {
        "Back by the end of the day of discharge": 1,
        "Died within the window": 1,
        "Outcome unknown": 1,
    }
    assert sorted(prepared.notes) == ["a1", "a2", "a3", "b2"]
    assert prepare(data, "--task", "readmission", "--horizon", "35").stays["a2"]["label"] == 1


def test_a_long_stay_is_one_of_over_a_week(prepare, tmp_path):
    ends = {"short": hour(20), "week": hour(168), "long": hour(169), "still": None}
    data = write_tables(
        tmp_path / "d", stays=[stay(n, end=end) for n, end in ends.items()], notes=[note(n, n) for n in ends]
    )
    assert {name: own["label"] for name, own in prepare(data, "--task", "long-stay").stays.items()} == {
        "week": 0,
        "long": 1,
    }
    with pytest.raises(InputError, match="shorter --window-hours"):
        prepare(data, "--task", "long-stay", "--horizon", "1")


def events_of(prepared):
    return pq.read_table(prepared.out / "events.parquet").to_pandas()


def test_values_are_read_as_flowsheets_write_them(prepare, tmp_path):
    written = [
        ("BP", "120/80"),
        ("Culture", "POSITIVE"),
        ("pH", "7,350"),
        ("pH", "7,4"),
        ("Urine", "1,250 mL"),
        ("K", ""),
    ]
    events = [{"admission_id": "007", "time": hour(1), "variable": name, "value": value} for name, value in written]
    events += [
        {"admission_id": "007", "time": hour(at), "variable": "Daily", "value": at} for at in (14, 38)
    ]  # midnights
    data = write_tables(tmp_path / "d", stays=[stay("7")], notes=[note("n", "7")], events=events)
    found = events_of(prepare(data, "--events", "source"))
    expected = {
        ("BP", 120),
        ("BP: second number", 80),
        ("Culture: positive", 1),
        ("pH", 7.35),
        ("pH", 7.4),
        ("Urine", 1250),
        ("Daily", 14),
    }
    assert {
        (name, round(value, 2)) for name, value in zip(found.variable, found.value.tolist(), strict=True)
    } == expected


def test_omops_measurements_are_placed_by_person_and_time(prepare, tmp_path):
    visit = {"visit_occurrence_id": 1, "person_id": 5, "visit_start_date": hour(0), "visit_end_date": hour(99)}
    measured = [
        {"person_id": 5, "measurement_concept_id": 3, "measurement_date": hour(at), "value_as_number": at}
        for at in (2, 60)
    ]
    notes = [{"note_id": 1, "person_id": 5, "note_date": hour(1), "note_text": "Seen", "visit_occurrence_id": 1}]
    data = write_tables(tmp_path / "d", visit_occurrence=[visit], note=notes, measurement=measured)
    assert events_of(prepare(data, "--events", "source", "--task", "long-stay")).value.tolist() == [2]


def test_eicus_labs_count_from_when_they_were_revised(prepare, open_data, tmp_path):
    (data := tmp_path / "eicu").mkdir()
    for name in ("patient", "admissionDx", "vitalAperiodic"):
        shutil.copy(open_data / f"eicu-demo/{name}.csv.gz", data)
    lab = {"patientunitstayid": 1013300, "labresultoffset": 10, "labname": "lactate"}
    write_csv(data / "lab.csv", [lab | {"labresult": late, "labresultrevisedoffset": late} for late in (60, 1500)])
    found = events_of(prepare(data, "--events", "source", "--window-hours", "24"))
    assert found.query("variable == 'lactate'").value.tolist() == [60]
    assert found.query("variable == 'noninvasivemean'").stay_id.nunique() > 1000
    with pytest.raises(InputError, match="does not tell when"):
        prepare(data, "--task", "readmission")
