from collections import Counter
from statistics import mean

from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital
from tests.tables import read_csv


def test_the_seed_decides_the_hospital(tmp_path):
    digests = []
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        write_hospital(Location.of(tmp_path / name), 3, seed)
        digests.append(Location.of(tmp_path / name / "NOTEEVENTS.csv").digest())
    assert digests[0] == digests[1] != digests[2]


def test_it_has_mimics_quirks(hospital):
    notes = read_csv(hospital / "NOTEEVENTS.csv")
    assert {"Physician ", "Discharge summary", "Nursing/other"} <= {note["CATEGORY"] for note in notes}
    assert all(bool(n["CHARTTIME"]) != (n["CATEGORY"] in ("ECG", "Echo", "Discharge summary")) for n in notes)
    for column, value in {"HADM_ID": "", "ISERROR": "1", "DESCRIPTION": "Addendum"}.items():
        assert 0 < sum(note[column] == value for note in notes) < len(notes) / 4
    assert any("[**" in note["TEXT"] for note in notes)
    assert any(patient["DOB"] < "1950" for patient in read_csv(hospital / "PATIENTS.csv"))


def test_it_has_mimics_shape(hospital, prepare):
    notes, prepared = read_csv(hospital / "NOTEEVENTS.csv"), prepare(hospital)
    assert 35 < len(notes) / 120 < 55  # MIMIC-III has 45 notes a patient, of 1,900 characters
    assert 1600 < mean(len(note["TEXT"]) for note in notes) < 2200
    assert 11 < len(prepared.notes) / len(prepared.stays) < 17  # 13 in the first two days
    counts = sorted(Counter(word for note in notes for word in note["TEXT"].lower().split()).values(), reverse=True)
    assert len(counts) > 40_000
    assert 5 < counts[100] / counts[1000] < 20  # Zipf's law gives about 10


def test_its_links_join_the_same_words(hospital):
    notes = {note["ROW_ID"]: note for note in read_csv(hospital / "NOTEEVENTS.csv")}
    copies = []
    for link in read_csv(hospital / "matches.csv"):
        summary, source = (
            notes[link[f"{side}_note_id"]]["TEXT"][int(link[f"{side}_start"]) : int(link[f"{side}_end"])].split()
            for side in ("summary", "source")
        )
        assert (summary[0], summary[-1]) == (source[0], source[-1])
        assert not Counter(summary) - Counter(source)
        copies.append(summary == source)
    assert 0.5 < mean(copies) < 0.8
