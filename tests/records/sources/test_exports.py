"""A hospital's own export, as its database writes it."""

import base64

import pyarrow.parquet as pq
import pytest

from clinray.errors import InputError
from tests.tables import hour, note, stay, write_csv, write_tables

STAYS = [stay(f"s{n}", label=n % 2) for n in range(6)]
NOTES = [note(f"n{n}", f"s{n}") for n in range(6)]


def test_tables_are_read_from_files_of_any_name(prepare, tmp_path):
    for year, rows in {2022: NOTES[:2], 2023: NOTES[2:]}.items():
        file = write_csv(tmp_path / "export" / f"HNO_{year}.txt", rows)
        file.write_text(file.read_text().replace(",", "|"))
    write_csv(tmp_path / "export" / "ENCOUNTERS.csv", STAYS)
    with pytest.raises(InputError, match="--table notes=FILE"):
        prepare(tmp_path / "export")
    with pytest.raises(InputError, match=r"has no file HN0\*; check --table"):
        prepare(tmp_path / "export", "--table", "notes=HN0*")
    named = prepare(tmp_path / "export", "--table", "notes=HNO_*", "--table", "stays=ENCOUNTERS.csv")
    clean = prepare(write_tables(tmp_path / "clean", notes=NOTES, stays=STAYS))
    assert (named.notes, named.stays) == (clean.notes, clean.stays)


def test_a_second_file_of_notes_is_never_passed_over(prepare, tmp_path):
    folder = write_tables(tmp_path / "export", notes=NOTES[:3], notes_2023=NOTES[3:], stays=STAYS)
    with pytest.raises(InputError, match=r"notes_2023\.csv would not be read.*--table 'notes=notes\*'"):
        prepare(folder)
    assert len(prepare(folder, "--table", "notes=notes*").notes) == 6


def test_the_pieces_of_a_note_are_joined_in_order(prepare, tmp_path):
    text = "Intubated overnight."
    pieces = [note("long", "s0", 2, text=text[line - 1], line=line) for line in range(len(text), 0, -1)]
    folder = write_tables(tmp_path / "export", notes=[*pieces, *(row | {"line": 1} for row in NOTES)], stays=STAYS)
    with pytest.raises(InputError, match=r"repeats a note_id.*--column piece=NAME"):
        prepare(folder)
    notes = prepare(folder, "--column", "piece=line").notes
    assert (notes["long"]["text"], notes["long"]["time"], len(notes)) == (text, hour(2), 7)
    write_csv(folder / "notes.csv", [*pieces, pieces[0]])
    with pytest.raises(InputError, match="as two revisions of a note would"):
        prepare(folder, "--column", "piece=line")
    write_csv(folder / "notes.csv", [pieces[0] | {"line": None}, *pieces[1:]])
    with pytest.raises(InputError, match="row 2, column piece: empty"):
        prepare(folder, "--column", "piece=line")


def unlabelled(**columns):
    return [{key: value for key, value in row.items() if key != "label"} | columns for row in STAYS]


def test_a_death_long_after_the_stay_is_not_taken_for_one_in_hospital(prepare, tmp_path):
    stays = unlabelled(end=hour(100), death_time=None)
    stays[0]["death_time"], stays[1]["death_time"] = hour(100.5), hour(24 * 150)
    found = prepare(write_tables(tmp_path / "export", notes=NOTES, stays=stays))
    assert [found.stays[name]["label"] for name in ("s0", "s1")] == [1, 0]
    assert found.cohort["other"] == {"Deaths after discharge, which are not deaths in hospital": 1}
    stays[1]["death_time"] = hour(300)
    data = write_tables(tmp_path / "export", stays=stays)
    with pytest.raises(InputError, match=r"1 stays have a death_time some days after.*--later-deaths"):
        prepare(data)
    for told, label in {"in-hospital": 1, "after-discharge": 0}.items():
        assert prepare(data, "--later-deaths", told).stays["s1"]["label"] == label


def test_a_death_with_only_a_date_is_not_moved_into_the_window(prepare, tmp_path):
    stays = unlabelled(end=hour(60), death_time=None)
    stays[0]["death_time"] = hour(60).date()  # whose midnight is hour 38
    stays[1] |= {"end": None, "death_time": hour(40)}
    found = prepare(write_tables(tmp_path / "export", notes=NOTES, stays=stays))
    assert (found.stays["s0"]["label"], found.dropped) == (1, {"Died within the window": 1})


@pytest.mark.parametrize("category", ["D/C Summary", "Disch Summ", "Discharge Documentation", "Expiration Note"])
def test_what_is_written_at_the_end_is_no_input_under_its_other_names(prepare, tmp_path, category):
    notes = [*NOTES, note("last", "s0", 30, category=category), note("plan", "s0", category="Discharge planning")]
    found = prepare(write_tables(tmp_path / "export", notes=notes, stays=STAYS))
    assert set(found.notes) - {row["note_id"] for row in NOTES} == {"plan"}
    assert found.cohort["categories"] == {"Nursing": 6, "(others)": 1}


@pytest.mark.parametrize("column", ["PAT_ID", "subject_id", "PAT_ENC_CSN_ID"])
def test_a_single_files_unmapped_patients_are_not_split(prepare, tmp_path, column):
    file = write_csv(tmp_path / "flat.csv", [{column: n // 2, "text": f"w{n}", "label": n // 6} for n in range(12)])
    with pytest.raises(InputError, match=f"--column patient_id={column.lower()},"):
        prepare(file)
    assert prepare(file, "--column", f"patient_id={column}").cohort["patients"] == 6
    assert prepare(file, "--column", "patient_id=admission_id").cohort["patients"] == 12


def test_a_mistyped_column_is_blamed_rather_than_the_missing_outcome(prepare, tmp_path):
    with pytest.raises(InputError, match="no table has the column death_dt"):
        prepare(write_tables(tmp_path / "export", notes=NOTES, stays=unlabelled()), "--column", "death_time=DEATH_DT")


def test_the_columns_of_events_can_be_mapped(clinray_without_ray, tmp_path):
    notes = [NOTES[0], note("summary", "s0", 9, category="DC Summary", text="Potassium was 4.1.")]
    events = [{"admission_id": "s0", "time": hour(2), "test": "Potassium", "value": 4.1}]
    folder = write_tables(tmp_path / "export", notes=notes, events=events)
    out = clinray_without_ray("provenance", "--data", folder, "--column", "variable=test")
    assert pq.read_table(out / "event_notes.parquet")["text"].to_pylist() == ["Potassium: 4.1"]


def test_data_without_summaries_is_refused_with_its_categories(clinray_without_ray, tmp_path):
    with pytest.raises(InputError, match=r"no note is a discharge summary \(there are Nursing 6\)"):
        clinray_without_ray("provenance", "--data", write_tables(tmp_path / "export", notes=NOTES))


@pytest.mark.parametrize("name", ["notes_part2.csv", "nursing notes.tsv", "Notes (1).xlsx", "stays-old.json"])
def test_no_file_that_is_named_like_a_table_is_passed_over(prepare, tmp_path, name):
    (write_tables(tmp_path / "export", notes=NOTES, stays=STAYS) / name).touch()
    with pytest.raises(InputError, match="would not be read"):
        prepare(tmp_path / "export")


def test_other_files_and_columns_are_counted(prepare, tmp_path):
    data = write_tables(
        tmp_path / "export", notes=[row | {"author": "A"} for row in NOTES], stays=STAYS, wards=[{"a": 1}]
    )
    (data / "SECRET scan.pdf").touch()
    assert prepare(data).cohort["other"] == {
        "Column author of notes.csv, which is not read": 1,
        "File wards.csv, which is not read": 1,
        "Files in the folder that are not tables, and are not read": 1,
    }


def test_further_columns_of_labels_are_subgroups(prepare, tmp_path):
    labels = write_csv(tmp_path / "labels.csv", [{"stay_id": row["stay_id"], "label": 1, "Arm": "B"} for row in STAYS])
    found = prepare(write_tables(tmp_path / "export", notes=NOTES, stays=STAYS), "--labels", labels)
    assert {row["arm"] for row in found.stays.values()} == {"B"}


@pytest.mark.parametrize("wrap", [base64.b64encode, base64.encodebytes])
def test_encoded_text_is_refused(prepare, tmp_path, wrap):
    text = f"<body>{wrap(b'Intubated overnight, and on two pressors. ' * 3).decode()}</body>"
    link = note("link", "s0", text=f"Seen by the night team and doing well. Scan: https://pacs/{'aB3' * 14}")
    assert "link" in prepare(write_tables(tmp_path / "export", notes=[*NOTES, link], stays=STAYS)).notes
    with pytest.raises(InputError, match=r"record 7 of notes\.csv holds base64"):
        prepare(write_tables(tmp_path / "export", notes=[*NOTES, note("coded", "s0", text=text)]))


def test_a_note_in_another_patients_admission_is_refused(prepare, tmp_path):
    notes = [*NOTES, note("stray", "s0", patient_id="SECRET")]
    with pytest.raises(InputError, match=r"^1 notes name another patient"):
        prepare(write_tables(tmp_path / "export", notes=notes, stays=STAYS))


def test_a_row_for_each_label_of_a_text_is_refused(prepare, tmp_path):
    rows = [{"text": f"case {n}", "label": label} for n in range(9) for label in ("heart", "lung", "skin")[: 1 + n % 3]]
    with pytest.raises(InputError, match=r"repeat a text under another label.*--task multilabel"):
        prepare(write_csv(tmp_path / "rows.csv", rows))
    # Many patients come with the same few words, and go different ways.
    rows = [{"text": "chest pain", "label": label} for label in ("heart", "lung", "skin") * 4]
    assert len(prepare(write_csv(tmp_path / "rows.csv", rows)).stays) == 12
