import re
from collections import Counter, defaultdict
from random import Random
from statistics import mean

import pyarrow as pa
import pytest

from clinray.records.closing_notes.summaries import reads_as_summary
from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital
from clinray.records.synthetic.illness import Course, Patient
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


@pytest.fixture(scope="module")
def texts(hospital):
    """Every note and draft by its id, unwrapped."""
    notes = {note["ROW_ID"]: note["TEXT"] for note in read_csv(hospital / "NOTEEVENTS.csv")}
    drafts = {draft["note_id"]: draft["text"] for draft in read_csv(hospital / "drafts.csv")}
    return {name: text.replace("\n", " ") for name, text in (notes | drafts).items()}


@pytest.fixture(scope="module")
def charts(hospital):
    """All that each admission's notes say, but for its summaries."""
    charts = defaultdict(str)
    for note in read_csv(hospital / "NOTEEVENTS.csv"):
        if note["CATEGORY"] != "Discharge summary":
            charts[note["HADM_ID"]] += note["TEXT"].replace("\n", " ")
    return charts


def span(texts, row, side):
    return texts[row[f"{side}_note_id"]][int(row[f"{side}_start"]) : int(row[f"{side}_end"])]


def test_most_of_a_summary_has_a_source_that_could_be_read_by_then(hospital, texts):
    notes, links = {n["ROW_ID"]: n for n in read_csv(hospital / "NOTEEVENTS.csv")}, read_csv(hospital / "matches.csv")
    linked = sum(len(span(texts, link, "summary")) for link in links)
    assert linked > 0.8 * sum(len(texts[name]) for name in {link["summary_note_id"] for link in links})
    for link in links:
        summary, source = notes[link["summary_note_id"]], notes[link["source_note_id"]]
        assert (source["HADM_ID"], source["ISERROR"]) == (summary["HADM_ID"], "")
        assert max(source["CHARTDATE"], source["STORETIME"][:10]) <= summary["CHARTDATE"]


def test_only_its_summaries_read_as_summaries(hospital):
    notes = [note for note in read_csv(hospital / "NOTEEVENTS.csv") if note["DESCRIPTION"] != "Addendum"]
    found = reads_as_summary(pa.chunked_array([[note["TEXT"] for note in notes]]))
    assert found.tolist() == [note["CATEGORY"] == "Discharge summary" for note in notes]


def test_each_planted_error_differs_from_the_chart_as_its_kind_says(hospital, texts, charts):
    errors = read_csv(hospital / "errors.csv")
    assert {error["kind"] for error in errors} == {"dose", "number", "negation", "stopped drug", "invented"}
    for error in errors:
        text, chart = span(texts, error, "summary"), charts[error["admission_id"]]
        if error["kind"] == "stopped drug":
            assert f"{text.split()[0]} was stopped" in chart
            assert text in texts[error["summary_note_id"]].partition("Discharge Medications:")[2]
            continue
        assert text not in chart
        if error["kind"] == "negation":
            assert text.replace("reports", "denies") in chart
        elif error["kind"] != "invented":
            assert re.search(re.sub(r"\d+(\\\.\d+)?", r"[\\d.]+", re.escape(text)), chart)


def test_what_is_omitted_is_in_the_chart_and_not_in_the_summary(hospital, texts):
    omissions = read_csv(hospital / "omissions.csv")
    naming = {"allergy": r"Allergic to (\w+)", "medication": r"(\w+) .* was started", "pending": r"The (.+) is still"}
    assert {omission["kind"] for omission in omissions} == set(naming)
    for omission in omissions:
        name = re.match(naming[omission["kind"]], span(texts, omission, "source"))[1]
        assert name.lower() not in texts[omission["summary_note_id"]].lower()


def test_only_careless_drafts_have_faults(hospital):
    groups = {draft["note_id"]: draft["group"] for draft in read_csv(hospital / "drafts.csv")}
    faults = read_csv(hospital / "errors.csv") + read_csv(hospital / "omissions.csv")
    faulty = {fault["summary_note_id"] for fault in faults} & set(groups)
    assert faulty == {name for name, group in groups.items() if group == "careless"} != set(groups)


def test_a_drug_is_given_only_while_it_is_prescribed(hospital, texts):
    orders, doses = defaultdict(list), 0
    for order in read_csv(hospital / "PRESCRIPTIONS.csv"):
        orders[order["HADM_ID"], order["DRUG"]].append((order["STARTDATE"], order["ENDDATE"]))
    for note in read_csv(hospital / "NOTEEVENTS.csv"):
        for drug in re.findall(r"([A-Z][a-z]+) [\d.]+ [\w/ ]+ given at", texts[note["ROW_ID"]]):
            assert any(start <= note["CHARTTIME"] <= end for start, end in orders[note["HADM_ID"], drug.lower()])
            doses += 1
    assert doses > 1000


def test_notes_quote_the_lab_results(hospital, texts):
    results, quoted = defaultdict(list), 0
    for result in read_csv(hospital / "LABEVENTS.csv"):
        if result["ITEMID"] == "50912":
            results[result["HADM_ID"]].append((result["CHARTTIME"], result["VALUE"]))
    for note in read_csv(hospital / "NOTEEVENTS.csv"):
        if said := re.search(r"Sodium is .*? creatinine (\d+\.\d)", texts[note["ROW_ID"]]):
            assert said[1] == max(result for result in results[note["HADM_ID"]] if result[0] <= note["CHARTTIME"])[1]
            quoted += 1
    assert quoted > 1000


def test_the_old_and_the_severely_ill_die_more_often():
    random = Random(0)
    young, old = ([Course.begun(random, Patient.drawn(random, age)) for _ in range(2000)] for age in (40, 85))
    assert mean(course.died for course in old) > 2 * mean(course.died for course in young) > 0
    died, lived = ([course.severity for course in old if course.died == outcome] for outcome in (True, False))
    assert mean(died) > mean(lived) + 0.5
    assert min(died) < mean(lived) < mean(died) < max(lived)


def test_a_smaller_hospital_is_the_start_of_a_larger_one(hospital, tmp_path):
    """Jobs make hospitals of different sizes, and `tune` hands its admissions' ids on to them."""
    write_hospital(Location.of(tmp_path), 3, seed=0)
    few = read_csv(tmp_path / "NOTEEVENTS.csv")
    assert len(few) > 3
    assert few == read_csv(hospital / "NOTEEVENTS.csv")[: len(few)]
